"""Each connection takes a file, and a shell's usual limit is 1,024 of them."""

import contextlib
import sys

_ENOUGH = 65_536


def raise_open_file_limit() -> None:
    """Raise this process's soft limit, as far as its hard limit allows."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _ENOUGH if hard == resource.RLIM_INFINITY else min(hard, _ENOUGH)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(ValueError, OSError):  # macOS has a lower limit of its own
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
