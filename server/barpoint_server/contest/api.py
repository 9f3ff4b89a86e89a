"""ContestApi: all that teams and the host can ask of a contest, answered from its database."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from barpoint.v1 import contest_pb2
from barpoint.v1.contest_pb2 import BotOutput, LadderRating, Submission
from barpoint.v1.tournament_pb2 import Entrant, TournamentPlan
from barpoint_client.specs import is_built_in
from barpoint_referee.contest.final import crowding
from barpoint_referee.contest.plan import UPLOADED
from barpoint_referee.contest.state import ContestState, Version, timestamp
from barpoint_referee.errors import InputError, NotNowError, quoted
from barpoint_referee.limits import find_name
from barpoint_referee.match.results import crashed_seat, make_public
from barpoint_referee.stats.ladder_ratings import LadderRatings, Rating
from barpoint_referee.text import ladder_json, marks_json, standings_json, team_json
from barpoint_referee.text.json_form import to_line
from barpoint_referee.text.narration import counted, describe_end, printable
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.plan import REMOTE
from barpoint_referee.tournament.schedule import Round, Tie
from barpoint_referee.tournament.standings import remaining_matches
from barpoint_server.bots.decision_log import by_decision
from barpoint_server.contest.cache import ContestCache
from barpoint_server.contest.code import read_upload
from barpoint_server.store.challenges import Challenges
from barpoint_server.store.contest import ContestStore, now_ms
from barpoint_server.store.database import Database
from barpoint_server.store.ladder_results import rated_matches
from barpoint_server.store.prints import Prints
from barpoint_server.store.reader import FINISHED, LAST, MatchReader, NotFoundError, Selection
from barpoint_server.store.submissions import Submissions, find_version
from barpoint_server.store.tournaments import Tournaments

OPEN, FINAL, OVER = "open", "final", "finished"
_LATEST_PRINTS = 3
_AWAITS_THE_HOST = (
    "the deadline has passed with no working version handed in: "
    "import the hand-ins and run `barpoint contest close`, or extend the deadline"
)


class ContestApi:
    """Its methods block, raise InputError, and trust that the caller may act for the `team`."""

    def __init__(self, database: Database) -> None:
        self.cache = ContestCache(database)
        self.store = ContestStore(database)
        self.submissions = Submissions(database)
        self.challenges = Challenges(database)
        self.prints = Prints(database)
        self.database = database
        self._reader = MatchReader(database)
        self._tournaments = Tournaments(database)

    # For anyone

    def describe(self, team: str = "", *, for_host: bool = False) -> contest_pb2.GetContestResponse:
        state, status = self.cache.read()
        deadline = state.deadline_of(team)
        return contest_pb2.GetContestResponse(
            plan=_without_secrets(state.plan.message),
            status=self.status(state),
            team=team,
            deadline=timestamp(deadline) if deadline else None,
            machine=contest_pb2.Machine.FromString(status.machine),
            final=state.closing.final if state.closing else "",
            warnings=[*warnings_of(state), *status.faults] if for_host else [],
            rulings=state.rulings if for_host else [],
            teams_without_version=[t for t in state.teams if for_host and t not in state.active],
            open_challenges=self._open_challenges(team) if team or for_host else [],
            withdrawn=sorted(state.withdrawn),
        )

    def ladder(self) -> dict[str, Any]:
        ratings = self.cache.ratings()
        state = self.cache.state()
        return ladder_json.ladder(state, ratings, self.status(state))

    def team(self, name: str) -> dict[str, Any]:
        ratings, state = self.cache.ratings(), self.cache.state()
        if not (bot := find_name(name, [*state.teams, *state.plan.baselines])):
            raise NotFoundError(f"there is no team {quoted(name)} in {quoted(state.plan.name)}")
        matches = rated_matches(self.database, bot)
        return team_json.record(bot, state, ratings, matches, self._reader.end_times)

    def status(self, state: ContestState) -> str:
        if state.is_open(now_ms()):
            return OPEN
        return OVER if state.closing and not self.store.unfinished(state.closing) else FINAL

    # For a team

    def submit(
        self, team: str, path: Path, message: str, at_ms: int, *, by_host: bool
    ) -> Submission:
        upload = read_upload(path, message, at_ms)
        team, number = self.submissions.add(team, upload, by_host=by_host)
        state = self.cache.state()
        return _submission(find_version(state, team, number), state, None)

    def versions(self, team: str, number: int = 0) -> list[Submission]:
        """With no `team`, those of every team. One that is asked for alone has no rating."""
        state = self.cache.state()
        if number:  # which is asked again and again, and must not wait for a fit
            return [_submission(find_version(state, state.find_team(team), number), state, None)]
        teams, ratings = {state.find_team(team)} if team else set(state.teams), self.cache.ratings()
        return [_submission(v, state, ratings) for v in sorted(state.versions) if v.bot in teams]

    def activate(self, team: str, number: int, *, by_host: bool) -> None:
        self.submissions.activate(team, number, by_host=by_host)

    def logs(self, team: str, number: int = 0, match: str = "") -> list[BotOutput]:
        state = self.cache.state()
        if not state.plan.sandbox:
            raise InputError("in this contest a bot runs on its team's machine, and prints there")
        if match:
            return [self._match_output(team, self._own_match(team, match), number)]
        version = find_version(state, team, number or len(state.versions_of(team)) or 1)
        text = _text(self.submissions.output(version)) if version.works is not None else ""
        outcome = version.outcome or "it waits for its trial"
        trial = BotOutput(version=version.number, outcome=outcome, text=text)
        return [trial, *self._latest_outputs(version)]

    def challenge(self, team: str, number: int) -> contest_pb2.GetChallengeResponse:
        state, challenge = self.cache.state(), self.challenges.find(team, number)
        matches, first = self.challenges.matches(challenge), challenge.lineup(0)
        bots = [state.numbered[each] for each in zip(first.bots, first.versions, strict=True)]
        plan = state.plan.between(list(map(state.entrant, bots)), matches=challenge.matches)
        ledger = Ledger(plan, [Round(1, (Tie(*first.bots),))], filter(None, matches.values()))
        return contest_pb2.GetChallengeResponse(
            over=challenge.ended,
            error=challenge.error,
            match_ids=matches,
            json=to_line(standings_json.standings(ledger)),
        )

    # For the host

    def add_ruling(self, ruling: contest_pb2.ContestRuling) -> contest_pb2.ContestRuling:
        self.store.add_ruling(ruling)
        return ruling

    def archive(self, digest: str) -> bytes:
        return self.submissions.archive(digest)

    def marks(self) -> dict[str, Any]:
        """Never of some of the matches: their number is fixed, so that nobody picks a moment."""
        state = self.cache.state()
        if not (closing := state.closing):
            raise NotNowError(
                "there are no marks until the deadline has passed and the final ended"
            )
        ledgers = {name: self._tournaments.ledger(name) for name in closing.tournaments}
        if left := [each for each in ledgers.values() if not each.finished]:
            count = counted(sum(map(remaining_matches, left)), "match", "matches")
            raise NotNowError(f"there are no marks yet: `serve --contest` has {count} left to play")
        return marks_json.marks(state, ledgers.pop(closing.final, None), list(ledgers.values()))

    def _open_challenges(self, team: str) -> list[contest_pb2.OpenChallenge]:
        return [
            contest_pb2.OpenChallenge(
                number=each.number, team=each.bot_0, opponent=each.bot_1, matches=each.matches
            )
            for each in self.challenges.waiting()
            if team in ("", each.bot_0)
        ]

    def _own_match(self, team: str, given: str) -> str:
        if given.strip().lower() != LAST:
            return self._reader.find(given)
        played = Selection(bot=team, ending=FINISHED, official=True)  # a guest's has no prints
        for brief in self._reader.page(played, 1).matches:
            return brief.match_id
        raise NotFoundError(f"{quoted(team)} has played no match yet")

    def _match_output(self, team: str, match_id: str, number: int = 0) -> BotOutput:
        brief, state = self._reader.brief(match_id), self.cache.state()
        bots = list(brief.started.bots)
        if team not in bots:
            raise NotFoundError(f"{quoted(team)} did not play in match {match_id}")
        printed, active = self.prints.of_match(team, match_id), state.active.get(team)
        if versions := brief.started.contest.versions:
            version = versions[bots.index(team)]
        else:  # of the final or the marks
            version = printed.version if printed else active.number if active else 0
        if number and number != version:
            raise InputError(f"match {match_id} was played by version {version}, not {number}")
        if crashed_seat(brief.ended) != bots.index(team):
            make_public(brief.ended)
        outcome = describe_end(bots, brief.ended) if brief.HasField("ended") else "it goes on"
        parts = by_decision(printed.text if printed else b"", match_id)
        outcome = f"{printable(' v '.join(bots))}: {outcome}"
        return BotOutput(
            version=version,
            match_id=match_id,
            outcome=outcome,
            text=_text(b"".join(text for _, text in parts)),
            decisions=[
                contest_pb2.DecisionOutput(seq=seq, text=_text(text)) for seq, text in parts
            ],
        )

    def _latest_outputs(self, version: Version) -> Iterator[BotOutput]:
        for printed in self.prints.of_version(version.bot, version.number, _LATEST_PRINTS):
            if not printed.match_id:
                text, outcome = _text(printed.text), "it could not be started for a match"
                yield BotOutput(version=version.number, outcome=outcome, text=text)
            else:
                with contextlib.suppress(NotFoundError):  # its batch may not have been stored
                    yield self._match_output(version.bot, printed.match_id)


def warnings_of(state: ContestState) -> list[str]:
    """What the host should see to."""
    return list(filter(None, [crowding(state), _AWAITS_THE_HOST * state.awaits_the_host(now_ms())]))


def _submission(version: Version, state: ContestState, ratings: LadderRatings | None) -> Submission:
    status = {None: "waiting", False: "failed", True: "inactive"}[version.works]
    rating = ratings and ratings.of(version.id)
    return Submission(
        team=version.bot,
        version=version.number,
        digest=version.digest,
        message=version.message,
        at=timestamp(version.at_ms),
        status="active" if state.active.get(version.bot) == version else status,
        error="" if version.works else version.outcome,
        rating=_rating(rating) if rating else None,
    )


def _rating(rating: Rating) -> LadderRating:
    elo, low, high = (round(value, 1) for value in rating.elo)
    return LadderRating(elo=elo, elo_low=low, elo_high=high, matches=rating.matches)


def _without_secrets(plan: contest_pb2.ContestPlan) -> contest_pb2.ContestPlan:
    public = contest_pb2.ContestPlan()
    public.CopyFrom(plan)
    public.ClearField("code")
    make_plan_public(public.ladder)
    make_plan_public(public.final)
    return public


def make_plan_public(plan: TournamentPlan) -> None:
    """Cut out its seed, and the host's paths and command lines."""
    plan.ClearField("seed")
    if plan.limits.python:
        plan.limits.ClearField("python")
    for bot in [*plan.bots, plan.judge]:
        make_entrant_public(bot)


def make_entrant_public(bot: Entrant) -> None:
    if bot.spec not in ("", REMOTE, UPLOADED) and not is_built_in(bot.spec):
        bot.spec = "the host's own"


def _text(output: bytes) -> str:
    return output.decode(errors="replace")
