"""A tournament's plan, checked."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from barpoint.v1 import tournament_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.match.clock import DEFAULT_CLOCK, Clock, read_clock, read_duration
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.variant import Variant
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.stats.sprt import Hypotheses, read_hypotheses, read_metric
from barpoint_referee.tournament.book import Book
from barpoint_referee.tournament.sandbox_limits import SandboxLimits, read_limits
from barpoint_referee.tournament.schedule import Format

REMOTE = "remote"
NEVER = "never"
MOST_BOTS = 256
MOST_MATCHES = 2_000_000  # in one tie, so that every slot of a round fits in 32 bits
_SHORT_OPENING = 4
DEFAULT_NO_SHOW = "10m"

T = TypeVar("T")


class PlanError(InputError):
    """A fault in one key of a plan."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


@dataclass(frozen=True)
class Plan:
    """What a tournament is to be: its bots, its format and the terms of its matches."""

    message: tournament_pb2.TournamentPlan  # as it was given
    name: str  # empty for a run that is not stored as a tournament
    terms: Terms
    format: Format
    bots: tuple[str, ...]  # in order of seeding
    remote: frozenset[str]
    matches: int  # in each tie
    rounds: int
    paired: bool
    no_show_ms: int | None
    sprt: Hypotheses | None
    sandbox: SandboxLimits | None
    forfeits: bool  # a started bot that fails loses its matches, and does not stop the run
    metric: str
    book: Book | None
    clocks: Mapping[str, Clock]  # of the bots that have their own

    @property
    def samples(self) -> int:
        """How many pairs a tie has, or matches if they are not paired."""
        return self.matches // (1 + self.paired)

    @property
    def different_starts(self) -> float:
        """After so many samples, a book that is all that varies the games has to repeat them."""
        if self.terms.variant.has_dice or self.terms.random_opening or not self.book:
            return math.inf
        return len(set(self.book.texts))

    @property
    def started(self) -> set[str]:
        """The bots that Barpoint runs itself."""
        return set(self.bots) - self.remote

    @property
    def judge(self) -> tournament_pb2.Entrant | None:
        """Of the luck, if that is to be taken out."""
        return self.message.judge if self.message.HasField("judge") else None

    @property
    def digests(self) -> dict[str, str]:
        """Of the started bots that have files."""
        return {bot.name: bot.digest for bot in self.message.bots if bot.digest}

    @property
    def scheduled(self) -> int:
        """How many matches there will be, unless a bot withdraws or a knockout tie is drawn."""
        count = len(self.bots)
        ties = {
            Format.ROUND_ROBIN: count * (count - 1) // 2,
            Format.SWISS: count // 2 * self.rounds,
        }
        return ties.get(self.format, count - 1) * self.matches

    def with_clocks_of(self, bots: Sequence[str], terms: Terms) -> Terms:
        """The terms of a match between these bots, by seat, either of which may have its own."""
        if not self.clocks:
            return terms
        first, second = clocks = tuple(self.clocks.get(bot, terms.clock) for bot in bots)
        return (
            replace(terms, clock=first) if first == second else replace(terms, seat_clocks=clocks)
        )

    def with_entrant(self, entrant: tournament_pb2.Entrant) -> "Plan":
        """With one more bot, seeded last. Its ties make a new round, except in a Swiss."""
        message = copy.copy(self.message)
        message.bots.append(entrant)
        return replace(
            self,
            message=message,
            bots=(*self.bots, entrant.name),
            remote=_remote(message),
            rounds=self.rounds + (self.format is not Format.SWISS),
            clocks=_clocks(message),
        )


def read_plan(message: tournament_pb2.TournamentPlan) -> Plan:
    """Raises PlanError."""
    if message.name:
        under("name", limits.check_name, message.name, "a tournament")
    terms, bots = _terms(message), under("bots", _bots, message)
    chosen = under("format", _format, message.format)
    metric = under("metric", read_metric, message.metric)
    sprt = under("sprt", read_hypotheses, message.sprt, metric) if message.sprt else None
    paired = message.paired or sprt is not None
    matches = message.matches or (MOST_MATCHES if sprt else 2 if paired else 1)
    under("matches", limits.check_range, matches, "the number of matches", 1, MOST_MATCHES)
    under("concurrency", limits.check_range, message.concurrency, "concurrency", 0, limits.CAPACITY)
    if paired and matches % 2:
        raise PlanError(
            "matches", f"paired matches come in twos: make it {matches + 1}, not {matches}"
        )
    if message.same_dice and chosen is not Format.GAUNTLET:
        raise PlanError("same_dice", f"same_dice is for a gauntlet, and not a {chosen.value}")
    if message.shuffle_openings and not message.openings:
        raise PlanError("shuffle_openings", "there are no openings to shuffle: give a book too")
    if sprt and (len(bots) > 2 or chosen.goes_by_results):
        raise PlanError("sprt", "an SPRT compares two bots, in a round-robin or a gauntlet")
    if message.metric and len(bots) > 2:
        raise PlanError(
            "metric",
            "a metric is what the verdict between two bots goes by: with more, leave it out, "
            "and see each one's points a game in the standings",
        )
    if message.HasField("judge"):
        under("judge", limits.check_name, message.judge.name, "the judge")
    remote = _remote(message)
    if terms.variant.has_dice and not message.trusted:
        _check_dice_are_hidden(message, all_sandboxed=message.sandbox and not remote)
    return Plan(
        message,
        message.name,
        terms,
        chosen,
        bots,
        remote,
        matches,
        under("rounds", _rounds, chosen, len(bots), message.rounds),
        paired,
        under("no_show", read_no_show, message.no_show or DEFAULT_NO_SHOW),
        sprt,
        _sandbox(message),
        under("on_failure", _forfeits, message),
        metric,
        under("openings", Book, terms.variant, message.openings) if message.openings else None,
        under("clock_for", _clocks, message),
    )


def check_new(plan: Plan) -> None:
    """Not for a stored one, which may have names that are alike, and whose book has been read."""
    if plan.book:
        plan.book.check()
    spellings: dict[str, str] = {}
    for name in plan.bots:
        if (first := spellings.setdefault(limits.folded(name), name)) != name:
            raise InputError(f"the names {quoted(first)} and {quoted(name)} are too alike")


def usual_opening(variant: Variant, *, paired: bool) -> int:
    """Without dice, paired matches need random openings, or every pair would be the same."""
    return _SHORT_OPENING if paired and not variant.has_dice else 0


def read_no_show(text: str) -> int | None:
    """How many milliseconds an absent bot is waited for; None for ever."""
    return None if text.strip().lower() == NEVER else read_duration(text)


def _terms(message: tournament_pb2.TournamentPlan) -> Terms:
    under("variant", make_variant, message.variant)
    variant = under("rules", make_variant, message.variant, message.rules)
    clock = under("clock", read_clock, message.clock) if message.clock else DEFAULT_CLOCK
    illegal_limit = message.illegal_limit or limits.DEFAULT_ILLEGAL_LIMIT
    under("points", Terms, variant, message.points)
    under("illegal_limit", Terms, variant, 0, clock, illegal_limit)
    so_far = variant, message.points, clock, illegal_limit, message.random_opening
    terms = under("random_opening", Terms, *so_far)
    if not message.HasField("max_decisions"):
        return terms
    return under("max_decisions", Terms, *so_far, message.max_decisions)


def _bots(message: tournament_pb2.TournamentPlan) -> tuple[str, ...]:
    limits.check_range(len(message.bots), "the number of bots", 2, MOST_BOTS)
    names = tuple(limits.check_name(bot.name) for bot in message.bots)
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"two bots are named {quoted(name)}")
    for bot in message.bots:
        limits.check_label(bot.digest, "a digest")
    return names


def _remote(message: tournament_pb2.TournamentPlan) -> frozenset[str]:
    return frozenset(bot.name for bot in message.bots if bot.spec in ("", REMOTE))


def _clocks(message: tournament_pb2.TournamentPlan) -> dict[str, Clock]:
    return {bot.name: read_clock(bot.clock) for bot in message.bots if bot.clock}


def _check_dice_are_hidden(message: tournament_pb2.TournamentPlan, *, all_sandboxed: bool) -> None:
    """Two matches with the same dice never share a sandbox, but a seed can be guessed in one."""
    risks = {
        "paired": message.paired and not all_sandboxed,
        "sprt": message.sprt and not all_sandboxed,
        "same_dice": message.same_dice and not all_sandboxed,
        "seed": message.HasField("seed"),
    }
    for key in filter(risks.get, risks):
        raise PlanError(key, f"{key} lets a bot work out dice to come, so it needs trusted = true")


def _sandbox(message: tournament_pb2.TournamentPlan) -> SandboxLimits | None:
    if not message.sandbox:
        if message.limits.ListFields():
            raise PlanError("limits", "limits hold only in a sandbox: add sandbox = true")
        return None
    return under("limits", read_limits, message.limits)


def _forfeits(message: tournament_pb2.TournamentPlan) -> bool:
    word = message.on_failure.strip().lower()
    if word not in ("", "stop", "forfeit"):
        raise unknown("on_failure", message.on_failure, ("stop", "forfeit"))
    return word == "forfeit" if word else message.sandbox


def _format(text: str) -> Format:
    word = "-".join(text.lower().replace("_", " ").split()) or Format.ROUND_ROBIN.value
    if word not in (names := [each.value for each in Format]):
        raise unknown("format", text, names)
    return Format(word)


def rounds_until_all_meet(bots: int) -> int:
    return bots - 1 + bots % 2


def _rounds(chosen: Format, bots: int, given: int) -> int:
    all_meet = rounds_until_all_meet(bots)
    if chosen is Format.SWISS and given:
        return limits.check_range(given, f"the number of rounds for {bots} bots", 1, all_meet)
    if given:
        raise InputError(f"only a Swiss tournament takes a number of rounds, not a {chosen.value}")
    to_one_winner = (bots - 1).bit_length()
    return {Format.ROUND_ROBIN: all_meet, Format.GAUNTLET: bots - 1}.get(chosen, to_one_winner)


def under(key: str, read: Callable[..., T], *arguments: object) -> T:
    """The result of `read`. A fault is reported under this key of the plan."""
    try:
        return read(*arguments)
    except InputError as error:
        raise PlanError(key, str(error)) from None
