"""Having workers put finished matches to a judge."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from barpoint.v1.tournament_pb2 import Entrant, TournamentPlan
from barpoint_client.specs import BotSpec, read_spec
from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.results import MatchResult
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.stats.sprt import WINS
from barpoint_referee.tournament.plan import Plan
from barpoint_server.scheduling.batch import Batch, Workers
from barpoint_server.store.analysis import Finding, luck_in

Log = Sequence[bytes]


class Judging:
    """One judge, on some workers. If it fails, InputError is raised: no match may go unjudged."""

    def __init__(self, spec: BotSpec, entrant: Entrant, workers: Workers) -> None:
        self._spec = spec
        self._plan = TournamentPlan(bots=[entrant])
        self._workers = workers

    async def findings(self, logs: Sequence[Log], *, with_errors: bool) -> list[list[Finding]]:
        is_local = self._workers.is_local
        batch = Batch(
            self._plan, [self._spec], Path.cwd(), is_local, to_judge=logs, with_errors=with_errors
        )
        report = await self._workers.play(batch)
        for failure in report.failures:
            where = f"on the worker {report.worker}, " if report.worker else ""
            raise InputError(where + failure.what)
        return report.findings

    async def with_luck(self, matches: Sequence[tuple[MatchResult, Log]]) -> list[MatchResult]:
        """The same results, judged."""
        logs = {result.match_id: log for result, log in matches if result.lacks_luck}
        found = await self.findings(list(logs.values()), with_errors=False) if logs else []
        luck = dict(zip(logs, map(luck_in, found), strict=True))
        return [
            result._replace(luck=luck.get(result.match_id, result.luck)) for result, _ in matches
        ]

    async def check(self, plan: Plan) -> None:
        (findings,) = await self.findings([_first_roll(plan.terms)], with_errors=False)
        if plan.sprt and plan.sprt.metric == WINS and luck_in(findings).score is None:
            raise InputError(
                f"the judge {self._spec.name} gives no win_chance from 0 to 1, so the luck cannot "
                "be taken out of wins: have it give one, or test with --metric points"
            )


def judging_for(plan: Plan, workers: Workers) -> Judging | None:
    if not (judge := plan.judge):
        return None
    return Judging(replace(read_spec(judge.spec), name=judge.name), judge, workers)


async def tried_judging(plan: Plan, workers: Workers) -> Judging | None:
    """The same, once the judge has been tried: a bad one then leaves nothing stored."""
    if judging := judging_for(plan, workers):
        await judging.check(plan)
    return judging


def _first_roll(terms: Terms) -> Log:
    """A match that has only just begun."""
    match = Match("trial", terms, Lineup(("a", "b")), Chance(secrets.token_bytes(SECRET_BYTES)))
    for seat in (0, 1):
        match.arrive(seat, 0)
    return match.take_encoded_events(0)
