"""What counts and what is still to be played, given the results and the host's rulings."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.results import MatchResult
from barpoint_referee.stats.luck import Adjusted
from barpoint_referee.stats.sprt import Sprt
from barpoint_referee.stats.sums import PairSums
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.rulings import AmendedPlan, outdate_subtotals
from barpoint_referee.tournament.schedule import Fixture, Format, Round, Slots
from barpoint_referee.tournament.tally import Tally
from barpoint_referee.tournament.ties import DECIDERS, TieAccount


class Subtotals(NamedTuple):
    """A ledger's results in short, so that a later one need not be given them again."""

    rulings: int = 0  # how many there had been
    tallies: Sequence[Tally] = ()  # of each tie's first slots, in the order of the schedule
    loose: Sequence[MatchResult] = ()  # the results that are in no tally
    pairs: PairSums = PairSums()  # the SPRT's, over the tallied slots

    def still_valid(self, rulings: Sequence[tournament_pb2.Ruling]) -> bool:
        """Whether none of the rulings since has changed a result."""
        return self.rulings <= len(rulings) and not outdate_subtotals(rulings[self.rulings :])


NO_SUBTOTALS = Subtotals()


class Ledger(AmendedPlan):
    """An amended plan, with the results of its matches entered under their ties."""

    def __init__(
        self,
        plan: Plan,
        rounds: Sequence[Round],
        results: Iterable[MatchResult],
        rulings: Sequence[tournament_pb2.Ruling] = (),
        subtotals: Subtotals = NO_SUBTOTALS,
    ) -> None:
        """The `subtotals` must still be valid. A result that they have counts once."""
        super().__init__(plan, rounds, rulings)
        self._overruled: set[str] = set()  # the matches whose result an award changes
        self.ties: list[TieAccount] = []
        for each in rounds:
            self.ties += self._accounts(each, len(self.ties))
        for tie, tally in zip(self.ties, subtotals.tallies, strict=False):
            tie.subtotal = tally
        self._pairs = subtotals.pairs
        self._entered: list[tuple[TieAccount, MatchResult]] = []  # as they were before any award
        self._enter(itertools.chain(subtotals.loose, results))

    def subtotals(self) -> Subtotals:
        """All the results so far, but for any that await their judge."""
        settled = {tie: tie.settled() for tie in self.ties}
        loose = (
            result
            for tie, result in self._entered
            if not tie.is_among_first(settled[tie], result.slot)
            and not (self.plan.judge and result.lacks_luck)
        )
        return Subtotals(
            len(self.rulings),
            [tie.tally_of_first(count) for tie, count in settled.items()],
            sorted(loose),
            self.sprt.sums if self.sprt else PairSums(),
        )

    @cached_property
    def sprt(self) -> Sprt | None:
        if self.plan.sprt is None:
            return None
        so_far = self.ties[0].subtotal.adjusted if self.ties else None
        adjusted = (so_far or Adjusted()) if self.plan.judge else None
        test = Sprt(self.plan.sprt, self.plan.bots[0], self._pairs, adjusted)
        for result in self.ties[0].results.values() if self.ties else ():
            test.add(result)
        return test

    @property
    def test_is_over(self) -> bool:
        """An SPRT ends with its verdict, or with none once a bot cannot play."""
        return self.sprt is not None and bool(self.sprt.verdict or self.failed)

    @property
    def all_played(self) -> bool:
        """Whether the rounds so far have no match left to play."""
        return not any(self.unplayed(tie) for tie in self.ties)

    @property
    def finished(self) -> bool:
        few_left = len(self.plan.bots) - len(self.withdrawn) < 2
        if self.plan.judge and any(tie.awaits_judge for tie in self.ties):
            return False
        return self.all_played and (few_left or len(self.rounds) == self.plan.rounds)

    def unplayed(self, tie: TieAccount) -> int:
        """How many matches a tie still needs, as far as is known."""
        if self.withdrawn & set(tie.bots) or self.test_is_over:
            return 0
        deciders = sum(slot not in tie.results for slot in tie.needed_deciders)
        return tie.missing + deciders

    def due(self, tie: TieAccount) -> Iterator[Fixture]:
        """Those matches, made one at a time since there may be millions."""
        if not self.unplayed(tie):
            return
        slots = itertools.chain(tie.slots, tie.needed_deciders)
        yield from map(tie.fixture, itertools.filterfalse(tie.has_result, slots))

    def walkovers(self, tie: TieAccount, bot: str) -> int:
        """The matches that a bot wins unplayed, because its opponent was withdrawn."""
        opponent = tie.opponent(bot)
        if bot in self.withdrawn or opponent not in self.withdrawn:
            return 0
        if opponent in self.voided or self.plan.sprt:  # an SPRT has no set number of matches
            return 0
        return tie.missing + tie.tally.aborted

    def byes(self, bot: str) -> int:
        """In a Swiss, a tie against a bot whose results are void becomes a bye."""
        if bot in self.voided:
            return 0
        byes = sum(bot in each.byes for each in self.rounds)
        if self.plan.format is Format.SWISS:
            byes += sum(tie.opponent(bot) in self.voided for tie in self.ties_of(bot))
        return byes

    def ties_of(self, bot: str) -> list[TieAccount]:
        return self._ties_by_bot[bot]

    def score(self, bot: str) -> float:
        """One for each win and a half for each draw. A Swiss bye is a tie won outright."""
        ties = self.ties_of(bot)
        for_byes = self.byes(bot) * self.plan.matches if self.plan.format is Format.SWISS else 0
        return float(for_byes + sum(tie.score(bot) + self.walkovers(tie, bot) for tie in ties))

    def winner(self, tie: TieAccount) -> str | None:
        """Who goes on from a knockout tie, once that is known."""
        later = (each for each in self.rounds if each.number > tie.round)
        if following := next(later, None):  # that is a fact, whatever has been ruled since
            went_on = {*following.byes, *(bot for each in following.ties for bot in each)}
            return next((bot for bot in tie.bots if bot in went_on), None)
        if self.unplayed(tie):
            return None
        return max(
            (bot for bot in tie.bots if bot not in self.withdrawn),
            key=lambda bot: (tie.score(bot), tie.points(bot), -self.plan.bots.index(bot)),
            default=None,
        )

    @cached_property
    def _ties_by_bot(self) -> dict[str, list[TieAccount]]:
        ties: dict[str, list[TieAccount]] = {bot: [] for bot in self.plan.bots}
        for tie in self.ties:
            for bot in tie.bots:
                ties[bot].append(tie)
        return ties

    def _enter(self, results: Iterable[MatchResult]) -> None:
        by_bots = {(tie.round, frozenset(tie.bots)): tie for tie in self.ties}
        for result in results:
            bots = frozenset((result.seats[0].bot, result.seats[1].bot))
            if result.match_id in self.set_aside or bots & self.voided:
                continue
            tie = by_bots[result.round, bots]
            if not tie.has_result(result.slot):
                tie.results[result.slot] = self._as_awarded(result)
                self._entered.append((tie, result))
        for tie in self.ties:
            tie.drop_needless_deciders()

    def _accounts(self, each_round: Round, ties_before: int) -> Iterator[TieAccount]:
        plan, count, has_judge = self.plan, len(each_round.ties), bool(self.plan.judge)
        most_deciders = DECIDERS if plan.format is Format.KNOCKOUT else 0
        openings = 0 if plan.message.same_dice else self.first_plan.samples  # that a tie uses up
        growth = list(itertools.pairwise([0, *self.tie_sizes]))
        for number, tie in enumerate(each_round.ties):
            blocks = (_block(count * old + 1, number, new - old) for old, new in growth)
            yield TieAccount(
                each_round.number,
                tie,
                Slots(*blocks),
                _block(count * plan.matches + 1, number, most_deciders),
                self._overruled,
                plan.paired,
                (ties_before + number) * openings,
                has_judge,
            )

    def _as_awarded(self, result: MatchResult) -> MatchResult:
        winner = self.awards.get(result.match_id)
        if winner is None:
            return result
        awarded = wire.WINS[winner == result.seats[1].bot] if winner else game_pb2.RESULT_DRAW
        if awarded == result.result:
            return result
        self._overruled.add(result.match_id)
        first, second = (seat._replace(score=0) for seat in result.seats)  # those were not earned
        return result._replace(result=awarded, seats=(first, second))


def _block(first: int, number: int, size: int) -> range:
    """One of the equal blocks of slots that begin at `first`."""
    return range(first + number * size, first + (number + 1) * size)
