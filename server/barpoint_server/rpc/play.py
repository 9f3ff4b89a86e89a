"""PlayService: a bot's gRPC stream, as a connection to the referee."""

import contextlib
from collections.abc import AsyncIterator
from itertools import takewhile

import grpc

from barpoint.v1 import play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_server.live.connection import ConnectionEndedError, DuplexConnection, play
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import CloseReason, Frame, Stream
from barpoint_server.rpc.access import Access, bearer_token
from barpoint_server.rpc.call import Call
from barpoint_server.rpc.errors import CallError, Context

_CODES = {
    CloseReason.FINISHED: grpc.StatusCode.OK,
    CloseReason.CUT: grpc.StatusCode.CANCELLED,
    CloseReason.TRY_AGAIN: grpc.StatusCode.UNAVAILABLE,
    CloseReason.REPLACED: grpc.StatusCode.ALREADY_EXISTS,
    CloseReason.NOT_ALLOWED: grpc.StatusCode.UNAUTHENTICATED,
    CloseReason.BAD_INPUT: grpc.StatusCode.INVALID_ARGUMENT,
    CloseReason.PAST_A_LIMIT: grpc.StatusCode.RESOURCE_EXHAUSTED,
}
_REASONS = {code: reason for reason, code in _CODES.items()}

_MS_PER_CHARGE = 1000 // limits.RECONNECTIONS_PER_SECOND
_EVENTS_PER_CHARGE = 1000
_FLOOD_CHARGE = 500  # or each new stream would bring a new allowance of rejected answers
_LONGEST_WAIT_MS = 5000  # within the default `away`, so that a bad network alone loses no match


class PlayService:
    """The service that bots play through."""

    def __init__(self, referee: Referee, access: Access, seeks: Seeks | None) -> None:
        self._referee = referee
        self._access = access
        self._seeks = seeks
        self._reconnects = ReconnectLimiter()

    def handler(self) -> grpc.GenericRpcHandler:
        """It has no serializer, since a stream's frames are made as bytes."""
        call: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_stream_rpc_method_handler(self.Play)
        return grpc.method_handlers_generic_handler("barpoint.v1.PlayService", {"Play": call})

    async def Play(self, call: Call, context: Context) -> None:
        if not call.request.HasField("hello"):
            raise InputError("the first frame must hold a hello")
        stream = self._access.admit(bearer_token(context), call.request.hello)
        self._reconnects.check(stream, self._referee.time.now())
        try:
            end = await play(GrpcConnection(call, context), stream, self._referee, self._seeks)
        finally:
            self._reconnects.charge(stream, self._referee.time.now())
        context.set_code(_CODES[end.reason])
        context.set_details(end.details)


class GrpcConnection(DuplexConnection):
    """One call of Play, whose first request has been read."""

    def __init__(self, call: Call, context: Context) -> None:
        self._call = call
        self._context = context
        self._has_first = True

    async def receive(self) -> play_pb2.PlayRequest | None:
        try:
            if not (self._has_first or await self._call.read()):
                return None
        except CallError as error:
            raise _ended_by(error) from None
        self._has_first = False
        request: play_pb2.PlayRequest = self._call.request
        return request

    async def send(self, frame: Frame) -> None:
        try:
            await self._context.write(frame.encode())
        except grpc.aio.BaseError:
            raise ConnectionEndedError(CloseReason.CUT) from None

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        try:
            async with self._call.turn():
                yield
        except CallError as error:
            raise _ended_by(error) from None


def _ended_by(error: CallError) -> ConnectionEndedError:
    return ConnectionEndedError(_REASONS.get(error.code, CloseReason.TRY_AGAIN), str(error))


class ReconnectLimiter:
    """What slows down a bot that reconnects in a loop.

    Each stream that ends adds presence events to its matches, and the next has their logs sent
    again. So a bot is charged for each, and earns that back with time.
    """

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
        charge = sum(1 + live.stored_seq // _EVENTS_PER_CHARGE for live in stream.matches) or 1
        if stream.closed.result().reason is CloseReason.PAST_A_LIMIT:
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
    return stream.process.token if stream.process else stream.bot
