"""The JSON form of the protocol's messages: field names as written, and defaults included."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from barpoint_referee.wire import time_text

_Convert = Callable[[Any], object]

_PLAIN = (FieldDescriptor.TYPE_BOOL, FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_UINT32)
_ENCODER = json.JSONEncoder(separators=(",", ":"))


def to_dict(message: Message) -> dict[str, Any]:
    """Protobuf's JSON form of one of our messages, several times as quickly as MessageToDict."""
    fields = {}
    for name, may_be_absent, convert in _fields_of(message.DESCRIPTOR):
        if not may_be_absent or message.HasField(name):
            value = getattr(message, name)
            fields[name] = convert(value) if convert else value
    return fields


def to_line(document: object) -> str:
    """JSON on one line, in ASCII, so that no reader can mistake its encoding or its end."""
    return _ENCODER.encode(document)


@cache
def _fields_of(kind: Descriptor) -> list[tuple[str, bool, _Convert | None]]:
    return [(field.name, field.has_presence, _converter(field)) for field in kind.fields]


def _converter(field: FieldDescriptor) -> _Convert | None:
    """None for a value that is its own JSON."""
    if field.message_type and field.message_type.GetOptions().map_entry:
        return lambda strings: dict(sorted(strings.items()))
    convert = _converter_of_one(field)
    if not field.is_repeated:
        return convert
    return (lambda values: list(map(convert, values))) if convert else (lambda values: values[:])


def _converter_of_one(field: FieldDescriptor) -> _Convert | None:
    if field.message_type:
        return time_text if field.message_type is Timestamp.DESCRIPTOR else to_dict
    if field.enum_type:
        names = {value.number: value.name for value in field.enum_type.values}
        return lambda number: names.get(number, number)  # a later release may have more
    if field.type not in _PLAIN:
        raise TypeError(f"{field.full_name} is of a type that has no JSON form here")
    return None
