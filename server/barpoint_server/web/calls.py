"""The page as a client of the referee's services. Their rules decide what each visitor may do."""

from functools import cached_property, partial
from typing import Any, TypeVar

import grpc
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2
from starlette.exceptions import HTTPException

from barpoint.v1 import admin_pb2, contest_pb2, contest_pb2_grpc, guest_pb2, play_pb2
from barpoint_client.channel import Endpoint, is_referees_own
from barpoint_referee.errors import InputError, NotNowError
from barpoint_server.support.vouching import VISITOR, WATCHER, vouch
from barpoint_server.web.process import RefereeLink
from barpoint_server.web.upload import Upload
from barpoint_server.web.visitors import Visitor

M = TypeVar("M", bound=Message)

_CALL_SECONDS = 60
_METHODS = {
    method.name: method
    for module in (admin_pb2, contest_pb2, guest_pb2, play_pb2, health_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
_STATUSES = {
    grpc.StatusCode.INVALID_ARGUMENT: 400,
    grpc.StatusCode.UNAUTHENTICATED: 403,  # the page has checked that the token is good
    grpc.StatusCode.PERMISSION_DENIED: 403,
    grpc.StatusCode.NOT_FOUND: 404,
    grpc.StatusCode.DEADLINE_EXCEEDED: 408,
    grpc.StatusCode.FAILED_PRECONDITION: 409,
    grpc.StatusCode.RESOURCE_EXHAUSTED: 429,
    grpc.StatusCode.UNAVAILABLE: 503,
}


class RefereeCalls:
    """A call that fails raises grpc.RpcError. With no visitor it has a watcher's rights."""

    def __init__(self, link: RefereeLink | None) -> None:
        self._link = link
        self._channel: grpc.aio.Channel | None = None  # it must be made on the event loop

    async def ask(self, method: str, request: Message, visitor: Visitor | None = None) -> Any:
        call = self._stub("unary_unary", _METHODS[method])
        return await call(request, timeout=_CALL_SECONDS, metadata=self._metadata(visitor))

    def upload(self, first: contest_pb2.SubmitRequest, visitor: Visitor) -> Upload:
        submit = contest_pb2_grpc.ContestServiceStub(self._blocking_channel).Submit
        return Upload(partial(submit.future, metadata=self._metadata(visitor)), first)

    async def code(self, digest: str, visitor: Visitor) -> bytes:
        call = self._stub("unary_stream", _METHODS["GetCode"])
        parts = call(contest_pb2.GetCodeRequest(digest=digest), metadata=self._metadata(visitor))
        return b"".join([part.data async for part in parts])

    def play(self, token: str) -> Any:
        call = self._stub("stream_stream", _METHODS["Play"])
        return call(metadata=[("authorization", f"Bearer {token}")])

    def _stub(self, kind: str, method: MethodDescriptor) -> Any:
        self._channel = self._channel or Endpoint(self._referee.inner_address).aio_channel()
        request, response = map(
            message_factory.GetMessageClass, (method.input_type, method.output_type)
        )
        path = f"/{method.containing_service.full_name}/{method.name}"
        return getattr(self._channel, kind)(path, request.SerializeToString, response.FromString)

    def _metadata(self, visitor: Visitor | None) -> tuple[tuple[str, str], ...]:
        key, shown = self._referee.key, visitor.token_hash if visitor else ""
        address = ascii(visitor.address) if visitor else ""
        return (
            ("authorization", f"Bearer {vouch(key, shown or WATCHER)}"),
            (VISITOR, vouch(key, address)),
        )

    @cached_property
    def _blocking_channel(self) -> grpc.Channel:
        return Endpoint(self._referee.inner_address).channel()

    @property
    def _referee(self) -> RefereeLink:
        if self._link is None:
            raise NotNowError("this page only shows a database: that needs `barpoint serve`")
        return self._link


def request_for(method: str, document: dict[str, Any]) -> Message:
    return parsed(document, message_factory.GetMessageClass(_METHODS[method].input_type)())


def parsed(document: dict[str, Any], message: M) -> M:
    try:
        return json_format.ParseDict(document, message)
    except (json_format.ParseError, ValueError, TypeError, OverflowError, SystemError) as error:
        raise InputError(f"cannot read the request: {str(error)[:200]!a}") from None


def as_http(error: grpc.RpcError) -> HTTPException:
    if not is_referees_own(error):
        return HTTPException(503, "the referee cannot be reached just now")
    return HTTPException(_STATUSES.get(error.code(), 500), error.details())
