"""The referee's plain values as the protocol's messages, and back."""

from google.protobuf.timestamp_pb2 import Timestamp

from barpoint.v1 import game_pb2
from barpoint_referee.match.clock import Clock
from barpoint_referee.rules.position import Position, Side

WINS = (game_pb2.RESULT_WIN_SEAT_0, game_pb2.RESULT_WIN_SEAT_1)


def winner_of(result: game_pb2.Result.ValueType) -> int | None:
    """The seat that won, if one did."""
    return WINS.index(result) if result in WINS else None


def ending_name(ending: game_pb2.Ending.ValueType) -> str:
    """An ending as people and JSON see it, such as `no_show`."""
    known = ending in game_pb2.Ending.values()
    return game_pb2.Ending.Name(ending).removeprefix("ENDING_").lower() if known else "unknown"


def time_text(time: Timestamp) -> str:
    """Always with a fraction, since pandas and strptime expect every row to have one form."""
    text = time.ToJsonString()
    return text if time.nanos else f"{text.removesuffix('Z')}.000Z"


def position_message(position: Position) -> game_pb2.Position:
    return game_pb2.Position(
        you=_side_message(position.you), opponent=_side_message(position.opponent)
    )


def position_from(message: game_pb2.Position) -> Position:
    """The position in a message. Raises ValueError if no board could hold it."""
    return Position(_side_from(message.you), _side_from(message.opponent))


def clock_message(clock: Clock) -> game_pb2.Clock:
    return game_pb2.Clock(**clock._asdict())


def clock_from(message: game_pb2.Clock) -> Clock:
    return Clock(*(getattr(message, field) for field in Clock._fields))


def _side_message(side: Side) -> game_pb2.Side:
    return game_pb2.Side(
        points=side.points,
        reserve=side.reserve,
        bar=side.bar,
        off=side.off,
        scored_last=side.scored_last,
    )


def _side_from(message: game_pb2.Side) -> Side:
    if len(message.points) != 24:
        raise ValueError(f"a side has {len(message.points)} points, not 24")
    return Side((message.off, *message.points, message.bar, message.reserve, message.scored_last))
