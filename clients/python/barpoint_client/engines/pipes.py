"""Talking to an engine in lines, on an event loop, without ever blocking on it."""

import asyncio
import contextlib
import math
import os
import sys
import time
from array import array
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable
from typing import IO, NamedTuple, Self

from barpoint.v1 import play_pb2
from barpoint_client.processes import Child, describe_exit, exit_of
from barpoint_referee.errors import InputError
from barpoint_referee.limits import EVENTS_READ_IN_A_MS

LONGEST_LINE_BYTES = 64 * 1024
_CHUNK_BYTES = 8 * 1024  # so that a flood of short lines holds up the loop for little at a time
_LATE_SECONDS = 0.25  # past the deadline, so that it is the referee who calls time
_INVISIBLE = b" \t\r\v\f" + BOM_UTF8
_MOST_LINES = 16  # past this the engine's writes block, so a flood costs no memory
_LAST_OUTPUT_SECONDS = 0.1
_DYING_SECONDS = 1
_AT_ONCE_SECONDS = 0.0002
_READS_BETWEEN_TRIES = 8

Log = Callable[[bytes], object]
"""Takes output for an engine's author to read."""

if sys.platform == "win32":  # which does not show how much is in a pipe

    def unread_bytes(pipe: IO[bytes]) -> int:
        return 0

else:
    import fcntl
    import termios

    def unread_bytes(pipe: IO[bytes]) -> int:
        """What waits in a pipe. Only Linux shows that at the end that is written to."""
        count = array("i", [0])
        try:
            fcntl.ioctl(pipe.fileno(), termios.FIONREAD, count)
        except (OSError, ValueError):  # it is closed
            return 0
        return count[0]


class EngineError(InputError):
    """An engine cannot go on. `public` says why without quoting anything that it wrote."""

    def __init__(self, message: str = "", public: str = "") -> None:
        super().__init__(message)
        self.public = public or message


class Line(NamedTuple):
    """A line that an engine wrote, and that is neither blank nor a comment."""

    text: str
    place: int  # how many bytes the engine had written before its first visible character


class Pipes(asyncio.Protocol):
    """A process's stdin and stdout. Its blank lines and its # lines go to its log."""

    _input: asyncio.WriteTransport
    _output: asyncio.ReadTransport

    def __init__(self, child: Child, log: Log, who: str) -> None:
        """Use `open`."""
        assert child.process.stdin is not None
        assert child.process.stdout is not None
        self.log = log
        self.exited = exit_of(child.process)
        self._child = child
        self._who = who
        self._stdin, self._stdout = child.process.stdin, child.process.stdout
        self._loop = asyncio.get_running_loop()
        self._splitter = LineSplitter(log)
        self._last_written = b"\n"
        self._lines: deque[Line] = deque()
        self._reads_until_try = 0
        self._ended = False  # no more lines will come
        self._fault: EngineError | None = None
        self._arrival: asyncio.Future[None] | None = None

    @classmethod
    async def open(cls, child: Child, log: Log, who: str) -> Self:
        """Take over a child that was started with both pipes. `who` names it in errors."""
        pipes = cls(child, log, who)
        loop = pipes._loop
        with contextlib.ExitStack() as unless_open:
            for clean_up in (child.kill, pipes._stdin.close, pipes._stdout.close):
                unless_open.callback(clean_up)
            pipes._input, _ = await loop.connect_write_pipe(asyncio.Protocol, pipes._stdin)
            unless_open.callback(pipes._input.close)
            pipes._output, _ = await loop.connect_read_pipe(lambda: pipes, pipes._stdout)
            unless_open.pop_all()
        pipes._output.max_size = _CHUNK_BYTES  # type: ignore[attr-defined]
        # Something that it started may hold its stdout open.
        pipes.exited.add_done_callback(lambda _: loop.call_later(_LAST_OUTPUT_SECONDS, pipes._end))
        return pipes

    def bytes_from_engine(self) -> int:
        """The place that the engine's next byte will have."""
        return self._splitter.taken + unread_bytes(self._stdout)

    def last_line_is_unread(self) -> bool:
        """True only if the engine is sure to have read no part of the last line written to it."""
        return unread_bytes(self._stdin) >= len(self._last_written)

    def write(self, line: str) -> None:
        """An engine that is gone is reported by `read`."""
        self._last_written = line.encode() + b"\n"
        if not self._input.is_closing():
            self._input.write(self._last_written)

    async def read(self, seconds: float = math.inf) -> Line | None:
        """The next line, or None if none comes in time. Raises EngineError if none ever can."""
        if (line := await self.read_if_any(seconds)) or not self._ended:
            return line
        if self._fault:
            raise self._fault
        if await self.exits_within(_DYING_SECONDS):
            raise EngineError(f"{self._who} {describe_exit(self.exited.result())}")
        raise EngineError(f"{self._who} closed its stdout")

    async def read_if_any(self, seconds: float) -> Line | None:
        """The next line, or None if none comes in time or the output has ended."""
        if seconds > 0 and not (self._lines or self._ended):
            self._arrival = self._loop.create_future()
            timer = self._loop.call_later(seconds, self._wake)
            try:
                await self._arrival
            finally:
                timer.cancel()
        if len(self._lines) == _MOST_LINES:
            self._output.resume_reading()
        return self._lines.popleft() if self._lines else None

    def read_at_once(self) -> Line | None:
        """The reply to the last line, if it comes in less time than it would take to sleep for it.

        This holds the event loop, so an engine that was too slow for it is seldom tried again.
        """
        self._reads_until_try -= 1
        if self._reads_until_try > 0 or self._lines or self._ended or sys.platform == "win32":
            return None
        give_up_at = time.monotonic() + _AT_ONCE_SECONDS
        while time.monotonic() < give_up_at and not self._output.is_closing():
            os.sched_yield()  # it may share our core
            try:
                self.data_received(os.read(self._stdout.fileno(), _CHUNK_BYTES))
            except BlockingIOError:
                continue
            return self._lines.popleft() if 0 < len(self._lines) < _MOST_LINES else None
        self._reads_until_try = _READS_BETWEEN_TRIES
        return None

    @property
    def has_line(self) -> bool:
        return bool(self._lines)

    def close_input(self) -> None:
        """This is how an engine is told to exit."""
        self._input.close()

    async def exits_within(self, seconds: float) -> bool:
        await asyncio.wait([self.exited], timeout=seconds)
        return self.exited.done()

    def kill(self) -> None:
        """Safe to repeat."""
        self._child.kill()
        self._output.close()
        if not self._input.is_closing():
            self._input.abort()

    # As a protocol

    def data_received(self, data: bytes) -> None:
        try:
            self._lines += self._splitter.split(data)
        except EngineError as error:
            self._fault = error
            self._output.close()
        if len(self._lines) >= _MOST_LINES:
            self._output.pause_reading()
        if self._lines:
            self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end()

    def _end(self) -> None:
        if not (self._ended or self._fault):
            self._lines += self._splitter.finish()
        self._ended = True
        self._wake()

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)


class LineSplitter:
    """An engine's output as lines, however it is cut."""

    def __init__(self, log: Log) -> None:
        self.taken = 0  # bytes
        self._log = log
        self._rest = b""

    def split(self, chunk: bytes) -> list[Line]:
        """The lines that a chunk completes. Raises EngineError for one that is too long."""
        place = self.taken - len(self._rest)
        self.taken += len(chunk)
        *whole, self._rest = (self._rest + chunk).split(b"\n")
        if max(map(len, (*whole, self._rest))) >= LONGEST_LINE_BYTES:
            raise EngineError(f"the engine wrote a line of over {LONGEST_LINE_BYTES:,} bytes")
        lines, remarks = [], []
        for raw in whole:
            text = raw.decode(errors="replace").replace("\ufeff", "").strip()
            if text and not text.startswith("#"):
                lines.append(Line(text, place + len(raw) - len(raw.lstrip(_INVISIBLE))))
            else:
                remarks.append(raw)
            place += len(raw) + 1
        if remarks:
            self._log(b"\n".join(remarks) + b"\n")
        return lines

    def finish(self) -> list[Line]:
        """The last line needs no ending."""
        return self.split(b"\n") if self._rest else []


def seconds_past_due(prompt: play_pb2.Prompt, events_told: int = 0) -> float:
    """How long to wait past `time_left_ms`. The referee may allow for events that it sent again."""
    return (prompt.clock.lag_ms + events_told // EVENTS_READ_IN_A_MS) / 1000 + _LATE_SECONDS
