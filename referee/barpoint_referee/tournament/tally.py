"""Sums over finished matches: all that the standings need to know of them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable
from dataclasses import dataclass, field

from barpoint.v1 import game_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.results import MatchResult
from barpoint_referee.stats.luck import Adjusted
from barpoint_referee.stats.samples import Samples, samples_of, was_played

_FAULTS = {
    game_pb2.ENDING_TIMEOUT: "timeouts",
    game_pb2.ENDING_CRASHED: "crashes",
    game_pb2.ENDING_NO_SHOW: "no_shows",
}
_FORFEITS = (*_FAULTS, game_pb2.ENDING_ILLEGAL)
_SHAPES_KEPT = 3  # enough to show that the matches are not all repeats of two

Shape = tuple[int, ...]
"""A match's score and length, whichever bot sat first."""


@dataclass
class Tally:
    """Sums over some matches.

    Tallies are stored, so a change to what they count needs a migration that drops them.
    """

    endings: Counter[str] = field(default_factory=Counter)
    aborted: int = 0
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by bot
    samples: Samples = field(default_factory=Counter)
    shapes: list[Shape] = field(default_factory=list)
    adjusted: Adjusted | None = None  # of one tie, in a run that takes luck out

    @property
    def matches(self) -> int:
        return self.endings.total()

    @property
    def has_two_shapes_at_most(self) -> bool:
        return len(self.shapes) < _SHAPES_KEPT

    def count(self, bot: str, what: str) -> int:
        return self.counts[bot].get(what, 0) if bot in self.counts else 0

    def score(self, bot: str) -> float:
        """One for each win, and a half for each draw."""
        return self.count(bot, "wins") + self.count(bot, "draws") / 2


def tally_of(results: Collection[MatchResult], overruled: Container[str] = ()) -> Tally:
    """The two matches of a pair must be tallied together. `overruled` holds matches' ids."""
    tally = Tally(samples=samples_of(results))
    for result in results:
        tally.endings[wire.ending_name(result.ending)] += 1
        is_void = result.result == game_pb2.RESULT_VOID
        tally.aborted += is_void and result.ending == game_pb2.ENDING_ABORTED
        _count_play(result, tally.counts)
        if result.match_id not in overruled:
            _count_forfeit(result, tally.counts)
    tally.shapes = _a_few(map(_shape, filter(was_played, results)))
    return tally


def total_of(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.endings.update(tally.endings)
        total.aborted += tally.aborted
        for bot, counts in tally.counts.items():
            total.counts[bot].update(counts)
        total.samples.update(tally.samples)
        total.shapes = _a_few(total.shapes + tally.shapes)
    return total


def _count_play(result: MatchResult, counts: dict[str, Counter[str]]) -> None:
    winner = result.winner
    for number, seat in enumerate(result.seats):
        own = counts[seat.bot]
        own["points"] += seat.score
        own["decisions"] += seat.decisions
        own["thinking_ms"] += seat.thinking_ms
        own["illegal_answers"] += seat.refusals
        if winner is not None:
            own["wins" if number == winner else "losses"] += 1
        elif result.result == game_pb2.RESULT_DRAW:
            own["draws"] += 1


def _count_forfeit(result: MatchResult, counts: dict[str, Counter[str]]) -> None:
    if result.ending not in _FORFEITS:
        return
    if (winner := result.winner) is None:
        for seat in result.seats:
            counts[seat.bot]["no_shows"] += result.ending == game_pb2.ENDING_NO_SHOW
        return
    counts[result.seats[winner].bot]["forfeit_wins"] += 1
    loser = counts[result.seats[1 - winner].bot]
    loser["forfeit_losses"] += 1
    loser["forfeits_in_play"] += was_played(result)
    if result.ending in _FAULTS:
        loser[_FAULTS[result.ending]] += 1


def _shape(result: MatchResult) -> Shape:
    first, second = sorted(result.seats)
    return first.score, first.decisions, second.score, second.decisions


def _a_few(shapes: Iterable[Shape]) -> list[Shape]:
    """The same few, in whatever order they came."""
    return sorted(set(shapes))[:_SHAPES_KEPT]
