"""Talking to an engine in lines, without ever blocking on it."""

import contextlib
import os
import queue
import subprocess
import sys
import threading
import time
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import IO, NamedTuple

from barpoint.v1 import play_pb2
from barpoint_client.processes import Child, Command, describe_exit
from barpoint_referee.errors import InputError
from barpoint_referee.limits import EVENTS_READ_IN_A_MS

_CHUNK_BYTES = 64 * 1024
LONGEST_LINE_BYTES = 64 * 1024
_LATE_SECONDS = 0.25  # past the deadline, so that it is the referee who calls time
_INVISIBLE = b" \t\r\v\f" + BOM_UTF8
_ARRIVALS = 16  # past this the engine's writes block, so a flood costs no memory
_POLL_SECONDS = 0.1

if sys.platform == "win32":  # which does not show how much is in a pipe

    def unread_bytes(pipe: IO[bytes]) -> int:
        return 0

    class PipeReader:
        """A pipe's reading end, with a count of what has been read."""

        def __init__(self, pipe: IO[bytes]) -> None:
            self._pipe = pipe
            self._taken = 0

        def read(self) -> bytes:
            chunk = os.read(self._pipe.fileno(), _CHUNK_BYTES)
            self._taken += len(chunk)
            return chunk

        def written(self) -> int:
            return self._taken

else:
    import fcntl
    import select
    import termios
    import threading

    def unread_bytes(pipe: IO[bytes]) -> int:
        """What waits in a pipe. Only Linux shows that at the end that is written to."""
        try:
            return int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
        except (OSError, ValueError):  # it is closed
            return 0

    class PipeReader:
        """A pipe's reading end. While one thread reads, another may ask how much was written."""

        def __init__(self, pipe: IO[bytes]) -> None:
            self._pipe = pipe
            self._taken = 0
            self._counting = threading.Lock()
            self._poll = select.poll()
            self._poll.register(pipe, select.POLLIN)

        def read(self) -> bytes:
            """Wait for the next bytes. There are none at the end."""
            self._poll.poll()
            with self._counting:
                chunk = os.read(self._pipe.fileno(), _CHUNK_BYTES)
                self._taken += len(chunk)
            return chunk

        def written(self) -> int:
            """How many bytes have been written so far, whether they have been read or not."""
            with self._counting:
                return self._taken + unread_bytes(self._pipe)


class EngineError(InputError):
    """An engine cannot go on."""


class Line(NamedTuple):
    """A line that an engine wrote, and that is neither blank nor a comment."""

    text: str
    place: int  # how many bytes the engine had written before its first visible character


class Pipes:
    """An engine's process. Its stderr, its blank lines and its # lines go to our stderr."""

    def __init__(self, command: Command, env: Mapping[str, str]) -> None:
        self._child = Child(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stdin, stdout = self._child.process.stdin, self._child.process.stdout
        assert stdin is not None
        assert stdout is not None
        self._stdin, self._stdout = stdin, stdout
        self._reader = PipeReader(stdout)
        self._to_write: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._last_written = b"\n"
        # Lines that were written together arrive together. None is the end of the output.
        self._arrivals: queue.Queue[Sequence[Line | EngineError | None]] = queue.Queue(_ARRIVALS)
        self._lines: deque[Line | EngineError | None] = deque()
        self._killed = False
        for pump in (self._write_all, self._read_all):
            threading.Thread(target=pump, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._child.process.poll() is None

    def bytes_from_engine(self) -> int:
        """The place that the engine's next byte will have."""
        return self._reader.written()

    def last_line_is_unread(self) -> bool:
        """True only if the engine is sure to have read no part of the last line written to it."""
        return unread_bytes(self._stdin) >= len(self._last_written)

    def write(self, line: str) -> None:
        self._last_written = line.encode() + b"\n"
        self._to_write.put(self._last_written)

    def read(self, seconds: float) -> Line | None:
        """The next line, or None if none comes in time. Raises EngineError if none ever can."""
        if (line := self.read_if_any(seconds)) or not self._lines:
            return line
        ending = self._lines[0]
        if isinstance(ending, EngineError):
            raise ending
        raise EngineError(f"the engine {self._how_it_ended()}")

    def read_if_any(self, seconds: float) -> Line | None:
        """The next line, or None if none comes in time or the output has ended."""
        give_up_at = time.monotonic() + seconds
        while not self._lines and (left := give_up_at - time.monotonic()) > 0:
            was_alive = self.alive
            try:
                self._lines += self._arrivals.get(timeout=min(left, _POLL_SECONDS))
            except queue.Empty:
                if not was_alive and left >= _POLL_SECONDS:
                    self._lines.append(None)  # something that it started holds its stdout open
        if self._lines and isinstance(line := self._lines[0], Line):
            self._lines.popleft()
            return line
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
                self._arrivals.get_nowait()  # the reader may be waiting for room

    def _how_it_ended(self) -> str:
        if self.exits_within(1):
            return describe_exit(self._child.process.returncode)
        return "closed its stdout"

    def _write_all(self) -> None:
        with contextlib.suppress(OSError), self._stdin:  # `read` reports an engine that is gone
            while (line := self._to_write.get()) is not None:
                self._stdin.write(line)
                self._stdin.flush()

    def _read_all(self) -> None:
        with self._stdout:
            try:
                for lines in lines_in(iter(self._reader.read, b"")):
                    if self._killed:
                        return
                    self._arrivals.put(lines)
            except EngineError as error:
                self._arrivals.put([error])
            else:
                self._arrivals.put([None])


def seconds_past_due(prompt: play_pb2.Prompt, events_told: int = 0) -> float:
    """How long to wait past `time_left_ms`. The referee may allow for events that it sent again."""
    return (prompt.clock.lag_ms + events_told // EVENTS_READ_IN_A_MS) / 1000 + _LATE_SECONDS


def lines_in(chunks: Iterable[bytes]) -> Iterator[list[Line]]:
    """The lines that each chunk completes, if any. Raises EngineError for one that is too long."""
    rest, place = b"", 0
    for chunk in chain(chunks, [b""]):
        # The last line needs no ending.
        *whole, rest = (rest + (chunk or (rest and b"\n"))).split(b"\n")
        if max(map(len, (*whole, rest))) >= LONGEST_LINE_BYTES:
            raise EngineError(f"the engine wrote a line of over {LONGEST_LINE_BYTES:,} bytes")
        lines = []
        for raw in whole:
            text = raw.decode(errors="replace").replace("\ufeff", "").strip()
            if text and not text.startswith("#"):
                lines.append(Line(text, place + len(raw) - len(raw.lstrip(_INVISIBLE))))
            else:
                print(text, file=sys.stderr)
            place += len(raw) + 1
        if lines:
            yield lines
