"""The account of one tie: which of its matches have been played, and how they went."""

from collections.abc import Collection, Container
from dataclasses import dataclass, field
from functools import cached_property

from barpoint_referee.match.results import MatchResult
from barpoint_referee.stats.luck import Adjusted
from barpoint_referee.stats.samples import score_of
from barpoint_referee.tournament.schedule import Tie
from barpoint_referee.tournament.tally import Tally, tally_of, total_of

DECIDERS = 6  # the most extra matches that a drawn knockout tie gets, two at a time


@dataclass(eq=False)
class TieAccount:
    """One tie's results. Its first slots may be known only by their `subtotal`."""

    round: int
    bots: Tie
    slots: range
    decider_slots: range
    overruled: Container[str]  # the matches whose result an award has changed
    takes_luck_out: bool = False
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
        regular = self.tally_through(self.slots)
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

    def has_result(self, slot: int) -> bool:
        return slot in self.results or slot < self._first_open_slot

    def score(self, bot: str) -> float:
        return self.tally.score(bot)

    def points(self, bot: str) -> int:
        return self.tally.count(bot, "points")

    def opponent(self, bot: str) -> str:
        return self.bots.second if bot == self.bots.first else self.bots.first

    def settled_slots(self, *, paired: bool) -> range:
        """Its first slots, up to one with no result or no luck, and with no half of a pair."""
        end = self._first_open_slot
        while end in self.slots and end in self.results and not self._awaits_judge(end):
            end += 1
        half_a_pair = paired and (end - self.slots.start) % 2
        return range(self.slots.start, end - half_a_pair)

    def tally_through(self, first_slots: range) -> Tally:
        """They include those of the subtotal."""
        return self._with_subtotal([r for slot, r in self.results.items() if slot in first_slots])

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
        return self.slots.start + self.subtotal.matches
