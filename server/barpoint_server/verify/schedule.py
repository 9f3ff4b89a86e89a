"""Checking a stored tournament's matches against its plan, its rounds and its rulings."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace

from barpoint.v1 import event_pb2
from barpoint_referee.errors import quoted
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import Clock, read_clock
from barpoint_referee.match.terms import Terms, terms_from
from barpoint_referee.text.narration import describe_clock
from barpoint_referee.tournament.ledger import NO_SUBTOTALS, Subtotals
from barpoint_referee.tournament.schedule import Fixture
from barpoint_referee.tournament.ties import TieAccount
from barpoint_server.store.inventory import ListedMatch
from barpoint_server.store.tournaments import StoredTournament

_SLOTS_NAMED = 10


class ScheduleCheck:
    """The check of one tournament. Give it each match, and then ask what is missing."""

    def __init__(
        self,
        tournament: StoredTournament,
        subtotals: Subtotals,
        shared_slots: Container[tuple[int, int]],
        *,
        finished: bool,
    ) -> None:
        self._tournament = tournament
        self._played_out = finished and not tournament.plan.sprt  # which has no set length
        self._name = quoted(tournament.plan.name)
        counted = subtotals if subtotals.still_valid(tournament.rulings) else NO_SUBTOTALS
        self._ledger = ledger = tournament.ledger((), counted)
        self._plan = ledger.plan
        self._ties = {(tie.round, frozenset(tie.bots)): tie for tie in ledger.ties}
        set_clocks = (read_clock(r.set.clock) for r in tournament.rulings if r.set.clock)
        self._clocks = {self._plan.terms.clock, *set_clocks}
        self._filled: dict[int, SlotSet] = defaultdict(SlotSet)  # by round
        self._set_aside: set[tuple[int, int]] = set()  # rounds and slots that had a rematch ruled
        self._shared_slots = shared_slots
        self._counting: dict[tuple[int, int], str] = {}  # the id that counts in each of those
        self._ruled_but_unseen = ledger.set_aside | ledger.awards.keys()

    def note(self, match: ListedMatch) -> None:
        """The match is stored, whether or not it is right."""
        self._ruled_but_unseen.discard(match.id)
        if match.id in self._ledger.set_aside:
            self._set_aside.add((match.round, match.slot))
        else:
            self._filled[match.round].add(match.slot)

    def fault_in(self, match_id: str, started: event_pb2.MatchStarted) -> str | None:
        """Why the tournament could not have started this match."""
        fixture = self._fixture_of(started)
        place = f"slot {started.slot} of round {started.round} of {self._name}"
        if not fixture or (fixture.pair, *fixture.bots) != (started.pair, *started.bots):
            return f"its bots, seats or pair are not those of {place}"
        if fault := self._other_terms(started, fixture):
            return fault
        if started.rematch_of and started.rematch_of not in self._ledger.set_aside:
            return f"it is a rematch of {quoted(started.rematch_of)}, but none was ruled"
        where = fixture.round, fixture.slot
        if match_id in self._ledger.set_aside or where not in self._shared_slots:
            return None
        first = self._counting.setdefault(where, match_id)
        if first != match_id:
            return f"match {first} is also in {place}, and no rematch was ruled"
        return None

    def missing(self) -> Iterator[str]:
        """The matches that were played, by what else is stored, and are not there."""
        for match_id in sorted(self._ruled_but_unseen):
            yield f"match {match_id} of {self._name}, which a ruling names"
        for tie in self._ledger.ties:
            filled = self._filled[tie.round]
            if slots := sorted({slot for slot in self._played_slots(tie) if slot not in filled}):
                named = ", ".join(map(str, slots[:_SLOTS_NAMED]))
                more = f" and {len(slots) - _SLOTS_NAMED:,} more" if slots[_SLOTS_NAMED:] else ""
                yield (
                    f"the match in slot {named}{more} of round {tie.round} of {self._name}, "
                    f"{' v '.join(tie.bots)}"
                )

    def unplayed(self) -> int:
        """How many matches of the rounds so far have yet to start, deciders aside."""
        if self._plan.sprt:  # it has no set number
            return 0
        return sum(
            len(tie.slots) - sum(map(self._filled[tie.round].count_in, tie.slots.blocks))
            for tie in self._ledger.ties
            if self._ledger.withdrawn.isdisjoint(tie.bots)
        )

    def _fixture_of(self, started: event_pb2.MatchStarted) -> Fixture | None:
        """What its slot holds, if that is one of the tie between its bots."""
        tie, slot = self._ties.get((started.round, frozenset(started.bots))), started.slot
        return (
            tie.fixture(slot) if tie and (slot in tie.slots or slot in tie.decider_slots) else None
        )

    def _other_terms(self, started: event_pb2.MatchStarted, fixture: Fixture) -> str | None:
        terms = terms_from(started)
        logged, planned = fixed_terms(terms), fixed_terms(self._plan.terms)
        if not started.HasField("max_decisions"):  # it is older than that term
            del logged["max_decisions"]
        for key, value in logged.items():
            if value != planned[key]:
                return f"it has {key} = {value}, and the plan of {self._name} has {planned[key]}"
        if not any(self._has_the_clocks(terms, fixture, clock) for clock in self._clocks):
            return f"it has the clock {describe_clock(started)}, which {self._name} has never had"
        if not self._tournament.may_open_with(fixture, terms.opening):
            return f"it does not start from the position that {self._name} has for its slot"
        if started.same_dice != self._plan.message.same_dice:
            return f"it differs in same_dice from the plan of {self._name}"
        secret = self._tournament.dice_secret(fixture)
        if secret and Chance(secret).commitment() != started.dice_commitment:
            return f"its dice are not those that {self._name} has for its slot"
        return None

    def _has_the_clocks(self, terms: Terms, fixture: Fixture, usual: Clock) -> bool:
        wanted = self._plan.with_clocks_of(fixture.bots, replace(self._plan.terms, clock=usual))
        return (terms.clock, terms.seat_clocks) == (wanted.clock, wanted.seat_clocks)

    def _played_slots(self, tie: TieAccount) -> Iterator[int]:
        """Those that the subtotals have counted, or that a later round or the end rests on."""
        yield from itertools.chain(itertools.islice(tie.slots, tie.subtotal.matches), tie.results)
        ledger = self._ledger
        is_past = self._plan.format.goes_by_results and tie.round < len(ledger.rounds)
        if (is_past or self._played_out) and ledger.withdrawn.isdisjoint(tie.bots):
            yield from (slot for slot in tie.slots if (tie.round, slot) not in self._set_aside)


def fixed_terms(terms: Terms) -> dict[str, object]:
    """The terms that no ruling can change."""
    return {
        "variant": terms.variant.name,
        **terms.variant.rules,
        "points": terms.points,
        "illegal_limit": terms.illegal_limit,
        "random_opening": terms.random_opening,
        "max_decisions": terms.max_decisions,
    }


_BLOCK = 1024


class SlotSet:
    """A set of a round's slots that takes about a bit for each, since there may be millions."""

    def __init__(self) -> None:
        self._blocks: Counter[int] = Counter()

    def add(self, slot: int) -> None:
        block, bit = divmod(slot, _BLOCK)
        self._blocks[block] |= 1 << bit

    def __contains__(self, slot: int) -> bool:
        block, bit = divmod(slot, _BLOCK)
        return bool(self._blocks[block] >> bit & 1)

    def count_in(self, slots: range) -> int:
        blocks = range(slots.start // _BLOCK, slots.stop // _BLOCK + 1)
        count = 0
        for block in filter(self._blocks.__contains__, blocks):
            first = block * _BLOCK
            below_stop = self._blocks[block] & (1 << min(slots.stop - first, _BLOCK)) - 1
            count += (below_stop >> max(slots.start - first, 0)).bit_count()
        return count
