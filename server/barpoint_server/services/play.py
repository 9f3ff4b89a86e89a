"""PlayService: one reader and one writer for each bot's stream."""

import asyncio

import grpc
from google.protobuf.message import DecodeError

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import Stream
from barpoint_server.services.access import Access, bearer_token
from barpoint_server.services.comebacks import Comebacks
from barpoint_server.services.errors import CallError, Context, statuses
from barpoint_server.tasks import background

HELLO_SECONDS = 10
_LAST_FRAME_SECONDS = 1


class PlayService:
    def __init__(self, referee: Referee, access: Access, seeks: Seeks | None) -> None:
        """Without `seeks`, the referee plays only the matches that its host schedules."""
        self._referee = referee
        self._access = access
        self._seeks = seeks
        self._comebacks = Comebacks()
        self._awaiting_hello: dict[asyncio.Timeout, None] = {}  # longest waiting first

    def handler(self) -> grpc.GenericRpcHandler:
        """Frames arrive as bytes, so that one that cannot be parsed gets a clear status."""
        play: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_stream_rpc_method_handler(self.Play)
        return grpc.method_handlers_generic_handler("barpoint.v1.PlayService", {"Play": play})

    async def Play(self, _: object, context: Context) -> None:
        # Left to the first write, the headers would be sent twice if that write were cancelled,
        # and the bot would then never get its status.
        try:
            await context.send_initial_metadata(())
        except grpc.aio.BaseError:
            return  # the peer is gone
        async with statuses(context):
            first = await self._first_frame(context)
            stream = await self._access.admit(bearer_token(context), first.hello)
            self._comebacks.check(stream, self._referee.time.now())
        self._referee.lobby.join(stream)
        try:
            self._take(stream, first)
            async with background(self._read(stream, context), self._write(stream, context)):
                status = await asyncio.shield(stream.closed)
        finally:
            stream.close(grpc.StatusCode.CANCELLED)
            self._referee.lobby.part(stream)
            self._comebacks.charge(stream, self._referee.time.now())
            if self._seeks:
                self._seeks.drop(stream)
        context.set_code(status.code)
        context.set_details(status.details)

    async def _first_frame(self, context: Context) -> play_pb2.PlayRequest:
        waiting = self._awaiting_hello
        if len(waiting) >= limits.STREAMS_BEFORE_HELLO:
            # The oldest gives way. To refuse the newest would let silent streams lock bots out.
            oldest = next(iter(waiting))
            del waiting[oldest]
            if not oldest.expired():
                oldest.reschedule(0)
        deadline = asyncio.timeout(HELLO_SECONDS)
        try:
            async with deadline:
                waiting[deadline] = None
                frame = await _next_frame(context)
        except TimeoutError:
            if deadline not in waiting:
                details = "too many streams have not said hello: try again, and say it at once"
                raise CallError(grpc.StatusCode.UNAVAILABLE, details) from None
            details = f"no hello came within {HELLO_SECONDS} s"
            raise CallError(grpc.StatusCode.DEADLINE_EXCEEDED, details) from None
        finally:
            waiting.pop(deadline, None)
        if frame is None or not frame.HasField("hello"):
            raise InputError("the first frame must hold a hello")
        return frame

    async def _read(self, stream: Stream, context: Context) -> None:
        try:
            while (frame := await _next_frame(context)) and not stream.closed.done():
                if frame.HasField("hello"):
                    raise InputError("only the first frame may hold a hello")
                if not frame.answers and not frame.seeks:
                    stream.waste()
                self._take(stream, frame)
        except InputError as error:
            stream.close(grpc.StatusCode.INVALID_ARGUMENT, str(error))
        else:
            # The bot has no more to say, but may still be listening for what it was owed.
            stream.leaving = True
            stream.has_news.set()
            await asyncio.sleep(_LAST_FRAME_SECONDS)
            stream.close(grpc.StatusCode.OK)

    def _take(self, stream: Stream, frame: play_pb2.PlayRequest) -> None:
        now = self._referee.time.now()
        for answer in frame.answers:
            if stream.closed.done():
                return
            self._referee.answer(stream, answer, now)
        for seek in frame.seeks:
            if stream.closed.done():
                return
            self._seek(stream, seek)

    def _seek(self, stream: Stream, seek: play_pb2.Seek) -> None:
        try:
            if self._seeks is None:
                raise InputError("this referee plays only its host's schedule: do not seek")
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


async def _next_frame(context: Context) -> play_pb2.PlayRequest | None:
    data = await context.read()
    if not isinstance(data, bytes):
        return None  # the end of the stream
    try:
        return play_pb2.PlayRequest.FromString(data)
    except DecodeError:
        raise InputError("a frame is not a barpoint.v1.PlayRequest") from None
