"""A contest as it stands: who is in it, with which version, and until when."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from google.protobuf.timestamp_pb2 import Timestamp

from barpoint.v1 import contest_pb2
from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee import limits
from barpoint_referee.contest.plan import UPLOADED, ContestPlan
from barpoint_referee.errors import InputError, NotNowError, quoted
from barpoint_referee.tournament.plan import REMOTE


class Version(NamedTuple):
    """One program of a team, or of a baseline. It has one rating for good."""

    id: int  # among all versions
    bot: str
    number: int  # among that bot's
    digest: str
    message: str  # a team's note, the version in its hello, or a baseline's spec
    at_ms: int
    works: bool | None  # None while it waits for its trial
    outcome: str  # of that, in words


class Closing(NamedTuple):
    """What was settled when the final began. Its fields are keys of stored JSON."""

    ranking: Sequence[str]  # the teams that had a version, best on the ladder first
    final: str  # its tournament; empty if there were not two teams
    marks: Sequence[str]  # theirs: gauntlets, each run by a baseline

    @property
    def tournaments(self) -> list[str]:
        return [*filter(None, [self.final]), *self.marks]


class ContestState:
    """All that is stored of a contest but its matches, with the host's rulings applied."""

    def __init__(
        self,
        plan: ContestPlan,
        teams: Sequence[str],
        versions: Sequence[Version],
        rulings: Sequence[contest_pb2.ContestRuling],
        closing: Closing | None,
        revision: int,
    ) -> None:
        """The `versions` are in the order in which each was last put forward."""
        self.plan = plan
        self.teams = teams
        self.versions = versions
        self.rulings = rulings
        self.closing = closing
        self.revision = revision
        self.deadline_ms = plan.deadline_ms  # everyone's
        self.extensions: dict[str, int] = {}  # some teams' own
        self.closed_by_host = False
        self.withdrawn: set[str] = set()
        self.voided: set[str] = set()  # the withdrawn teams whose results do not count
        self.discarded: set[str] = set()  # matches
        for ruling in rulings:
            self._apply(ruling)

    # Teams and versions

    @cached_property
    def active(self) -> Mapping[str, Version]:
        """Each bot's latest choice that works. So a version that fails replaces none."""
        return {version.bot: version for version in self.versions if version.works}

    @cached_property
    def entered(self) -> list[str]:
        """The teams that have an active version, and are not withdrawn."""
        return [team for team in self.teams if team in self.active and team not in self.withdrawn]

    @cached_property
    def players(self) -> Mapping[str, Version]:
        """Who is on the ladder, the baselines first."""
        return {bot: self.active[bot] for bot in (*self.plan.baselines, *self.entered)}

    @cached_property
    def waiting(self) -> list[Version]:
        """For their trials."""
        return [v for v in self.versions if v.works is None and v.bot not in self.withdrawn]

    @cached_property
    def numbered(self) -> Mapping[tuple[str, int], Version]:
        """By bot and number."""
        return {(version.bot, version.number): version for version in self.versions}

    @property
    def has_begun(self) -> bool:
        """Whether a team has a version that works. Until then nothing is played."""
        return not self.active.keys().isdisjoint(self.teams)

    def counts(self, match_id: str, *bots: str) -> bool:
        """Whether the rulings leave a match of the ladder in the ratings."""
        return match_id not in self.discarded and self.voided.isdisjoint(bots)

    def versions_of(self, bot: str) -> list[Version]:
        """Oldest first."""
        return sorted(version for version in self.versions if version.bot == bot)

    def entrant(self, version: Version) -> Entrant:
        """As a plan lists it."""
        if version.bot in self.plan.baselines:
            return Entrant(name=version.bot, spec=version.message, digest=version.digest)
        spec = UPLOADED if self.plan.sandbox else REMOTE
        return Entrant(name=version.bot, spec=spec, digest=version.digest)

    def find_team(self, name: str, others: Iterable[str] = ()) -> str:
        """The one that people would mean by this name. Raises InputError."""
        if found := limits.find_name(name, [*self.teams, *others]):
            return found
        raise InputError(f"there is no team {quoted(name)} in {quoted(self.plan.name)}")

    # Deadlines

    def deadline_of(self, team: str) -> int | None:
        if self.deadline_ms is None:
            return None
        return max(self.deadline_ms, self.extensions.get(team, 0))

    @property
    def last_deadline_ms(self) -> int | None:
        teams = ("", *self.extensions.keys() - self.withdrawn)
        return max(filter(None, map(self.deadline_of, teams)), default=None)

    def is_open(self, at_ms: int) -> bool:
        """For any team at all."""
        return not self.closing and at_ms <= (self.last_deadline_ms or at_ms)

    def check_open(self, team: str, at_ms: int, *, by_host: bool = False) -> None:
        """Raise NotNowError unless the team's bot may change."""
        if team in self.withdrawn:
            raise NotNowError(f"the host has withdrawn {quoted(team)} from the contest")
        deadline = self.deadline_of(team)
        if not by_host and deadline is not None and at_ms > deadline:
            raise NotNowError(f"the deadline has passed: it was at {utc_text(deadline)}")
        if self.closing:
            cure = ": reopen the contest with `barpoint contest extend --reopen`" * by_host
            raise NotNowError(f"the final has begun{cure}")

    def awaits_the_host(self, at_ms: int) -> bool:
        """With nothing handed in on time, the host may be about to import the hand-ins."""
        if self.closing or self.closed_by_host or self.is_open(at_ms):
            return False
        teams = set(self.teams)
        hopes = (v for v in self.versions if v.works is not False and v.bot in teams)
        return not any(v.at_ms <= (self.deadline_of(v.bot) or 0) for v in hopes)

    def final_is_due(self, at_ms: int) -> bool:
        """Every deadline has passed, and no trial is left that could change an active version."""
        if self.closing or self.is_open(at_ms) or self.awaits_the_host(at_ms):
            return False
        last_hopes = {v.bot: v for v in self.versions if v.works is not False}
        return all(v.works or v.bot in self.withdrawn for v in last_hopes.values())

    def _apply(self, ruling: contest_pb2.ContestRuling) -> None:
        match ruling.WhichOneof("kind"):
            case "close":
                at_ms = ruling.at.ToMilliseconds()
                self.deadline_ms = min(self.deadline_ms or at_ms, at_ms)
                self.extensions, self.closed_by_host = {}, True
            case "extend" if ruling.extend.team:
                self.extensions[ruling.extend.team] = ruling.extend.until.ToMilliseconds()
            case "extend":
                self.deadline_ms = ruling.extend.until.ToMilliseconds() or None
                self.closed_by_host = False
            case "withdraw":
                team = ruling.withdraw.bot
                self.withdrawn.add(team)
                (self.voided.add if ruling.withdraw.void_results else self.voided.discard)(team)
            case "readmit":
                self.withdrawn.discard(ruling.readmit.team)
                self.voided.discard(ruling.readmit.team)
            case "discard":
                self.discarded.update(ruling.discard.match_ids)


def timestamp(at_ms: int) -> Timestamp:
    time = Timestamp()
    time.FromMilliseconds(at_ms)
    return time


def utc_text(at_ms: int) -> str:
    """As in 2027-02-01 17:00:00 UTC."""
    return timestamp(at_ms).ToJsonString()[:19].replace("T", " ") + " UTC"
