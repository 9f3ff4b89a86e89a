"""This process: what it may use of the machine, its open files and its cycle collector."""

import contextlib
import gc
import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

# Each wave of decisions makes and frees thousands, so Python's usual 700 costs 3% in vain.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def freeze_imports() -> None:
    """They last as long as the process, so no collection need walk them, nor the one at exit."""
    gc.freeze()


def collect_seldom() -> None:
    """Where speed counts for more than memory."""
    freeze_imports()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


_ENOUGH_FILES = 65_536


def raise_open_file_limit() -> None:
    """As far as the hard limit allows. Each connection takes a file, and a shell gives 1,024."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _ENOUGH_FILES if hard == resource.RLIM_INFINITY else min(hard, _ENOUGH_FILES)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(ValueError, OSError):  # macOS has a lower limit of its own
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def usable_cpus(root: Path = Path("/")) -> int:
    """The CPUs that it may run on, or its quota of CPU time, rounded up, if that is less."""
    counts = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    for group in _control_groups(root, "cpu"):
        match _numbers(group, "cpu.max") or _numbers(
            group, "cpu.cfs_quota_us", "cpu.cfs_period_us"
        ):
            case [quota, period] if quota > 0:
                counts.append(math.ceil(quota / period))
    return min(counts)


def memory_limit(root: Path = Path("/")) -> int:
    """The bytes past which the kernel kills it or a child. With no limit, a huge number."""
    limits = [sys.maxsize]
    for group in _control_groups(root, "memory"):
        limits += _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes")
    return min(limits)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folder of its own group, and of each above, since their limits all bind it."""
    with contextlib.suppress(OSError):  # only Linux has them
        for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):  # version 2, or 1
                top = root / "sys/fs/cgroup" / (controllers and controller)
                own = Path(path.lstrip("/"))
                yield from (top / group for group in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """There are none if a file is missing, or says `max`."""
    try:
        return [int(word) for file in files for word in (group / file).read_text().split()]
    except (OSError, ValueError):
        return []
