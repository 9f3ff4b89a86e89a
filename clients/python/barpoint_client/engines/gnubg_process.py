"""Finding GNU Backgammon, starting it, and talking to its `external` socket on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from barpoint_client.engines.pipes import LONGEST_LINE_BYTES, EngineError
from barpoint_client.processes import Child, describe_exit, engine_environment, start_up_seconds
from barpoint_referee.errors import InputError, quoted

_DEBIAN_GAMES = "/usr/games"  # often not on PATH
_LOOPBACK = "127.0.0.1"
_LISTENING = "Waiting for a connection"
_HOME_PREFIX = "barpoint-gnubg-"
_PORTS_TO_TRY = 3
_POLL_SECONDS = 0.01


class _PortTakenError(EngineError):
    """Another program took the port between our choosing it and gnubg's listening on it."""


def find_gnubg() -> str:
    """The program's full path."""
    if setting := os.environ.get("BARPOINT_GNUBG"):
        found = shutil.which(os.path.expanduser(setting))  # noqa: PTH111  # Path's can raise
        fault = f"BARPOINT_GNUBG is {quoted(setting, 200)}, which is not a program"
    else:
        found = shutil.which("gnubg") or shutil.which("gnubg", path=_DEBIAN_GAMES)
        fault = "GNU Backgammon was not found"
    if not found:
        raise InputError(
            f"{fault}: install gnubg (on Debian or Ubuntu, sudo apt install gnubg), "
            "or set BARPOINT_GNUBG to its path"
        )
    return str(Path(found).absolute())


class GnubgProcess:
    """One running gnubg, which answers a line with a line and remembers nothing."""

    def __init__(self, settings: Sequence[str]) -> None:
        for _ in range(_PORTS_TO_TRY):
            with contextlib.suppress(_PortTakenError), contextlib.ExitStack() as stack:
                port = _free_port()
                home = tempfile.TemporaryDirectory(prefix=_HOME_PREFIX, ignore_cleanup_errors=True)
                self._child = _start(settings, port, stack.enter_context(home))
                stack.callback(self._child.kill)
                # At once, in case we are killed. Windows keeps open files until the second try.
                home.cleanup()
                self._socket = stack.enter_context(_connect(port))
                self._replies = stack.enter_context(self._socket.makefile("rb"))
                self._resources = stack.pop_all()
                return
        raise EngineError(f"gnubg could not listen on any of {_PORTS_TO_TRY} loopback ports")

    @property
    def alive(self) -> bool:
        return self._child.process.poll() is None

    def ask(self, line: str, seconds: float | None) -> str:
        """Raises TimeoutError if the reply is late, and EngineError if there can be none."""
        self._socket.settimeout(seconds)
        try:
            self._socket.sendall(line.encode() + b"\n")
            raw = self._replies.readline(LONGEST_LINE_BYTES)
        except ConnectionError:
            raw = b""
        if not raw:
            raise EngineError("gnubg closed its connection")
        reply = raw.decode(errors="replace").strip()
        if reply.startswith("Error"):
            raise EngineError(f"gnubg answered {quoted(reply, 200)} to {line}")
        return reply

    def kill(self) -> None:
        self._resources.close()


def _free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def _connect(port: int) -> socket.socket:
    try:
        return socket.create_connection((_LOOPBACK, port), start_up_seconds())
    except OSError as error:
        raise EngineError(f"cannot connect to gnubg: {error}") from None


def _start(settings: Sequence[str], port: int, home: str) -> Child:
    """A gnubg that is listening. It needs its scratch home only until then."""
    program = find_gnubg()
    script, log = Path(home, "commands"), Path(home, "output")
    # Without the host, gnubg would listen on every interface.
    script.write_text("\n".join([*settings, f"external {_LOOPBACK}:{port}", ""]))
    with script.open("rb") as commands, log.open("wb") as output:
        try:
            child = Child(
                [program, "--tty", "--quiet", "--no-rc"],
                env=engine_environment() | {"HOME": home, "LC_ALL": "C"},
                stdin=commands,
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise EngineError(f"cannot start {program}: {error.strerror}") from None
    try:
        _wait_until_listening(child, log)
    except BaseException:
        child.kill()
        raise
    return child


def _wait_until_listening(child: Child, log: Path) -> None:
    """Go by what gnubg says, since whatever accepts a connection could be another program."""
    limit = start_up_seconds()
    give_up_at = time.monotonic() + limit
    while True:
        status, output = child.process.poll(), log.read_text("utf-8", errors="replace").strip()
        if _LISTENING in output:
            return
        if "Address already in use" in output:
            raise _PortTakenError
        if status is not None:
            last_line = f": {quoted(output.splitlines()[-1], 200)}" if output else ""
            raise EngineError(f"gnubg {describe_exit(status)} as it started{last_line}")
        if time.monotonic() > give_up_at:
            raise EngineError(
                f"gnubg did not start within {limit:g} s: if it is only slow, "
                "raise BARPOINT_START_UP"
            )
        time.sleep(_POLL_SECONDS)
