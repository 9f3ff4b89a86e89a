"""Child processes that cannot outlive this one, and the environment that a bot's gets.

Each child joins a process group of its own, led by a tiny shell that waits for a pipe from this
process to close and then kills the group. The pipe closes however this process ends, SIGKILL
included. On other systems only the child itself is killed, and only by `kill`.
"""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import read_duration

_DEFAULT_START_UP = "30s"
CAN_PASS_SOCKETS = _HAS_GROUPS = os.name == "posix"
_WATCHER = ("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
_HOSTS_SECRETS = ("BARPOINT_DB", "BARPOINT_ADMIN_TOKEN", "PGPASSWORD")
_FROM_A_SHELL = {134: "Aborted", 136: "Arithmetic fault", 139: "Segmentation fault"}
PYTHONS_OUTPUT = {
    "PYTHONUNBUFFERED": "1",  # or what a bot printed is lost when it is killed
    "PYTHONIOENCODING": "utf-8:backslashreplace",  # or Windows writes files in its code page
}

Command = list[str] | str
"""A program and its arguments, or one text for the system's shell."""

File = int | IO[bytes] | None
PIPE = subprocess.PIPE


class Child:
    """A process, with everything that it starts."""

    def __init__(
        self,
        command: Command,
        *,
        folder: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: File = subprocess.DEVNULL,
        stdout: File = None,
        stderr: File = None,
        pass_fds: Sequence[int] = (),
        needs_terminal: bool = False,
    ) -> None:
        """Start it. Raises OSError if that fails.

        Only the foreground group may read the terminal, so a child that needs it stays in ours.
        """
        self._watcher = _start_watcher() if _HAS_GROUPS and not needs_terminal else None
        try:
            self.process = _popen()(
                command,
                shell=isinstance(command, str),  # in a list, Windows would escape its quotes
                cwd=folder,
                env=env,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=pass_fds,
                process_group=self._watcher.pid if self._watcher else None,
            )
        except BaseException:
            self._kill_group()
            raise

    def terminate(self) -> None:
        """Ask it to exit."""
        if self._watcher:
            self._signal_group(signal.SIGTERM)
        else:
            self.process.terminate()

    def kill(self) -> None:
        """End it at once, and wait until it is gone. Safe to repeat."""
        self._kill_group()
        self.process.kill()
        self.process.wait()

    def _kill_group(self) -> None:
        if self._watcher:
            self._signal_group(signal.SIGKILL)
            self._watcher.communicate()
            self._watcher = None

    def _signal_group(self, number: int) -> None:
        # Until the watcher is waited for, the group's number cannot pass to anyone else.
        assert self._watcher is not None
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watcher.pid, number)


def exit_of(process: subprocess.Popen[bytes]) -> asyncio.Future[int]:
    """A future for a process's exit status."""
    loop = asyncio.get_running_loop()
    exited: asyncio.Future[int] = loop.create_future()

    def wait() -> None:
        status = process.wait()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(exited.set_result, status)

    threading.Thread(target=wait, daemon=True).start()
    return exited


def start_up_seconds() -> float:
    """How long a started bot has to say hello."""
    try:
        return read_duration(os.environ.get("BARPOINT_START_UP") or _DEFAULT_START_UP) / 1000
    except InputError as error:
        raise InputError(f"BARPOINT_START_UP: {error}") from None


def _popen() -> "type[subprocess.Popen[bytes]]":
    """On Windows, an event loop can only use the pipes of its own kind of process."""
    if os.name == "nt" and sys.platform == "win32":
        from asyncio.windows_utils import Popen

        return Popen
    return subprocess.Popen


def _start_watcher() -> subprocess.Popen[bytes]:
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        _WATCHER, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=0
    )


def describe_exit(status: int) -> str:
    """An exit status in words."""
    if status in _FROM_A_SHELL:
        return f"exited with status {status} ({_FROM_A_SHELL[status]})"
    if status >= 0:
        return f"exited with status {status}"
    return f"was ended by signal {-status} ({signal.strsignal(-status)})"


def bot_environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Our own, without the host's secrets, and with the variables that say where to play."""
    inherited = {key: value for key, value in os.environ.items() if key not in _HOSTS_SECRETS}
    return {**inherited, **variables, **PYTHONS_OUTPUT}


def engine_environment(name: str = "") -> dict[str, str]:
    """For an engine, which has no use for the bot's token either."""
    environment = bot_environment({"BARPOINT_NAME": name} if name else {})
    environment.pop("BARPOINT_TOKEN", None)
    return environment
