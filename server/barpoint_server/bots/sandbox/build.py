"""A build in a sandbox. It works in memory, so that it cannot fill the host's disk."""

import asyncio
import contextlib
import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path

from barpoint_client.engines.pipes import Log
from barpoint_client.processes import describe_exit, exit_of
from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import write_duration
from barpoint_referee.tournament.sandbox_limits import SandboxLimits, write_size
from barpoint_server.bots.folders.source import Source
from barpoint_server.bots.sandbox.bubblewrap import BOT_FOLDER, Layout
from barpoint_server.bots.sandbox.process import Sandbox
from barpoint_server.bots.sandbox.runtimes import Runtimes

# A compiler needs far more than the bot that it makes.
_LEAST = SandboxLimits(memory=2 * 2**30, processes=512, disk=2**30)
_RAISED = ("memory", "processes", "disk", "output")
_MOST_ENTRIES = 100_000
_LONGEST_PATH_BYTES = 1024
_MODE = 0o755


async def build_in_sandbox(
    command: str, source: Source, target: Path, runtimes: Runtimes, limits: SandboxLimits, log: Log
) -> str:
    """Put the built folder in `target`. Returns what the build did wrong, if anything."""
    raised = {key: max(getattr(limits, key), getattr(_LEAST, key)) for key in _RAISED}
    layout = Layout(runtimes, limits._replace(**raised), None)
    sandbox = await Sandbox.open(layout, f"exec </dev/null >&2; {command}", "", log)
    with contextlib.closing(sandbox), contextlib.ExitStack() as stack:
        stack.callback(sandbox.close_pipes)
        inside = Path(f"/proc/self/fd/{sandbox.meter.folders[BOT_FOLDER]}")
        await asyncio.to_thread(source.copy_to, inside)
        sandbox.begin()
        done, _ = await asyncio.wait(
            [exited := exit_of(sandbox.child.process)], timeout=limits.build_ms / 1000
        )
        if not done:
            return f"passed the limit on build_time ({write_duration(limits.build_ms)})"
        if exited.result():
            sandbox.check_after_failure()
        if sandbox.passed.done():
            return sandbox.passed.result()
        if exited.result():
            return describe_exit(exited.result())
        sandbox.kill()
        await sandbox.emptied()  # so that nothing changes a file while it is copied
        await asyncio.to_thread(_copy_out, inside, target, layout.limits.disk)
        return ""


def _copy_out(inside: Path, target: Path, most_bytes: int) -> None:
    """A link is copied as a link, and is only ever followed in a sandbox. No mode is copied."""
    left = most_bytes
    for name, status in _made_in(inside):
        if (left := left - status.st_size) < 0:  # a file with holes takes up less in there
            raise InputError(f"its build made over {write_size(most_bytes)} of files")
        if stat.S_ISLNK(status.st_mode):
            (target / name).symlink_to((inside / name).readlink())
        elif stat.S_ISDIR(status.st_mode):
            (target / name).mkdir()
        elif stat.S_ISREG(status.st_mode):
            shutil.copyfile(inside / name, target / name)
            (target / name).chmod(_MODE)


def _made_in(inside: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Each entry, after its folder, and made readable whatever the build left it as."""
    names = [Path()]
    for name in names:  # which grows meanwhile
        if len(names) > _MOST_ENTRIES or len(os.fsencode(name)) > _LONGEST_PATH_BYTES:
            raise InputError(
                f"its build made over {_MOST_ENTRIES:,} files, "
                f"or a path of over {_LONGEST_PATH_BYTES} bytes"
            )
        status = (inside / name).lstat() if name.parts else inside.stat()
        if not stat.S_ISLNK(status.st_mode):
            (inside / name).chmod(_MODE)
        if stat.S_ISDIR(status.st_mode):
            names += (name / each.name for each in (inside / name).iterdir())
        if name.parts:
            yield name, status
