"""Finding logs that contradict one another: a match twice, two in one slot, or unequal terms."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.errors import quoted
from barpoint_referee.match.replay import LogError
from barpoint_server.store.database import StoreError


class _Summary(NamedTuple):
    """What is kept of a log. The first four are keys, and a key of None matches no other."""

    id: str
    playing: str | None  # its dice, bots and times: a seeded run that is repeated has other times
    dice: str | None  # unless a seed could give it another match's dice
    place: str | None  # its slot in a tournament, in words
    dice_owner: str  # only matches with the same one share dice
    seats: str
    rematch_of: str
    marks_rematches: bool  # an older log does not say whether it is a rematch
    began_ms: int
    ended_ms: int


# No ruling changes these.
_FIXED_TERMS = ("variant", "points", "illegal_limit", "random_opening", "same_dice")
_KEYS = _Summary._fields[:4]
_INSERT = f"INSERT INTO seen VALUES ({', '.join('?' * len(_Summary._fields))})"


class SeenMatches:
    """The matches so far. They are in a temporary file, since there may be millions."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.execute(f"CREATE TABLE seen ({', '.join(_Summary._fields)})")
        for key in _KEYS:
            self._file.execute(f"CREATE INDEX by_{key} ON seen ({key})")
        self._terms: dict[tuple[str, str], tuple[object, str]] = {}  # with the first match's id

    def add(self, log: Sequence[event_pb2.Event], *, trust_slot: bool = False) -> bool:
        """Whether a log that replays is a rematch. Raises LogError if it repeats an earlier one.

        `trust_slot` is for a caller that has the plans and the rulings, and so can judge better.
        """
        new = _summary(log)
        try:
            rivals = self._find("place", new.place)
            fault = self._repeat(new)
            if not (fault or trust_slot):
                fault = self._clash(new, rivals) or self._other_terms(new.id, log[0].match_started)
            if fault:
                raise LogError(new.id, 1, fault)
            self._file.execute(_INSERT, new)
        except sqlite3.Error as error:
            raise StoreError(f"cannot use a temporary file: {error}") from None
        return bool(rivals or new.rematch_of)

    def close(self) -> None:
        self._file.close()

    def _repeat(self, new: _Summary) -> str | None:
        if self._find("id", new.id):
            return "the same match is there twice"
        for other in self._find("playing", new.playing):
            return f"it is a copy of match {other.id}, with the same dice, bots and times"
        for other in self._find("dice", new.dice):
            if other.dice_owner != new.dice_owner:
                return f"it has the dice of match {other.id}, which is not its pair"
        return None

    def _clash(self, new: _Summary, rivals: list[_Summary]) -> str | None:
        for other in self._find("id", new.rematch_of):
            if other.place != new.place:
                return f"it is a rematch of {other.id}, which is not in its slot"
        for other in rivals:
            if not _may_share_a_slot(new, other):
                return f"match {other.id} is also in {new.place}, and neither replaces the other"
        for other in self._find("dice", new.dice):
            if other.place != new.place and other.seats == new.seats:
                return f"its bots have the same seats as in match {other.id}, which is its pair"
        return None

    def _other_terms(self, match_id: str, started: event_pb2.MatchStarted) -> str | None:
        if not started.tournament:
            return None
        terms = {name: getattr(started, name) for name in _FIXED_TERMS}
        terms["rules"] = dict(started.rules)
        if started.HasField("max_decisions"):
            terms["max_decisions"] = started.max_decisions
        for name, value in terms.items():
            first, other = self._terms.setdefault((started.tournament, name), (value, match_id))
            if value != first:
                return f"it differs in {name} from match {other} of the same tournament"
        return None

    def _find(self, key: str, value: str | None) -> list[_Summary]:
        found = self._file.execute(f"SELECT * FROM seen WHERE {key} = ?", [value])
        return list(map(_Summary._make, found))


def _may_share_a_slot(one: _Summary, other: _Summary) -> bool:
    if one.marks_rematches or other.marks_rematches:
        return one.rematch_of != other.rematch_of
    return one.ended_ms <= other.began_ms or other.ended_ms <= one.began_ms


def _summary(log: Sequence[event_pb2.Event]) -> _Summary:
    match_id, started = log[0].match_id, log[0].match_started
    began_ms, ended_ms = log[0].at.ToMilliseconds(), log[-1].at.ToMilliseconds()
    tournament, commitment = started.tournament, started.dice_commitment
    playing = f"{commitment} {began_ms} {ended_ms} {list(started.bots)}"
    place = f"slot {started.slot} of round {started.round} of {quoted(tournament)}"
    # A run that moves to a cluster aborts its matches, and a worker's calendar may be behind.
    was_aborted = log[-1].match_ended.ending == game_pb2.ENDING_ABORTED
    has_own_dice = tournament or started.seek_ids or started.HasField("contest")
    round_of_dice = "any" if started.same_dice else started.round
    return _Summary(
        match_id,
        playing if log[-1].HasField("match_ended") and not started.imported else None,
        f"{commitment} {tournament}" if has_own_dice else None,
        place if tournament else None,
        f"{round_of_dice}:{started.pair or started.slot}" if tournament else match_id,
        str(list(started.bots)),
        started.rematch_of,
        started.HasField("max_decisions"),
        began_ms,
        0 if was_aborted else ended_ms,
    )
