"""Where a supervisor registers its processes: with a referee here, or with one on a server."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc
from barpoint_client.channel import Endpoint, RefereeError, worth_retrying
from barpoint_client.specs import BotSpec
from barpoint_server.live.processes import ProcessEvent, StartedProcess
from barpoint_server.live.referee import Referee

OnEvent = Callable[[ProcessEvent], None]

_Call = grpc.aio.StreamStreamCall[admin_pb2.SuperviseRequest, admin_pb2.SuperviseResponse]

_KNOWN_EVENTS = {event.value for event in ProcessEvent}
_RETRY_SECONDS = 0.2
_CLOSE_SECONDS = 2


class ProcessRegistry(Protocol):
    """The referee, as a supervisor needs it."""

    @property
    def endpoint(self) -> Endpoint:
        """Where the processes connect."""

    async def admit(self, bot: BotSpec, variant: str, on_event: OnEvent, digest: str) -> str:
        """A token for one process of a bot. What becomes of it is told to `on_event`."""

    def dismiss(self, token: str, crash: str | None) -> None:
        """That process is gone. If it crashed, say how."""


@dataclass
class LocalRegistry:
    """A referee in this process."""

    referee: Referee
    endpoint: Endpoint

    async def admit(self, bot: BotSpec, variant: str, on_event: OnEvent, digest: str) -> str:
        process = StartedProcess(bot.name, variant, on_event, digest, sandboxed=bot.sandboxed)
        self.referee.add_process(process)
        return process.token

    def dismiss(self, token: str, crash: str | None) -> None:
        self.referee.remove_process(token, crash)


class RemoteRegistry:
    """A server, with one call of Supervise for each process. If that is cut, it is replaced."""

    def __init__(self, admin: Endpoint, channel: grpc.aio.Channel) -> None:
        self.endpoint = replace(admin, token="")
        self._metadata = admin.metadata
        self._stub = admin_pb2_grpc.AdminServiceStub(channel)
        self._ends: dict[str, asyncio.Future[str | None]] = {}
        self._calls: set[asyncio.Task[None]] = set()

    async def admit(self, bot: BotSpec, variant: str, on_event: OnEvent, digest: str) -> str:
        request = admin_pb2.SuperviseRequest(
            bot=bot.name, variant=variant, digest=digest, sandboxed=bot.sandboxed
        )
        call, token = await self._open(request)
        self._ends[token] = asyncio.get_running_loop().create_future()
        for work in (self._listen(call, on_event), self._send_end(call, self._ends[token])):
            task = asyncio.create_task(work)
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)
        return token

    def dismiss(self, token: str, crash: str | None) -> None:
        self._ends.pop(token).set_result(crash)

    async def close(self) -> None:
        if self._calls:
            await asyncio.wait(self._calls, timeout=_CLOSE_SECONDS)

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
    async def _listen(call: _Call, on_event: OnEvent) -> None:
        with contextlib.suppress(grpc.RpcError):
            while isinstance(response := await call.read(), admin_pb2.SuperviseResponse):
                if response.news in _KNOWN_EVENTS:  # a later referee may have more to say
                    on_event(ProcessEvent(response.news))
        on_event(ProcessEvent.RETIRED)

    @staticmethod
    async def _send_end(call: _Call, end: asyncio.Future[str | None]) -> None:
        crash = await end
        with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):
            await call.write(admin_pb2.SuperviseRequest(crash=crash or ""))
            await call.done_writing()
