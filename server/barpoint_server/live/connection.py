"""What a bot's connection must provide, and how the referee plays over any kind of one."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator
from itertools import chain, islice

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import CloseReason, Frame, Stream, StreamEnd
from barpoint_server.support.tasks import all_of, background

_LAST_FRAME_SECONDS = 1

# Of a frame's answers and seeks:
_AT_ONCE = 16
_AT_ONCE_FOR_A_MATCH = 5  # an answer, and the repeats that its prompt has earned
_PER_TURN = 64

_Item = play_pb2.Answer | play_pb2.Seek


class ConnectionEndedError(Exception):
    """A connection cannot go on."""

    def __init__(self, reason: CloseReason, details: str = "") -> None:
        super().__init__(details)
        self.end = StreamEnd(reason, details)


class Connection(ABC):
    """A way to reach one bot."""

    @abstractmethod
    async def carry(self, stream: Stream, referee: Referee, seeks: Seeks | None) -> None:
        """Take the stream's frames to the bot, and its answers to the referee, until cancelled."""


class DuplexConnection(Connection):
    """One whose bot may speak at any time. Its methods may raise ConnectionEndedError."""

    async def carry(self, stream: Stream, referee: Referee, seeks: Seeks | None) -> None:
        await all_of(
            _Reader(self, stream, referee, seeks).run(), _keep_sending(self, stream, referee)
        )

    @abstractmethod
    async def receive(self) -> play_pb2.PlayRequest | None:
        """The next frame, or None if the bot has no more. Only the first may hold a hello.

        Raises InputError for one that cannot be read.
        """

    @abstractmethod
    async def send(self, frame: Frame) -> None:
        """Return once it is ready for another. Until then, nothing more is built for it."""

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Wraps each piece of work on a frame that holds more than its matches call for."""
        await asyncio.sleep(0)  # the other streams go first
        yield


async def play(
    connection: Connection, stream: Stream, referee: Referee, seeks: Seeks | None = None
) -> StreamEnd:
    """Have a bot play until its stream is closed, and return why that was.

    The caller has made the stream from the bot's hello, and tells the bot of the end. Without
    `seeks`, the bot gets only the matches that its host schedules.
    """
    referee.seats.connect(stream)
    try:
        async with background(connection.carry(stream, referee, seeks)):
            return await asyncio.shield(stream.closed)
    finally:
        stream.close(CloseReason.CUT)
        referee.seats.disconnect(stream)


def next_frame(stream: Stream, referee: Referee, now: int) -> Frame | None:
    """What there is to send. A match's end makes room for another."""
    held = len(stream.matches)
    frame = stream.next_frame(now)
    if len(stream.matches) < held:
        referee.lobby.offer(stream.bot)
    return frame


async def _keep_sending(connection: DuplexConnection, stream: Stream, referee: Referee) -> None:
    while not stream.closed.done():
        now = referee.time.now()
        if frame := next_frame(stream, referee, now):
            stream.writing_since = now
            try:
                await connection.send(frame)
            except ConnectionEndedError as error:
                stream.close(*error.end)
            stream.writing_since = None
        elif stream.leaving:
            stream.close(CloseReason.FINISHED)
        if not stream.leaving:
            await stream.has_output.wait()


class _Reader:
    """The task that acts on one stream's answers and seeks."""

    def __init__(
        self, connection: DuplexConnection, stream: Stream, referee: Referee, seeks: Seeks | None
    ) -> None:
        self._connection = connection
        self._stream = stream
        self._referee = referee
        self._seeks = seeks

    async def run(self) -> None:
        stream = self._stream
        try:
            is_first = True
            while await self._read_frame(is_first):
                is_first = False
        except InputError as error:
            stream.close(CloseReason.BAD_INPUT, str(error))
        except ConnectionEndedError as error:
            stream.close(*error.end)
        else:
            # The bot has no more to say, but may still be listening for what it was owed.
            stream.leaving = True
            stream.has_output.set()
            await asyncio.sleep(_LAST_FRAME_SECONDS)
            stream.close(CloseReason.FINISHED)

    async def _read_frame(self, is_first: bool) -> bool:
        """As many items as its matches call for are taken at once. The rest wait for turns."""
        stream, frame = self._stream, await self._connection.receive()
        if frame is None or stream.closed.done():
            return False
        count = len(frame.answers) + len(frame.seeks)
        if not is_first and frame.HasField("hello"):
            raise InputError("only the first frame may hold a hello")
        if not is_first and not count:
            stream.count_useless_message()
        items: Iterator[_Item] = chain(frame.answers, frame.seeks)
        at_once = _AT_ONCE + _AT_ONCE_FOR_A_MATCH * len(stream.matches)
        self._act_on(islice(items, at_once))
        for _ in range(at_once, count, _PER_TURN):
            if not stream.closed.done():
                async with self._connection.turn():
                    self._act_on(islice(items, _PER_TURN))
        return True

    def _act_on(self, items: Iterator[_Item]) -> None:
        now, lost_time = self._referee.time.now(), self._referee.time.lost
        for item in items:
            if self._stream.closed.done():
                return
            if isinstance(item, play_pb2.Answer):
                self._referee.answer(self._stream, item, now, lost_time)
            else:
                self._add_seek(item)

    def _add_seek(self, seek: play_pb2.Seek) -> None:
        stream = self._stream
        try:
            if self._seeks is None:
                raise InputError("this referee plays only its host's schedule: do not seek")
            if not self._seeks.add(stream, seek):
                stream.count_useless_message()
        except InputError as error:
            label = limits.clip(seek.request_id, limits.LABEL_BYTES)
            reason = game_pb2.REJECTION_REASON_BAD_SEEK
            stream.reject(play_pb2.Rejection(request_id=label, reason=reason, message=str(error)))
            stream.count_useless_message()
