"""Protobuf's fields by hand, to make messages that no generated class would write."""

from google.protobuf.wrappers_pb2 import UInt64Value


def field(number, content):
    """A field that holds a message or a string."""
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(number):
    return UInt64Value(value=number).SerializeToString()[1:] or b"\0"
