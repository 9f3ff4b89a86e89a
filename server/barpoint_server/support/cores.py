"""Agreeing on cores with the other Barpoint processes of this machine."""

import contextlib
import os
import socket
import sys
from collections.abc import Iterable, Iterator


@contextlib.contextmanager
def claim_core(among: Iterable[int] | None = None) -> Iterator[int | None]:
    """A core that no other has claimed, for the length of a block. None if there is no such core.

    It is the first that is free of those given, or else of all that this process may use.
    """
    if sys.platform == "linux":
        for core in sorted(os.sched_getaffinity(0)) if among is None else among:
            # Such a name is in no folder, and is free again however its process ends.
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as claim:
                try:
                    claim.bind(f"\0barpoint-core-{core}")
                except OSError:
                    continue
                yield core
                return
    yield None
