"""The page's documents, worked out from a record and logs. `verify` does so again."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.limits import folded
from barpoint_referee.match import wire
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.results import MatchResult, result_of
from barpoint_referee.stats.ladder_ratings import LadderRatings, Results
from barpoint_referee.stats.samples import score_of
from barpoint_referee.text import ladder_json, standings_json, team_json
from barpoint_referee.text.team_json import RatedMatch
from barpoint_referee.tournament.ledger import Ledger
from barpoint_server.publish.record import PublicContest, Record
from barpoint_server.store.reader import brief_of
from barpoint_server.verify.verdict import checked_replay
from barpoint_server.web import documents
from barpoint_server.web.contest_documents import front_page
from barpoint_server.web.documents import Document
from barpoint_server.web.ruled import ruled_in_tournament, ruled_on_ladder

MATCH_LIST = "data/matches.json"


def log_path(match_id: str) -> str:
    return f"logs/{match_id}.jsonl"


def replay_path(match_id: str) -> str:
    return f"data/matches/{match_id}.json"


def finished_result(log: Sequence[event_pb2.Event]) -> MatchResult:
    """Raises LogError unless the log replays to an end."""
    match = checked_replay(log)
    if (result := result_of(match)) is None:
        raise LogError(match.id, match.seq + 1, "it is missing: the log stops before its end")
    return result


class _Row(NamedTuple):
    """A match in the list."""

    match_id: str
    bot_0: str
    bot_1: str
    tournament: str
    round: int
    result: str
    ending: str


class _Rated(NamedTuple):
    """A result of the ladder."""

    row: _Row
    version_0: int
    version_1: int
    score: float  # of seat 0


class Figures:
    """Give it each match, newest first, and then ask for the totals. It keeps no events."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self._amended = {name: each.ledger() for name, each in record.tournaments.items()}
        self._rows: list[_Row] = []
        self._results: dict[str, list[MatchResult]] = defaultdict(list)  # by tournament
        self._rated: list[_Rated] = []
        self._end_times: dict[str, str] = {}  # of those
        self._rematches: dict[str, str] = {}  # by the match that each replaces

    def add(self, log: Sequence[event_pb2.Event], result: MatchResult) -> Document:
        """Count a match that the record covers, and return its replay."""
        match_id, started = result.match_id, log[0].match_started
        bot_0, bot_1, name = map(sys.intern, (*started.bots, started.tournament))
        words = game_pb2.Result.Name(result.result), sys.intern(wire.ending_name(result.ending))
        self._rows.append(row := _Row(match_id, bot_0, bot_1, name, started.round, *words))
        if started.rematch_of:
            self._rematches[started.rematch_of] = match_id
        if name:
            luck = self._record.tournaments[name].luck.get(match_id)
            self._results[name].append(result._replace(luck=luck))
            rulings = list(ruled_in_tournament(match_id, started, self._amended[name]))
        else:
            assert self._record.contest is not None
            rulings = list(ruled_on_ladder(match_id, started, self._record.contest.state))
            if result.result != game_pb2.RESULT_VOID:
                version_0, version_1 = started.contest.versions[:2]
                self._rated.append(_Rated(row, version_0, version_1, score_of(result, bot_0)))
                self._end_times[match_id] = wire.time_text(log[-1].at)
        replay = documents.whole_match(log)
        for entry in replay["entries"]:
            del entry["event"]  # the page reads the log, so that it shows what is verified
        summary = documents.summary(brief_of(log[0], log[-1]), rulings)
        rematch = self._rematches.get(match_id)
        return replay | {"rulings": rulings, "rematch": rematch, "summary": summary}

    @cached_property
    def ledgers(self) -> dict[str, Ledger]:
        tournaments = self._record.tournaments.items()
        return {name: each.ledger(reversed(self._results[name])) for name, each in tournaments}

    def totals(self) -> Iterator[tuple[str, Document]]:
        """Every document but the replays, each with its path."""
        contest = self._record.contest
        yield "data/session.json", _session(contest.state.plan.name if contest else None)
        yield "data/index.json", documents.index(list(self.ledgers))
        yield MATCH_LIST, self._match_list()
        for place, ledger in enumerate(self.ledgers.values()):
            yield f"data/standings/{place}.json", standings_json.standings(ledger)
        if contest:
            yield from self._of_contest(contest)

    def _match_list(self) -> Document:
        names = {bot for row in self._rows for bot in (row.bot_0, row.bot_1)}
        places = {bot: place for place, bot in enumerate(sorted(sorted(names), key=folded))}
        rows = [[key, places[one], places[other], *rest] for key, one, other, *rest in self._rows]
        return {"bots": list(places), "matches": rows}

    def _of_contest(self, contest: PublicContest) -> Iterator[tuple[str, Document]]:
        state, ratings = contest.state, self._ratings(contest)
        ladder = ladder_json.ladder(state, ratings, contest.described.status)
        names = [*state.teams, *state.plan.baselines]
        yield "data/contest.json", front_page(contest.described, ladder) | {"teams": names}
        played: dict[str, list[RatedMatch]] = defaultdict(list)
        for (key, one, other, *_), version_0, version_1, score in reversed(self._rated):
            played[one].append(RatedMatch(key, version_0, other, version_1, score))
            played[other].append(RatedMatch(key, version_1, one, version_0, 1 - score))
        for place, name in enumerate(names):
            team = team_json.record(name, state, ratings, played[name], lambda _: self._end_times)
            yield f"data/teams/{place}.json", team

    def _ratings(self, contest: PublicContest) -> LadderRatings:
        state, first, second, scores = contest.state, [], [], []
        for (key, one, other, *_), version_0, version_1, score in self._rated:
            if state.counts(key, one, other):
                first.append(state.numbered[one, version_0].id)
                second.append(state.numbered[other, version_1].id)
                scores.append(score)
        field = [version.id for version in state.players.values()]
        return LadderRatings(Results(first, second, scores), field[0], field)


def _session(contest: str | None) -> Document:
    """Nobody can sign in or play."""
    visitor = {"team": None, "host": False, "private": False}
    return visitor | {
        "contest": contest,
        "takes_teams": False,
        "sign_up": "closed",
        "referee": None,
    }
