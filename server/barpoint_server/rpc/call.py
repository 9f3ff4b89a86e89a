"""The messages of one call, each bounded before it is parsed or sent."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any, NamedTuple, Self

import grpc
from google.protobuf.message import DecodeError, Message

from barpoint_referee.errors import InputError
from barpoint_server.rpc.counting import entries
from barpoint_server.rpc.errors import CallError, Context
from barpoint_server.rpc.turns import BYTES_PER_TURN, Caller

SMALL_BYTES = 8 * 1024  # whatever it holds, such a message costs less to parse than to receive
HELD_BYTES = 64 * 2**20  # by one caller
_BYTES_PER_ENTRY = 64  # once parsed
_FIELDS_PER_TURN = 512


class Bounds(NamedTuple):
    """The most that a request may have."""

    size: int
    entries: int


class Call:
    """One gRPC call, with one request at a time. A small message waits for nothing."""

    def __init__(
        self, context: Context, kind: type[Message], bounds: Bounds, caller: Caller
    ) -> None:
        self.request: Any = None
        self._context = context
        self._kind = kind
        self._bounds = bounds
        self._caller = caller
        self._size = 0  # of the request
        self._begun = False

    async def read(self) -> bool:
        """Wait for the next request. False if the caller has no more."""
        self.request = None
        return await self.parse(await self._context.read())

    async def parse(self, data: object) -> bool:
        """Make a request of what gRPC has read. False if that is the end of the stream."""
        if not isinstance(data, bytes):
            return False
        self._size = len(data)
        try:
            if self._size <= SMALL_BYTES:
                self.request = self._kind.FromString(data)
                return True
            with self._holding(self._size):
                await self._check(data)
                async with self._caller.turn():
                    self.request = self._kind.FromString(data)
                return True
        except DecodeError:
            raise InputError(f"a message is not a {self._kind.DESCRIPTOR.full_name}") from None

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        """The requests in order. Each after the first costs a whole turn, to bound their rate."""
        if self._begun:
            if not await self.read():
                raise StopAsyncIteration
            await self._caller.wait(BYTES_PER_TURN)
        self._begun = True
        return self.request

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """For a short block of work on the request, which awaits nothing."""
        most_entries = min(self._size // 2, self._bounds.entries)
        with self._holding(self._size + _BYTES_PER_ENTRY * most_entries):
            async with self._caller.turn():
                yield

    async def write(self, data: bytes) -> None:
        if len(data) <= SMALL_BYTES:
            await self._context.write(data)
            return
        with self._holding(len(data)):
            await self._caller.wait(len(data))
            await self._context.write(data)

    async def _check(self, data: bytes) -> None:
        size, most = self._bounds
        await self._caller.wait(len(data))
        if len(data) > size:
            raise InputError(f"a request to this service may have {size:,} bytes")
        if len(data) <= most:
            return  # each entry takes a byte or more
        fields, left = entries(data, self._kind), most
        while left >= 0:
            async with self._caller.turn():
                found = sum(islice(fields, _FIELDS_PER_TURN))
            if not found:
                return
            left -= found
        details = f"a message may have {most:,} entries, counting the fields at every depth"
        raise CallError(grpc.StatusCode.RESOURCE_EXHAUSTED, f"{details}: send fewer at once")

    @contextlib.contextmanager
    def _holding(self, size: int) -> Iterator[None]:
        if self._caller.held_bytes >= HELD_BYTES:
            details = f"{HELD_BYTES >> 20} MiB of this caller's messages are waiting"
            raise CallError(grpc.StatusCode.UNAVAILABLE, f"{details}: try again later")
        self._caller.held_bytes += size
        try:
            yield
        finally:
            self._caller.held_bytes -= size
