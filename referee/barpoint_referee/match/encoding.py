"""Events, prompts and frames as bytes. No other code joins protobuf's bytes by hand.

An encoded message is its fields one after another, in any order. A field that holds a message, a
string or a packed list is its tag, its size and its content. So a part that keeps coming back is
encoded once, and from then on only joined. Each percentage below is of one decision's CPU time, as
`make bench` measures it in process.
"""

from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from barpoint.v1 import game_pb2
from barpoint.v1.event_pb2 import Acted, Event, Rolled
from barpoint.v1.play_pb2 import PlayResponse, Prompt
from barpoint_referee.match.notes import NO_NOTES, Notes
from barpoint_referee.rules.game import Dice, Game
from barpoint_referee.rules.position import BAR, OFF, RESERVE, SCORED_LAST, Position, Side

_LENGTH_DELIMITED = 2  # the wire type of a field that has a size
_ONE_BYTE = 128  # and any larger number takes a byte for each seven bits


@lru_cache(1024)  # saves 3%
def _varint(number: int) -> bytes:
    groups = []
    while number >= _ONE_BYTE:
        groups.append(number % _ONE_BYTE | _ONE_BYTE)
        number //= _ONE_BYTE
    return bytes((*groups, number))


def _tag(message: type[Message], name: str) -> bytes:
    return _varint(message.DESCRIPTOR.fields_by_name[name].number << 3 | _LENGTH_DELIMITED)


def _sized(content: bytes) -> bytes:
    return _varint(len(content)) + content


def _part(message: type[Message], *names: str) -> Callable[..., bytes]:
    """An encoder of these fields of a message. It remembers values, which saves 5% or more."""

    @lru_cache(1024)
    def encode(*values: object) -> bytes:
        return message(**dict(zip(names, values, strict=True))).SerializeToString()

    return encode


# Frames

_EVENTS, _PROMPTS = _tag(PlayResponse, "events"), _tag(PlayResponse, "prompts")


def encode_frame(
    head: PlayResponse | None, events: Iterable[bytes], prompts: Iterable[bytes]
) -> bytes:
    """A PlayResponse with the fields of `head`, and these encoded Events and Prompts."""
    parts = [head.SerializeToString()] if head else []
    for event in events:
        parts.append(_EVENTS + _sized(event))
    for prompt in prompts:
        parts.append(_PROMPTS + _sized(prompt))
    return b"".join(parts)


# Positions

_YOU, _OPPONENT = _tag(game_pb2.Position, "you"), _tag(game_pb2.Position, "opponent")
_POINTS = _tag(game_pb2.Side, "points")
_off_the_board = _part(game_pb2.Side, "reserve", "bar", "off", "scored_last")


def _sized_position(position: Position) -> bytes:
    return _sized(_YOU + _sized_side(position.you) + _OPPONENT + _sized_side(position.opponent))


@lru_cache(1024)  # saves 4%, since a side is in two events and two prompts in a row
def _sized_side(side: Side) -> bytes:
    """A count is one byte, so a Side's own bytes are the packed list of points. That saves 9%."""
    rest = _off_the_board(side[RESERVE], side[BAR], side[OFF], side[SCORED_LAST] > 0)
    return _sized(_POINTS + _sized(side[1:BAR]) + rest)


# Events

_ACTED = _tag(Event, "acted")
_ACTION, _POSITION_AFTER = _tag(Acted, "action"), _tag(Acted, "position")
_seq = _part(Event, "seq")
_who_acted = _part(Acted, "seat", "kind")
_how_it_acted = _part(
    Acted, "charged_ms", "by_referee", "cube", "thinking_ms", "stalled_ms", *Notes._fields
)


@lru_cache(1)
def _at(ms: int) -> bytes:
    return Event(at=Timestamp(seconds=ms // 1000, nanos=ms % 1000 * 10**6)).SerializeToString()


@cache
def _rolled(seat: int, dice: Dice) -> bytes:
    return Event(rolled=Rolled(seat=seat, dice=dice)).SerializeToString()


class EventWriter:
    """A match's new events, numbered and held until they are taken."""

    def __init__(self, match_id: str) -> None:
        self.seq = 0  # of the latest
        self.has_notes = False
        self._match_id = Event(match_id=match_id).SerializeToString()
        self._kinds: list[bytes] = []

    def add(self, **kind: Any) -> None:
        """Add any event, given as the field of Event that says its kind."""
        self._append(Event(**kind).SerializeToString())

    def add_rolled(self, seat: int, dice: Dice) -> None:
        """Add the Rolled for a seat's own roll."""
        self._append(_rolled(seat, dice))

    def add_acted(
        self,
        before: Game,
        action: str,
        after: Game,
        *,
        charged_ms: int = 0,
        by_referee: bool = False,
        notes: Notes = NO_NOTES,
        thinking_ms: int = 0,
        stalled_ms: int = 0,
    ) -> None:
        """Add the Acted for an action that led from one moment of a game to the other."""
        cube = after.stakes.cube
        raised_to = cube.value if cube and cube != before.stakes.cube else 0
        acted = (
            _who_acted(before.seat, before.phase)
            + (_ACTION + _sized(action.encode()))
            + (_POSITION_AFTER + _sized_position(after.seen_by(before.seat)))
            + _how_it_acted(charged_ms, by_referee, raised_to, thinking_ms, stalled_ms, *notes)
        )
        if notes is not NO_NOTES:
            self.has_notes = True
        self._append(_ACTED + _sized(acted))

    def take(self, at_ms: int | None = None) -> list[bytes]:
        """The events since the last call, encoded. `at_ms` counts from 1970."""
        kinds, self._kinds = self._kinds, []
        at = b"" if at_ms is None else _at(at_ms)
        events = []
        for seq, kind in enumerate(kinds, self.seq - len(kinds) + 1):
            events.append(self._match_id + _seq(seq) + at + kind)
        return events

    def _append(self, kind: bytes) -> None:
        self.seq += 1
        self._kinds.append(kind)


# Prompts

_POSITION, _OUTCOMES = _tag(Prompt, "position"), _tag(Prompt, "outcomes")
_question = _part(Prompt, "kind", "dice", "dice_named")


class PromptEncoder:
    """The prompts that share one setting: the variant, the names, the score and so on.

    Encoding that only once saves 38%.
    """

    def __init__(self, setting: Prompt) -> None:
        self._setting = setting.SerializeToString()

    def encode(self, own: Prompt, game: Game, outcomes: Iterable[Position]) -> bytes:
        """The setting and a prompt's `own` fields, with the game's kind, dice and position."""
        setting = self._setting
        if own.HasField("you"):  # not every reader merges a field that comes in two parts
            own.MergeFromString(setting)
            setting = b""
        parts = [
            setting,
            own.SerializeToString(),
            _question(game.phase, game.dice, game.dice_named),
            _POSITION + _sized_position(game.position),
        ]
        for outcome in outcomes:
            parts.append(_OUTCOMES + _sized_position(outcome))
        return b"".join(parts)
