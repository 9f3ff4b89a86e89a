"""What counts and what is still to be played, given the results and the host's rulings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_referee import wire
from barpoint_referee.clock import read_clock
from barpoint_referee.results import MatchResult
from barpoint_referee.tournament.plan import Plan, read_no_show
from barpoint_referee.tournament.samples import score_of
from barpoint_referee.tournament.schedule import Fixture, Format, Round, Tie
from barpoint_referee.tournament.sprt import Sprt

DECIDERS = 6  # the most extra matches that a drawn knockout tie gets, two at a time


@dataclass
class TieAccount:
    """One tie, with the matches that count in it, by slot."""

    round: int
    bots: Tie
    slots: range
    decider_slots: range
    results: dict[int, MatchResult] = field(default_factory=dict)

    def score(self, bot: str) -> float:
        return sum(score_of(result, bot) for result in self.results.values())

    def points(self, bot: str) -> int:
        seats = (seat for result in self.results.values() for seat in result.seats)
        return sum(seat.score for seat in seats if seat.bot == bot)

    def opponent(self, bot: str) -> str:
        return self.bots.second if bot == self.bots.first else self.bots.first


class Ledger:
    def __init__(
        self,
        plan: Plan,
        rounds: Sequence[Round],
        results: Iterable[MatchResult],
        rulings: Sequence[tournament_pb2.Ruling] = (),
    ) -> None:
        self.plan = plan
        self.rounds = rounds
        self.rulings = rulings
        self.terms = plan.terms  # of the matches to come
        self.no_show_ms = plan.no_show_ms
        self.paused = False
        self.withdrawn: set[str] = set()
        self.voided: set[str] = set()
        self.set_aside: set[str] = set()
        self.awards: dict[str, str] = {}
        self.overruled: set[str] = set()  # the matches whose result an award changes
        for ruling in rulings:
            self._apply(ruling)
        self.ties = [tie for each in rounds for tie in self._accounts(each)]
        by_bots = {(tie.round, frozenset(tie.bots)): tie for tie in self.ties}
        for result in results:
            bots = frozenset((result.seats[0].bot, result.seats[1].bot))
            if result.match_id not in self.set_aside and not bots & self.voided:
                by_bots[result.round, bots].results.setdefault(result.slot, self._ruled(result))
        for tie in self.ties:
            self._drop_needless_deciders(tie)

    @cached_property
    def counted(self) -> list[MatchResult]:
        """The finished matches that stand, void ones included, in the order of the schedule."""
        return [tie.results[slot] for tie in self.ties for slot in sorted(tie.results)]

    @cached_property
    def sprt(self) -> Sprt | None:
        if self.plan.sprt is None:
            return None
        test = Sprt(self.plan.sprt, self.plan.bots[0])
        for result in self.counted:
            test.add(result)
        return test

    @property
    def all_played(self) -> bool:
        """Whether the rounds so far have no match left to play."""
        return not any(self.unplayed(tie) for tie in self.ties)

    @property
    def finished(self) -> bool:
        few_left = len(self.plan.bots) - len(self.withdrawn) < 2
        return self.all_played and (few_left or len(self.rounds) == self.plan.rounds)

    def unplayed(self, tie: TieAccount) -> int:
        """How many matches a tie still needs, as far as is known."""
        if self.withdrawn & set(tie.bots) or (self.sprt and self.sprt.verdict):
            return 0
        deciders = sum(slot not in tie.results for slot in self._deciders(tie))
        return _missing(tie) + deciders

    def due(self, tie: TieAccount) -> Iterator[Fixture]:
        """Those matches, made one at a time since there may be millions."""
        if not self.unplayed(tie):
            return
        for slots in (tie.slots, self._deciders(tie)):
            for slot in slots:
                if slot not in tie.results:
                    first, second = tie.bots
                    seats = (second, first) if (slot - slots.start) % 2 else (first, second)
                    yield Fixture(tie.round, slot, (slot + 1) // 2 * self.plan.paired, seats)

    def walkovers(self, tie: TieAccount, bot: str) -> int:
        """The matches that a bot wins unplayed, because its opponent was withdrawn."""
        opponent = tie.opponent(bot)
        if bot in self.withdrawn or opponent not in self.withdrawn:
            return 0
        if opponent in self.voided or self.plan.sprt:  # an SPRT has no set number of matches
            return 0
        return _missing(tie) + sum(map(_was_aborted, tie.results.values()))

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

    def _deciders(self, tie: TieAccount) -> range:
        """The extra slots that a knockout tie has needed so far."""
        slots = tie.decider_slots
        if self.plan.format is not Format.KNOCKOUT or _missing(tie):
            return slots[:0]
        first, second = tie.bots
        for length in range(0, DECIDERS, 2):
            played = [tie.results.get(slot) for slot in (*tie.slots, *slots[:length])]
            lead = sum(score_of(r, first) - score_of(r, second) for r in played if r)
            if lead or None in played:
                return slots[:length]
        return slots

    def _drop_needless_deciders(self, tie: TieAccount) -> None:
        """After a ruling, a tie may no longer have been level when its deciders were played."""
        for slot in tie.decider_slots[len(self._deciders(tie)) :]:
            tie.results.pop(slot, None)

    def _accounts(self, paired: Round) -> Iterator[TieAccount]:
        matches = self.plan.matches
        after_all = len(paired.ties) * matches + 1
        for number, tie in enumerate(paired.ties):
            first, first_decider = number * matches + 1, after_all + number * DECIDERS
            deciders = range(first_decider, first_decider + DECIDERS)
            yield TieAccount(paired.number, tie, range(first, first + matches), deciders)

    def _ruled(self, result: MatchResult) -> MatchResult:
        winner = self.awards.get(result.match_id)
        if winner is None:
            return result
        awarded = wire.WINS[winner == result.seats[1].bot] if winner else game_pb2.RESULT_DRAW
        if awarded == result.result:
            return result
        self.overruled.add(result.match_id)
        first, second = (seat._replace(score=0) for seat in result.seats)  # those were not earned
        return result._replace(result=awarded, seats=(first, second))

    def _apply(self, ruling: tournament_pb2.Ruling) -> None:
        match ruling.WhichOneof("kind"):
            case "pause" | "resume":
                self.paused = ruling.HasField("pause")
            case "set":
                if ruling.set.clock:
                    self.terms = replace(self.terms, clock=read_clock(ruling.set.clock))
                if ruling.set.no_show:
                    self.no_show_ms = read_no_show(ruling.set.no_show)
            case "withdraw":
                self.withdrawn.add(ruling.withdraw.bot)
                self.voided.discard(ruling.withdraw.bot)
                if ruling.withdraw.void_results:
                    self.voided.add(ruling.withdraw.bot)
            case "rematch":
                self.set_aside.update(ruling.rematch.match_ids)
            case "award":
                self.awards[ruling.award.match_id] = ruling.award.winner


def _missing(tie: TieAccount) -> int:
    return (
        len(tie.slots) - len(tie.results) + sum(slot in tie.results for slot in tie.decider_slots)
    )


def _was_aborted(result: MatchResult) -> bool:
    return result.result == game_pb2.RESULT_VOID and result.ending == game_pb2.ENDING_ABORTED
