"""The messages of one call, each bounded before it is parsed or sent."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from itertools import islice
from typing import Any, NamedTuple, Self

import grpc
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

from barpoint_referee.errors import InputError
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


_VARINT, _FIXED_64, _WITH_LENGTH, _GROUP_START, _GROUP_END, _FIXED_32 = range(6)
_TEXTS = (FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES)
_LONGEST_VARINT = 10


def entries(data: bytes, kind: type[Message]) -> Iterator[int]:
    """How many entries each field holds, at any depth: one, but for a packed list.

    That has at most one for each of its bytes. Parsing costs time and memory for each entry, so
    this counts without parsing. Raises DecodeError where it cannot go on.
    """
    at = 0
    enclosing: list[tuple[Any, int]] = [(kind.DESCRIPTOR, len(data))]  # each with its end
    while enclosing:
        message, end = enclosing[-1]
        if at >= end:
            enclosing.pop()
            continue
        tag, at = _varint(data, at)
        form, count = tag & 7, 1
        if form == _GROUP_START:
            enclosing.append((None, end))  # proto3 has no groups, so all in it is unknown
        elif form == _GROUP_END and message is None:
            enclosing.pop()
        else:
            start, at = _value(data, at, form)
            if at > end:
                raise DecodeError("a field runs past the end of its message")
            field = message.fields_by_number.get(tag >> 3) if message else None
            if field and form == _WITH_LENGTH and field.message_type:
                enclosing.append((field.message_type, at))
                at = start
            elif field and form == _WITH_LENGTH and field.type not in _TEXTS:
                count += at - start
        yield count


def _value(data: bytes, at: int, form: int) -> tuple[int, int]:
    """Where the value that follows a tag starts and ends."""
    if form == _WITH_LENGTH:
        length, at = _varint(data, at)
        return at, at + length
    if form == _VARINT:
        return at, _varint(data, at)[1]
    if form in (_FIXED_32, _FIXED_64):
        return at, at + (4 if form == _FIXED_32 else 8)
    raise DecodeError("a tag is of no known form")


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """The number that starts here, and where it ends."""
    if at < len(data) and data[at] < 0x80:
        return data[at], at + 1  # nearly always, and twice as quick
    number = 0
    for place, byte in enumerate(data[at : at + _LONGEST_VARINT]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return number, at + place + 1
    raise DecodeError("a number has no end")
