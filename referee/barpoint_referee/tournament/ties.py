"""The account of one tie: which of its matches have been played, and how they went."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field
from functools import cached_property

from barpoint_referee.match.results import MatchResult
from barpoint_referee.stats.luck import Adjusted
from barpoint_referee.stats.samples import score_of
from barpoint_referee.tournament.schedule import Fixture, Slots, Tie
from barpoint_referee.tournament.tally import Tally, tally_of, total_of

DECIDERS = 6  # the most extra matches that a drawn knockout tie gets, two at a time


@dataclass(eq=False)
class TieAccount:
    """One tie's results. Its first slots may be known only by their `subtotal`."""

    round: int
    bots: Tie
    slots: Slots
    decider_slots: range
    overruled: Container[str]  # the matches whose result an award has changed
    paired: bool
    first_opening: int
    takes_luck_out: bool
    subtotal: Tally = field(default_factory=Tally)
    results: dict[int, MatchResult] = field(default_factory=dict)  # by slot

    @cached_property
    def tally(self) -> Tally:
        return self._with_subtotal(self.results.values())

    @property
    def missing(self) -> int:
        """How many of its slots have no result, deciders aside."""
        deciders = sum(slot in self.results for slot in self.decider_slots)
        return len(self.slots) - self.subtotal.matches - len(self.results) + deciders

    @cached_property
    def needed_deciders(self) -> range:
        """The extra slots that it has needed so far."""
        slots = self.decider_slots
        if not slots or self.missing:
            return slots[:0]
        first, second = self.bots
        regular = self.tally_of_first(len(self.slots))
        lead = regular.score(first) - regular.score(second)
        for length in range(0, DECIDERS, 2):
            played = [self.results.get(slot) for slot in slots[:length]]
            gained = sum(score_of(r, first) - score_of(r, second) for r in played if r)
            if lead + gained or None in played:
                return slots[:length]
        return slots

    @property
    def awaits_judge(self) -> bool:
        return any(map(self._awaits_judge, self.results))

    def fixture(self, slot: int) -> Fixture:
        """The match in one of its slots, or of its deciders."""
        number = turn = self.slots.before(slot)
        if slot in self.decider_slots:
            turn = self.decider_slots.index(slot)
            number += turn
        first, second = self.bots
        seats = (second, first) if turn % 2 else (first, second)
        opening = self.first_opening + number // (1 + self.paired)
        return Fixture(self.round, slot, (slot + 1) // 2 * self.paired, seats, number, opening)

    def has_result(self, slot: int) -> bool:
        return slot in self.results or slot < self._first_open_slot

    def score(self, bot: str) -> float:
        return self.tally.score(bot)

    def points(self, bot: str) -> int:
        return self.tally.count(bot, "points")

    def opponent(self, bot: str) -> str:
        return self.bots.second if bot == self.bots.first else self.bots.first

    def settled(self) -> int:
        """How many slots lie before one with no result or no luck, less any half of a pair."""
        count = self.subtotal.matches
        for slot in self.slots.after(count):
            if slot not in self.results or self._awaits_judge(slot):
                break
            count += 1
        return count - count % 2 * self.paired

    def is_among_first(self, count: int, slot: int) -> bool:
        return slot in self.slots and self.slots.before(slot) < count

    def tally_of_first(self, count: int) -> Tally:
        """So many slots, which include those of the subtotal."""
        results = [r for slot, r in self.results.items() if self.is_among_first(count, slot)]
        return self._with_subtotal(results)

    def drop_needless_deciders(self) -> None:
        """After a ruling, a tie may no longer have been level when its deciders were played."""
        for slot in self.decider_slots[len(self.needed_deciders) :]:
            self.results.pop(slot, None)

    def _with_subtotal(self, results: Collection[MatchResult]) -> Tally:
        """Most ties have one or the other, and a large round robin has very many ties."""
        if not results:
            return self.subtotal
        latest = tally_of(results, self.overruled)
        tally = total_of([self.subtotal, latest]) if self.subtotal.endings else latest
        if self.takes_luck_out:
            tally.adjusted = (self.subtotal.adjusted or Adjusted()).after(results)
        return tally

    def _awaits_judge(self, slot: int) -> bool:
        return self.takes_luck_out and self.results[slot].lacks_luck

    @cached_property
    def _first_open_slot(self) -> int:
        return next(self.slots.after(self.subtotal.matches), self.slots.blocks[-1].stop)
