"""Putting protobuf messages together from parts that are already encoded.

An encoded message is its fields one after another, so a part that seldom changes is encoded once,
and then only joined. For each decision, that is several times as quick as filling in a message.
"""

from collections.abc import Iterable
from functools import lru_cache

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.rules.position import BAR, OFF, RESERVE, SCORED_LAST, Side

_LENGTH_DELIMITED = 2  # the wire type of a string, a message or a packed list
_ONE_BYTE = 128  # and any larger number takes a byte for each seven bits

# A Position as a field: its tag and length, and the same for each side. All lengths are one byte.
_POSITION_FORM = b"%b%c\x0a%c%b\x12%c%b"
_POINTS_FORM = b"\x0a\x18%b%b"  # a Side's 24 counts, each one byte, and then its other fields


def encode_frame(
    head: play_pb2.PlayResponse | None, events: Iterable[bytes], prompts: Iterable[bytes]
) -> bytes:
    """A PlayResponse with the fields of `head`, and these encoded Events and Prompts."""
    parts = [head.SerializeToString()] if head else []
    parts += [field(play_pb2.PlayResponse.EVENTS_FIELD_NUMBER, event) for event in events]
    parts += [field(play_pb2.PlayResponse.PROMPTS_FIELD_NUMBER, prompt) for prompt in prompts]
    return b"".join(parts)


def field(number: int, content: bytes) -> bytes:
    """A field that holds a message or a string."""
    tag, length = number << 3 | _LENGTH_DELIMITED, len(content)
    if tag < _ONE_BYTE and length < _ONE_BYTE:
        return b"%c%c%b" % (tag, length, content)
    return _varint(tag) + _varint(length) + content


def position_field(number: int, you: Side, opponent: Side) -> bytes:
    """A field that holds a Position."""
    ours, theirs = _side(you), _side(opponent)
    tag, one, other = number << 3 | _LENGTH_DELIMITED, len(ours), len(theirs)
    return _POSITION_FORM % (_varint(tag), one + other + 4, one, ours, other, theirs)


@lru_cache(1024)
def _varint(number: int) -> bytes:
    groups = []
    while number >= _ONE_BYTE:
        groups.append(number % _ONE_BYTE | _ONE_BYTE)
        number //= _ONE_BYTE
    return bytes((*groups, number))


@lru_cache(1024)
def _side(side: Side) -> bytes:
    """A side is in four positions in a row: two events and two prompts."""
    rest = _off_the_board(side[RESERVE], side[BAR], side[OFF], side[SCORED_LAST])
    return _POINTS_FORM % (side[1:BAR], rest)


@lru_cache(4096)
def _off_the_board(reserve: int, bar: int, off: int, scored_last: int) -> bytes:
    side = game_pb2.Side(reserve=reserve, bar=bar, off=off, scored_last=bool(scored_last))
    return side.SerializeToString()
