"""Counting what an encoded message holds, without building it."""

from collections.abc import Iterator
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError, Message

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
