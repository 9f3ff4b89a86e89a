"""`barpoint health`."""

import contextlib
import sys

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from typer import Exit

from barpoint_client.channel import Endpoint
from barpoint_server.cli import options

_ANSWER_SECONDS = 3
_OVERLOADED = (
    "clocks: NOT_SERVING. The referee is overloaded, so its clocks often stand still "
    "and bots get more time than they allow"
)


def command(server: options.Server = None, ca: options.Ca = None) -> None:
    endpoint = Endpoint.find(server, ca=ca)
    with endpoint.channel() as channel:
        check = HealthStub(channel).Check  # type: ignore[attr-defined]  # the stubs omit it
        try:
            status = check(HealthCheckRequest(), _ANSWER_SECONDS).status
        except grpc.RpcError as error:
            silent = error.code() == grpc.StatusCode.DEADLINE_EXCEEDED
            silence = f"no answer came from {endpoint.server} within {_ANSWER_SECONDS} s"
            print(f"barpoint: {silence if silent else endpoint.explain(error)}", file=sys.stderr)
            raise Exit(1) from None
        with contextlib.suppress(grpc.RpcError):  # an older referee has no such service
            clocks = check(HealthCheckRequest(service="clocks"), _ANSWER_SECONDS).status
            if status == HealthCheckResponse.SERVING != clocks:
                print(f"barpoint: {_OVERLOADED}", file=sys.stderr)
    print(HealthCheckResponse.ServingStatus.Name(status))
    if status != HealthCheckResponse.SERVING:
        raise Exit(1)
