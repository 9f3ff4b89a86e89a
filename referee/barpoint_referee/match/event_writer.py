"""Numbering and encoding the events of one match."""

from functools import lru_cache
from typing import Any

from google.protobuf.timestamp_pb2 import Timestamp

from barpoint.v1.event_pb2 import Acted, Event, Rolled
from barpoint_referee.match import wire
from barpoint_referee.match.encoding import field, position_field
from barpoint_referee.rules.game import Dice, Game, Phase

_ACTED = Event.ACTED_FIELD_NUMBER
_ACTION, _POSITION = Acted.ACTION_FIELD_NUMBER, Acted.POSITION_FIELD_NUMBER


class EventWriter:
    """Holds a match's new events until they are taken. The commonest kinds have their own way."""

    def __init__(self, match_id: str) -> None:
        self.seq = 0  # of the latest
        self.has_comments = False
        self._match_id = Event(match_id=match_id).SerializeToString()
        self._kinds: list[bytes] = []

    def add(self, **kind: Any) -> None:
        self._append(Event(**kind).SerializeToString())

    def rolled(self, seat: int, dice: Dice) -> None:
        self._append(_rolled(seat, dice))

    def acted(
        self,
        before: Game,
        action: str,
        after: Game,
        charged_ms: int = 0,
        thinking_ms: int = 0,
        comment: str = "",
        stalled_ms: int = 0,
        *,
        by_referee: bool = False,
    ) -> None:
        cube = after.stakes.cube
        raised_to = cube.value if cube and cube != before.stakes.cube else 0
        you, opponent = after.position if after.seat == before.seat else after.position[::-1]
        if comment:
            self.has_comments = True
        acted = (
            _who_acted(before.seat, before.phase)
            + field(_ACTION, action.encode())
            + position_field(_POSITION, you, opponent)
            + _how_it_acted(charged_ms, by_referee, comment, raised_to, thinking_ms, stalled_ms)
        )
        self._append(field(_ACTED, acted))

    def take(self, at_ms: int | None = None) -> list[bytes]:
        """The events since the last call, encoded. `at_ms` counts from 1970."""
        kinds, self._kinds = self._kinds, []
        at = b"" if at_ms is None else _at(at_ms)
        bodies = []
        for seq, kind in enumerate(kinds, self.seq - len(kinds) + 1):
            bodies.append(self._match_id + _seq(seq) + at + kind)
        return bodies

    def _append(self, kind: bytes) -> None:
        self.seq += 1
        self._kinds.append(kind)


@lru_cache(1024)
def _seq(seq: int) -> bytes:
    return Event(seq=seq).SerializeToString()


@lru_cache(1)
def _at(ms: int) -> bytes:
    return Event(at=Timestamp(seconds=ms // 1000, nanos=ms % 1000 * 10**6)).SerializeToString()


@lru_cache(72)
def _rolled(seat: int, dice: Dice) -> bytes:
    return Event(rolled=Rolled(seat=seat, dice=dice)).SerializeToString()


@lru_cache(8)
def _who_acted(seat: int, phase: Phase) -> bytes:
    return Acted(seat=seat, kind=wire.PROMPT_KINDS[phase]).SerializeToString()


@lru_cache(256)
def _how_it_acted(
    charged: int, by_referee: bool, comment: str, cube: int, thinking: int, stalled: int
) -> bytes:
    return Acted(
        charged_ms=charged,
        by_referee=by_referee,
        comment=comment,
        cube=cube,
        thinking_ms=thinking,
        stalled_ms=stalled,
    ).SerializeToString()
