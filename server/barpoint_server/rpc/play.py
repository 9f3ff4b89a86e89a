"""PlayService: a bot's gRPC stream, as a connection to the referee."""

import asyncio
from collections.abc import Iterable
from itertools import chain, islice, takewhile

import grpc

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, unknown
from barpoint_referee.rules.variants import VARIANTS
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import Stream
from barpoint_server.rpc.access import Access, bearer_token
from barpoint_server.rpc.call import Call
from barpoint_server.rpc.errors import CallError, Context
from barpoint_server.support.tasks import background

_LAST_FRAME_SECONDS = 1
# Of a frame's answers and seeks:
_AT_ONCE = 16
_AT_ONCE_FOR_A_SEAT = 5  # an answer, and the repeats that its prompt has earned
_PER_TURN = 64


class PlayService:
    def __init__(self, referee: Referee, access: Access, seeks: Seeks | None) -> None:
        """Without `seeks`, the referee plays only the matches that its host schedules."""
        self._referee = referee
        self._access = access
        self._seeks = seeks
        self._comebacks = ReconnectLimiter()

    def handler(self) -> grpc.GenericRpcHandler:
        """It has no serializer, since a stream's frames are made as bytes."""
        play: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_stream_rpc_method_handler(self.Play)
        return grpc.method_handlers_generic_handler("barpoint.v1.PlayService", {"Play": play})

    async def Play(self, call: Call, context: Context) -> None:
        if not call.request.HasField("hello"):
            raise InputError("the first frame must hold a hello")
        stream = self._access.admit(bearer_token(context), call.request.hello)
        self._comebacks.check(stream, self._referee.time.now())
        self._referee.lobby.join(stream)
        try:
            async with background(self._read(stream, call), self._write(stream, context)):
                status = await asyncio.shield(stream.closed)
        finally:
            stream.close(grpc.StatusCode.CANCELLED)
            self._referee.lobby.part(stream)
            self._comebacks.charge(stream, self._referee.time.now())
            if self._seeks:
                self._seeks.drop(stream)
        context.set_code(status.code)
        context.set_details(status.details)

    async def _read(self, stream: Stream, call: Call) -> None:
        try:
            await self._take(stream, call)
            while await call.read() and not stream.closed.done():
                if call.request.HasField("hello"):
                    raise InputError("only the first frame may hold a hello")
                if not await self._take(stream, call):
                    stream.waste()
        except InputError as error:
            stream.close(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        except CallError as error:
            stream.close(error.code, str(error))
        else:
            # The bot has no more to say, but may still be listening for what it was owed.
            stream.leaving = True
            stream.has_news.set()
            await asyncio.sleep(_LAST_FRAME_SECONDS)
            stream.close(grpc.StatusCode.OK)

    async def _take(self, stream: Stream, call: Call) -> int:
        """Act on a frame's answers and seeks, and say how many there are.

        As many as its matches call for are taken at once. The rest wait for turns.
        """
        answers, seeks = call.request.answers, call.request.seeks
        count = len(answers) + len(seeks)
        items = chain(answers, seeks) if seeks else iter(answers)
        at_once = _AT_ONCE + _AT_ONCE_FOR_A_SEAT * len(stream.seats)
        self._act(stream, islice(items, at_once))
        for _ in range(at_once, count, _PER_TURN):
            if not stream.closed.done():
                async with call.turn():
                    self._act(stream, islice(items, _PER_TURN))
        return count

    def _act(self, stream: Stream, items: Iterable[play_pb2.Answer | play_pb2.Seek]) -> None:
        now = self._referee.time.now()
        for item in items:
            if stream.closed.done():
                return
            if isinstance(item, play_pb2.Answer):
                self._referee.answer(stream, item, now)
            else:
                self._seek(stream, item)

    def _seek(self, stream: Stream, seek: play_pb2.Seek) -> None:
        try:
            if self._seeks is None:
                raise InputError("this referee plays only its host's schedule: do not seek")
            if len(seek.variant) > limits.LABEL_BYTES:  # a padded name would stay in a cache
                raise unknown("variant", seek.variant, VARIANTS)
            if not self._seeks.add(stream, seek):
                stream.waste()
        except InputError as error:
            label = limits.clip(seek.request_id, limits.LABEL_BYTES)
            reason = game_pb2.REJECTION_REASON_BAD_SEEK
            stream.reject(play_pb2.Rejection(request_id=label, reason=reason, message=str(error)))
            stream.waste()

    async def _write(self, stream: Stream, context: Context) -> None:
        referee = self._referee
        while not stream.closed.done():
            held, now = len(stream.seats), referee.time.now()
            frame = stream.next_frame(now)
            if len(stream.seats) < held:
                referee.lobby.offer(stream.bot)
            if frame:
                stream.writing_since = now
                try:
                    await context.write(bytes(frame))
                except grpc.aio.BaseError:
                    stream.close(grpc.StatusCode.CANCELLED)  # the peer is gone
                stream.writing_since = None
            elif stream.leaving:
                stream.close(grpc.StatusCode.OK)
            if not stream.leaving:
                await stream.has_news.wait()


_MS_PER_CHARGE = 1000 // limits.RECONNECTIONS_PER_SECOND
_EVENTS_PER_CHARGE = 1000
_FLOOD_CHARGE = 500  # or each new stream would bring a new allowance of rejected answers
_LONGEST_WAIT_MS = 5000  # within the default `away`, so that a bad network alone loses no match


class ReconnectLimiter:
    def __init__(self) -> None:
        self._repaid_at: dict[str, int] = {}  # the bot charged longest ago comes first

    def check(self, stream: Stream, now: int) -> None:
        """Raise CallError if this stream's bot has to wait."""
        wait = self._repaid_at.get(_payer(stream), now) - now - _allowance_ms()
        if wait > 0:
            details = f"this bot reconnects too often: wait {wait} ms"
            raise CallError(grpc.StatusCode.UNAVAILABLE, details)

    def charge(self, stream: Stream, now: int) -> None:
        """A stream has ended."""
        charge = sum(1 + seat.live.stored_seq // _EVENTS_PER_CHARGE for seat in stream.seats) or 1
        if stream.closed.result().code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            charge += _FLOOD_CHARGE
        debts = self._repaid_at
        for repaid in list(takewhile(lambda payer: debts[payer] <= now, debts)):
            del debts[repaid]
        repaid_at = max(debts.pop(_payer(stream), now), now) + charge * _MS_PER_CHARGE
        debts[_payer(stream)] = min(repaid_at, now + _allowance_ms() + _LONGEST_WAIT_MS)


def _allowance_ms() -> int:
    return limits.RECONNECTIONS * _MS_PER_CHARGE


def _payer(stream: Stream) -> str:
    """Each process of a started bot pays for itself."""
    return stream.ticket.token if stream.ticket else stream.bot
