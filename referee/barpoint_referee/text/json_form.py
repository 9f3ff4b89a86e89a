"""The JSON form of the protocol's messages: field names as written, and defaults included."""

import base64
import json
from collections.abc import Callable
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from barpoint_referee.match.wire import time_text

_Convert = Callable[[Any], object]
_IsSet = Callable[[Message, str], object]

_PLAIN = (
    *(FieldDescriptor.TYPE_BOOL, FieldDescriptor.TYPE_STRING),
    *(FieldDescriptor.TYPE_UINT32, FieldDescriptor.TYPE_DOUBLE),  # ours are all finite
)
_ENCODER = json.JSONEncoder(separators=(",", ":"))  # kept, which saves 6% of a bridge's decision
# Earlier releases' logs lack these fields, and their JSON must stay as it was exported.
_ONLY_IF_SET = {
    "barpoint.v1.MatchStarted.rematch_of",
    "barpoint.v1.MatchStarted.seat_clocks",
    "barpoint.v1.MatchStarted.guest",
    "barpoint.v1.MatchStarted.same_dice",
    "barpoint.v1.MatchStarted.imported",
    "barpoint.v1.Acted.stalled_ms",
    "barpoint.v1.Presence.digest",
    "barpoint.v1.GameEnded.thinking_ms",
    "barpoint.v1.GameEnded.stalled_ms",
    "barpoint.v1.MatchEnded.seed_secret",
}


def to_dict(message: Message) -> dict[str, Any]:
    """Protobuf's JSON form of one of our messages.

    With MessageToDict, the bridge to a `cmd:` engine would take 2.7 times as long for a decision.
    """
    fields = {}
    for name, is_set, convert in _fields_of(message.DESCRIPTOR):
        if not is_set or is_set(message, name):
            value = getattr(message, name)
            fields[name] = convert(value) if convert else value
    return fields


def to_line(document: object) -> str:
    """JSON on one line, in ASCII, so that no reader can mistake its encoding or its end."""
    return _ENCODER.encode(document)


@cache
def _fields_of(kind: Descriptor) -> list[tuple[str, _IsSet | None, _Convert | None]]:
    return [(field.name, _presence_test(field), _converter(field)) for field in kind.fields]


def _presence_test(field: FieldDescriptor) -> _IsSet | None:
    """None for a field that is always written."""
    if field.has_presence:
        return lambda message, name: message.HasField(name)
    return getattr if field.full_name in _ONLY_IF_SET else None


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
    if field.type == FieldDescriptor.TYPE_BYTES:
        return lambda data: base64.b64encode(data).decode()
    if field.type not in _PLAIN:
        raise TypeError(f"{field.full_name} is of a type that has no JSON form here")
    return None
