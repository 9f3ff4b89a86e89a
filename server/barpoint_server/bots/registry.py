"""A supervisor's line to a referee in another process."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc
from barpoint_client.channel import Endpoint, RefereeError, worth_retrying
from barpoint_server.live.processes import ProcessEvent

_Call = grpc.aio.StreamStreamCall[admin_pb2.SuperviseRequest, admin_pb2.SuperviseResponse]

_KNOWN_NEWS = {news.value for news in ProcessEvent}
_RETRY_SECONDS = 0.2
_FAREWELL_SECONDS = 2


class RemoteRegistry:
    """One call of Supervise for each process. If the call is cut, the process is replaced."""

    def __init__(self, admin: Endpoint, channel: grpc.aio.Channel) -> None:
        self.endpoint = replace(admin, token="")
        self._metadata = admin.metadata
        self._stub = admin_pb2_grpc.AdminServiceStub(channel)
        self._ends: dict[str, asyncio.Future[str | None]] = {}
        self._calls: set[asyncio.Task[None]] = set()

    async def admit(
        self, bot: str, variant: str, listener: Callable[[ProcessEvent], None], digest: str
    ) -> str:
        request = admin_pb2.SuperviseRequest(bot=bot, variant=variant, digest=digest)
        call, token = await self._open(request)
        self._ends[token] = asyncio.get_running_loop().create_future()
        for work in (self._listen(call, listener), self._report(call, self._ends[token])):
            task = asyncio.create_task(work)
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)
        return token

    def dismiss(self, token: str, crash: str | None) -> None:
        self._ends.pop(token).set_result(crash)

    async def close(self) -> None:
        if self._calls:
            await asyncio.wait(self._calls, timeout=_FAREWELL_SECONDS)

    async def _open(self, request: admin_pb2.SuperviseRequest) -> tuple[_Call, str]:
        while True:
            call = self._stub.Supervise(metadata=self._metadata, wait_for_ready=True)
            with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):
                await call.write(request)
                if isinstance(first := await call.read(), admin_pb2.SuperviseResponse):
                    return call, first.token
            metadata = await call.initial_metadata(), await call.trailing_metadata()
            error = grpc.aio.AioRpcError(await call.code(), *metadata, await call.details())
            if not worth_retrying(error):
                raise RefereeError(f"the referee refused to admit a bot: {error.details()}")
            await asyncio.sleep(_RETRY_SECONDS)

    @staticmethod
    async def _listen(call: _Call, listener: Callable[[ProcessEvent], None]) -> None:
        with contextlib.suppress(grpc.RpcError):
            while isinstance(response := await call.read(), admin_pb2.SuperviseResponse):
                if response.news in _KNOWN_NEWS:  # a later referee may have more to say
                    listener(ProcessEvent(response.news))
        listener(ProcessEvent.RETIRED)

    @staticmethod
    async def _report(call: _Call, end: asyncio.Future[str | None]) -> None:
        crash = await end
        with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):
            await call.write(admin_pb2.SuperviseRequest(crash=crash or ""))
            await call.done_writing()
