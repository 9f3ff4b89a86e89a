"""Putting protobuf messages together from parts that are already encoded.

An encoded message is its fields one after another, so a part that seldom changes is encoded once,
and then only joined. For each decision, that is several times as quick as filling in a message.
"""

from functools import lru_cache

from barpoint.v1 import game_pb2
from barpoint_referee.position import BAR, OFF, RESERVE, SCORED_LAST, Position, Side

_LENGTH_DELIMITED = 2  # the wire type of a string, a message or a packed list
_ONE_BYTE = 128  # and any larger number takes a byte for each seven bits

_POINTS = game_pb2.Side.POINTS_FIELD_NUMBER
_YOU, _OPPONENT = game_pb2.Position.YOU_FIELD_NUMBER, game_pb2.Position.OPPONENT_FIELD_NUMBER


def field(number: int, content: bytes) -> bytes:
    """A field that holds a message or a string. Its number is below 16."""
    tag, length = number << 3 | _LENGTH_DELIMITED, len(content)
    if length < _ONE_BYTE:
        return b"%c%c%b" % (tag, length, content)
    head = [tag]
    while length >= _ONE_BYTE:
        head.append(length % _ONE_BYTE | _ONE_BYTE)
        length //= _ONE_BYTE
    return bytes((*head, length)) + content


def position_bytes(position: Position) -> bytes:
    """A Position message."""
    you, opponent = position
    return _as_either_side(you)[0] + _as_either_side(opponent)[1]


@lru_cache(4096)
def _as_either_side(side: Side) -> tuple[bytes, bytes]:
    """A side is in four positions in a row: two events and two prompts."""
    # A count is below 128, so its byte is its encoding.
    points = field(_POINTS, side[1:BAR])
    message = points + _off_the_board(side[RESERVE], side[BAR], side[OFF], side[SCORED_LAST])
    return field(_YOU, message), field(_OPPONENT, message)


@lru_cache(4096)
def _off_the_board(reserve: int, bar: int, off: int, scored_last: int) -> bytes:
    side = game_pb2.Side(reserve=reserve, bar=bar, off=off, scored_last=bool(scored_last))
    return side.SerializeToString()
