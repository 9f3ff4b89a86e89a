"""Talking to an engine in lines, without ever blocking on it."""

import contextlib
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence

from barpoint_client.processes import Child, describe_exit
from barpoint_referee.errors import InputError

LONGEST_LINE_BYTES = 64 * 1024
LATE_SECONDS = 0.25  # past the deadline, so that it is the referee who calls time
_UNREAD_LINES = 1024  # past this the engine's writes block, so a flood costs no memory
_LOOK_AGAIN_SECONDS = 0.1


class EngineError(InputError):
    """An engine cannot go on."""


class Pipes:
    """An engine's process. Its stderr, its blank lines and its # lines go to our stderr."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        self._child = Child(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._to_write: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._lines: queue.Queue[str | EngineError | None] = queue.Queue(_UNREAD_LINES)
        self._killed = False
        for pump in (self._write_all, self._read_all):
            threading.Thread(target=pump, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._child.process.poll() is None

    def write(self, line: str) -> None:
        self._to_write.put(line.encode() + b"\n")

    def read(self, seconds: float) -> str | None:
        """The next line, or None if none comes in time. Raises EngineError if none ever can."""
        give_up_at = time.monotonic() + seconds
        while (left := give_up_at - time.monotonic()) > 0:
            was_alive = self.alive
            try:
                line = self._lines.get(timeout=min(left, _LOOK_AGAIN_SECONDS))
            except queue.Empty:
                if was_alive:
                    continue
                line = None  # something that it started still holds its stdout open
            if isinstance(line, str):
                return line
            raise line or EngineError(f"the engine {self._how_it_ended()}")
        return None

    def close_input(self) -> None:
        """This is how an engine is told to exit."""
        self._to_write.put(None)

    def exits_within(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.process.wait(seconds)
        return not self.alive

    def kill(self) -> None:
        self._killed = True
        self.close_input()
        self._child.kill()
        with contextlib.suppress(queue.Empty):
            while True:
                self._lines.get_nowait()  # the reader may be waiting for room

    def _how_it_ended(self) -> str:
        if self.exits_within(1):
            return describe_exit(self._child.process.returncode)
        return "closed its stdout"

    def _write_all(self) -> None:
        stdin = self._child.process.stdin
        assert stdin is not None
        with contextlib.suppress(OSError), stdin:  # `read` reports an engine that is gone
            while (line := self._to_write.get()) is not None:
                stdin.write(line)
                stdin.flush()

    def _read_all(self) -> None:
        stdout = self._child.process.stdout
        assert stdout is not None
        with stdout:
            while (raw := stdout.readline(LONGEST_LINE_BYTES + 1)) and not self._killed:
                if len(raw) > LONGEST_LINE_BYTES:
                    fault = f"the engine wrote a line of over {LONGEST_LINE_BYTES:,} bytes"
                    self._lines.put(EngineError(fault))
                    return
                line = raw.decode(errors="replace").replace("\ufeff", "").strip()
                if line and not line.startswith("#"):
                    self._lines.put(line)
                else:
                    print(line, file=sys.stderr)
        self._lines.put(None)
