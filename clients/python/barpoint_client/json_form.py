"""The JSON form of the protocol's messages: field names as written, and defaults included."""

import json
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message


def to_dict(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )


def to_line(document: object) -> str:
    """JSON on one line, in ASCII, so that no reader can mistake its encoding or its end."""
    return json.dumps(document, separators=(",", ":"))
