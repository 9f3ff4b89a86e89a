"""gRPC's standard health service.

The library's own holds a lock while it writes to a watcher, so one that does not read would stop
every report, and the referee's shutdown.
"""

import asyncio
from collections.abc import AsyncIterator, Iterable

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthServicer

from barpoint_referee.errors import quoted
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.errors import CallError, Context


class HealthService(HealthServicer):
    """The service that says whether the referee plays, and whether its clocks keep up."""

    def __init__(self, referee: Referee, services: Iterable[str]) -> None:
        self._referee = referee
        self._services = ("", *services)
        self._stopping = False
        self._serving: dict[str, bool] = {}
        self._changed = asyncio.Event()

    def update(self) -> None:
        serving = dict.fromkeys(self._services, not self._referee.committer.fault)
        serving |= {"liveness": True, "clocks": not self._referee.overload.report}
        if self._stopping:
            serving = dict.fromkeys(serving, False)
        if serving != self._serving:
            self._serving = serving
            self._changed.set()
            self._changed = asyncio.Event()

    def stop(self) -> None:
        self._stopping = True
        self.update()

    async def Check(  # noqa: N802
        self, request: HealthCheckRequest, _: Context
    ) -> HealthCheckResponse:
        if request.service not in self._serving:
            details = f"there is no service {quoted(request.service)}"
            raise CallError(grpc.StatusCode.NOT_FOUND, details)
        return self._report(request.service)

    async def Watch(  # noqa: N802
        self, request: HealthCheckRequest, _: Context
    ) -> AsyncIterator[HealthCheckResponse]:
        told = None
        while True:
            changed, report = self._changed, self._report(request.service)
            if report != told:
                yield (told := report)
            await changed.wait()

    def _report(self, service: str) -> HealthCheckResponse:
        if service not in self._serving:
            return HealthCheckResponse(status="SERVICE_UNKNOWN")
        return HealthCheckResponse(status="SERVING" if self._serving[service] else "NOT_SERVING")
