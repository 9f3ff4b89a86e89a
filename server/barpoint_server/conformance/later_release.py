"""Making a frame look as if a later release had sent it."""

from collections.abc import Iterable

from google.protobuf.message import Message

from barpoint.v1 import play_pb2

# In protobuf's wire form: field 1000 with the number 1, and field 1001 with the text "new".
_UNKNOWN_FIELDS = b"\xc0\x3e\x01" + b"\xca\x3e\x03new"


def add_unknown_fields(frame: play_pb2.PlayResponse) -> None:
    """Give every message fields that no bot knows, and some events an unknown kind."""
    for event in frame.events:
        event.ClearField("presence")  # the kind that a bot can miss and still follow the game
    _extend(frame)


def _extend(message: Message) -> None:
    for field, value in message.ListFields():
        if field.message_type:
            for item in value if isinstance(value, Iterable) else [value]:
                if isinstance(item, Message):  # a map gives its keys
                    _extend(item)
    message.MergeFromString(_UNKNOWN_FIELDS)
