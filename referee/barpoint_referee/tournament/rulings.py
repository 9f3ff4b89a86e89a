"""The host's rulings: how each kind is checked, what it changes, and how it is put in words.

A new kind is a field of `Ruling` in tournament.proto, a class here, and a line in `_KINDS`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Generic, TypeVar

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.plan import Plan, read_no_show
from barpoint_referee.tournament.schedule import Format, Round

Fields = TypeVar("Fields")

_PLAYED_OUT = (game_pb2.ENDING_NORMAL, game_pb2.ENDING_RESIGNED, game_pb2.ENDING_MAX_DECISIONS)


class AmendedPlan:
    """A plan and the rounds paired so far, with what the host's rulings have changed."""

    def __init__(
        self, plan: Plan, rounds: Sequence[Round], rulings: Sequence[tournament_pb2.Ruling]
    ) -> None:
        """`plan` is as it was first stored."""
        self.first_plan = plan
        self.plan = plan  # with its late entrants, and as far as it has been extended
        self.tie_sizes = [plan.matches]  # at first, and after each extension
        self.late: dict[str, int] = {}  # the late entrants, each with its first round
        self.rounds = rounds
        self.rulings = rulings
        self.terms = plan.terms  # of the matches to come
        self.no_show_ms = plan.no_show_ms
        self.paused = False
        self.withdrawn: set[str] = set()
        self.voided: set[str] = set()  # the withdrawn bots whose results do not count
        self.set_aside: set[str] = set()  # the matches that are to be played again
        self.awards: dict[str, str] = {}  # each match's winner, or "" for a draw
        self.digests = plan.digests  # of the code that each started bot now has
        self.replaced: set[str] = set()  # the bots that have had other code
        self.replaceable: set[str] = set()
        self.failed: dict[str, str] = {}  # the started bots that cannot play, each with the reason
        for ruling in rulings:
            _kind_of(ruling).apply(self)

    def failure_among(self, bots: Iterable[str]) -> str:
        """Why any of these bots cannot play; empty if all can."""
        return "; ".join(self.failed[bot] for bot in bots if bot in self.failed)


def forfeit_ruling(bot: str, reason: str) -> tournament_pb2.Ruling:
    forfeit = tournament_pb2.ForfeitRuling(bot=bot)
    return tournament_pb2.Ruling(forfeit=forfeit, reason=limits.clip(reason, limits.COMMENT_BYTES))


def check_ruling(
    ruling: tournament_pb2.Ruling, amended: AmendedPlan, results: Sequence[MatchResult]
) -> None:
    """Raise InputError unless the ruling makes sense now. Ids and names are made exact."""
    limits.check_reason(ruling.reason)
    _kind_of(ruling).check(amended, results)


def describe_ruling(ruling: tournament_pb2.Ruling) -> str:
    """A few words, as the standings show them."""
    return _kind_of(ruling).describe()


def names_a_match(ruling: tournament_pb2.Ruling) -> bool:
    """Whether `check_ruling` needs the results, which can be slow to read."""
    return _kind_of(ruling).names_a_match


def matches_named(ruling: tournament_pb2.Ruling) -> list[str]:
    """The ids of the matches that a stored ruling is about."""
    return [*ruling.rematch.match_ids, *filter(None, [ruling.award.match_id])]


def outdate_subtotals(rulings: Iterable[tournament_pb2.Ruling]) -> bool:
    """Whether results that were summed before these rulings must be summed again."""
    return any(_kind_of(ruling).outdates_subtotals for ruling in rulings)


class _Kind(ABC, Generic[Fields]):
    """One ruling, with the fields of its own kind."""

    outdates_subtotals: ClassVar[bool] = True  # it changes how a finished match counts
    names_a_match: ClassVar[bool] = False  # so `check` is given the results

    def __init__(self, fields: Fields, reason: str = "") -> None:
        self.fields = fields
        self.reason = reason

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        """Raise InputError if it may not be stored, and else make its fields exact."""

    @abstractmethod
    def apply(self, amended: AmendedPlan) -> None:
        """Make its change. It was checked when it was stored."""

    @abstractmethod
    def describe(self) -> str:
        """It in a few words."""


class _Pause(_Kind[tournament_pb2.PauseRuling]):
    outdates_subtotals = False

    def apply(self, amended: AmendedPlan) -> None:
        amended.paused = True

    def describe(self) -> str:
        return "paused"


class _Resume(_Kind[tournament_pb2.ResumeRuling]):
    outdates_subtotals = False

    def apply(self, amended: AmendedPlan) -> None:
        amended.paused = False

    def describe(self) -> str:
        return "resumed"


class _Set(_Kind[tournament_pb2.SetRuling]):
    outdates_subtotals = False

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        if not (self.fields.clock or self.fields.no_show):
            raise InputError("nothing to set: give --clock or --no-show")
        if self.fields.clock:
            self.fields.clock = str(read_clock(self.fields.clock))
        if self.fields.no_show:
            read_no_show(self.fields.no_show)

    def apply(self, amended: AmendedPlan) -> None:
        if self.fields.clock:
            amended.terms = replace(amended.terms, clock=read_clock(self.fields.clock))
        if self.fields.no_show:
            amended.no_show_ms = read_no_show(self.fields.no_show)

    def describe(self) -> str:
        terms = (("clock", self.fields.clock), ("no_show", self.fields.no_show))
        return " and ".join(f"{key} set to {value}" for key, value in terms if value)


class _Withdraw(_Kind[tournament_pb2.WithdrawRuling]):
    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        self.fields.bot = _find_bot(self.fields.bot, amended.plan)

    def apply(self, amended: AmendedPlan) -> None:
        amended.withdrawn.add(self.fields.bot)
        if self.fields.void_results:
            amended.voided.add(self.fields.bot)
        else:
            amended.voided.discard(self.fields.bot)

    def describe(self) -> str:
        fate = "are void" if self.fields.void_results else "stand"
        return f"{self.fields.bot} withdrawn; its results {fate}"


class _Rematch(_Kind[tournament_pb2.RematchRuling]):
    names_a_match = True

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        if bool(self.fields.match_ids) == bool(self.fields.bot):
            raise InputError("name a match to play again, or else a bot")
        found = [_find_match(given, amended, results) for given in self.fields.match_ids]
        for result in found:
            if gone := amended.withdrawn.intersection(seat.bot for seat in result.seats):
                raise InputError(f"{quoted(min(gone))} is withdrawn, so it cannot play again")
            if amended.plan.judge and result.ending in _PLAYED_OUT:
                raise InputError(
                    f"match {result.match_id} was played out, and to drop it for its result would "
                    "bias the figures without luck: award it, or replay all of a bot's matches"
                )
        found = found or self._matches_of_bot(amended, results)
        self.fields.match_ids[:] = dict.fromkeys(result.match_id for result in found)

    def _matches_of_bot(
        self, amended: AmendedPlan, results: Sequence[MatchResult]
    ) -> list[MatchResult]:
        bot = self.fields.bot = _find_bot(self.fields.bot, amended.plan)
        found = []
        for result in results:
            bots = {seat.bot for seat in result.seats}
            stands = result.match_id not in amended.set_aside and not bots & amended.withdrawn
            if bot in bots and stands and not _is_closed(result, amended):
                found.append(result)
        if not found:
            raise InputError(f"{quoted(bot)} has no match that can be played again")
        return found

    def apply(self, amended: AmendedPlan) -> None:
        amended.set_aside.update(self.fields.match_ids)

    def describe(self) -> str:
        if bot := self.fields.bot:
            return f"rematch of {bot}'s matches ({len(self.fields.match_ids)})"
        return f"rematch of {', '.join(self.fields.match_ids)}"


class _Award(_Kind[tournament_pb2.AwardRuling]):
    names_a_match = True

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        result = _find_match(self.fields.match_id, amended, results)
        self.fields.match_id = result.match_id
        first, second = (seat.bot for seat in result.seats)
        if self.fields.winner:
            if not (winner := limits.find_name(self.fields.winner, (first, second))):
                raise InputError(f"that match was between {quoted(first)} and {quoted(second)}")
            self.fields.winner = winner

    def apply(self, amended: AmendedPlan) -> None:
        amended.awards[self.fields.match_id] = self.fields.winner

    def describe(self) -> str:
        outcome = f"awarded to {self.fields.winner}" if self.fields.winner else "ruled a draw"
        return f"match {self.fields.match_id} {outcome}"


class _Replace(_Kind[tournament_pb2.ReplaceRuling]):
    """The host's has no digest, and allows other code. The referee's then says which it was."""

    outdates_subtotals = False

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        bot = self.fields.bot = _find_bot(self.fields.bot, amended.plan)
        if bot in amended.plan.remote:
            raise InputError(f"{quoted(bot)} is a remote bot, whose code Barpoint never sees")
        if self.fields.digest:
            raise InputError("leave the digest out: it is taken when the tournament is carried on")

    def apply(self, amended: AmendedPlan) -> None:
        bot = self.fields.bot
        amended.failed.pop(bot, None)
        if self.fields.digest:
            amended.digests[bot] = self.fields.digest
            amended.replaced.add(bot)
            amended.replaceable.discard(bot)
        else:
            amended.replaceable.add(bot)

    def describe(self) -> str:
        bot, digest = self.fields.bot, self.fields.digest
        return f"{bot} has other code, {digest[:12]}" if digest else f"{bot} may change its code"


class _Forfeit(_Kind[tournament_pb2.ForfeitRuling]):
    """The scheduler logs each of the bot's matches to come as a no-show."""

    outdates_subtotals = False

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        bot = self.fields.bot = _find_bot(self.fields.bot, amended.plan)
        if bot in amended.plan.remote:
            raise InputError(f"{quoted(bot)} is a remote bot, which Barpoint never starts")

    def apply(self, amended: AmendedPlan) -> None:
        amended.failed[self.fields.bot] = self.reason or f"{self.fields.bot} cannot play"

    def describe(self) -> str:
        return f"{self.fields.bot} forfeits its matches"


class _FromThePlan(_Kind[Fields]):
    """Only the referee stores one, once `changes.py` has checked the plan that asks for it."""

    outdates_subtotals = False

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        raise InputError("make that change in the tournament's plan, and run it again")


class _Extend(_FromThePlan[tournament_pb2.MoreMatchesRuling]):
    def apply(self, amended: AmendedPlan) -> None:
        amended.plan = replace(amended.plan, matches=self.fields.matches)
        amended.tie_sizes.append(self.fields.matches)

    def describe(self) -> str:
        before, now = self.fields.matches_before, self.fields.matches
        return f"extended from {before:,} to {now:,} matches a tie"


class _Enter(_FromThePlan[tournament_pb2.EnterRuling]):
    def apply(self, amended: AmendedPlan) -> None:
        bot = self.fields.bot
        amended.plan = amended.plan.with_entrant(bot)
        amended.late[bot.name] = self.fields.round
        if bot.digest:
            amended.digests[bot.name] = bot.digest

    def describe(self) -> str:
        return f"{self.fields.bot.name} entered late, in round {self.fields.round}"


class _Unknown(_Kind[None]):
    """A later release's."""

    def check(self, amended: AmendedPlan, results: Sequence[MatchResult]) -> None:
        raise InputError("the ruling is of no kind that this referee knows")

    def apply(self, amended: AmendedPlan) -> None:
        pass

    def describe(self) -> str:
        return "a ruling that this version of Barpoint does not know"


_KINDS: Mapping[str, type[_Kind[Any]]] = {  # by the name of the field in Ruling
    "pause": _Pause,
    "resume": _Resume,
    "set": _Set,
    "withdraw": _Withdraw,
    "rematch": _Rematch,
    "award": _Award,
    "replace": _Replace,
    "forfeit": _Forfeit,
    "extend": _Extend,
    "enter": _Enter,
}


def _kind_of(ruling: tournament_pb2.Ruling) -> _Kind[Any]:
    name = ruling.WhichOneof("kind")
    return _KINDS[name](getattr(ruling, name), ruling.reason) if name else _Unknown(None)


def _find_bot(name: str, plan: Plan) -> str:
    if found := limits.find_name(name, plan.bots):
        return found
    raise InputError(f"{quoted(name)} is not in this tournament")


def _is_closed(result: MatchResult, amended: AmendedPlan) -> bool:
    return amended.plan.format is Format.KNOCKOUT and result.round < len(amended.rounds)


def _find_match(given: str, amended: AmendedPlan, results: Sequence[MatchResult]) -> MatchResult:
    """The match whose id starts so, if it is still open to a ruling."""
    start = given.strip().lower()
    found = [result for result in results if start and result.match_id.startswith(start)]
    if not found:
        raise InputError(f"{quoted(given)} is not a finished match of this tournament")
    if len(found) > 1:
        raise InputError(f"{quoted(given)} begins several ids: give more of it")
    result = found[0]
    if result.match_id in amended.set_aside:
        raise InputError(f"match {result.match_id} has already been set aside for a rematch")
    if void := amended.voided.intersection(seat.bot for seat in result.seats):
        raise InputError(f"the results of {quoted(min(void))} are void, this match among them")
    if _is_closed(result, amended):
        raise InputError(
            f"round {result.round + 1} is already paired, so round {result.round} stands: "
            "pause a knockout to keep a round open"
        )
    return result
