"""A dry run: see that the started bots play, and work out how long a tournament will take."""

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_client.specs import BotSpec, Kind, read_spec, with_distinct_names
from barpoint_referee.errors import InputError
from barpoint_referee.results import MatchResult
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_referee.tournament.schedule import Format
from barpoint_server.runs.local import LocalRun
from barpoint_server.store.archive import Archive
from barpoint_server.store.database import Database

_LONGEST_SECONDS = 20  # for each bot
_REFEREE_SECONDS = 0.001  # for each decision
_FAULTS = (game_pb2.ENDING_CRASHED, game_pb2.ENDING_ILLEGAL, game_pb2.ENDING_TIMEOUT)


class Forecast(NamedTuple):
    matches: int
    seconds: float  # if the remote bots answer at once
    seconds_at_most: float | None  # if every bot uses all its time; None with no clock


async def rehearse(plan: Plan, specs: Sequence[BotSpec], log_dir: Path) -> Forecast:
    """Each started bot plays `greedy` once. Raises InputError if one cannot, or forfeits."""
    started = [spec for spec in specs if spec.kind is not Kind.REMOTE]
    with (
        tempfile.TemporaryDirectory() as folder,
        Database(f"{folder}/rehearsal.db", create=True, durable=False) as database,
    ):
        typical = await _trial(plan, read_spec("greedy"), log_dir, database)
        trials = [await _trial(plan, spec, log_dir, database) for spec in started]
    seats = [trial.seats[0] for trial in trials]
    thinking = sum(seat.thinking_ms / 1000 / max(seat.decisions, 1) for seat in seats)
    decisions = sum(seat.decisions for seat in typical.seats)
    in_turn = plan.scheduled / _matches_at_once(plan)
    longest = _longest_match_seconds(plan, decisions)
    refereeing = plan.scheduled * decisions * _REFEREE_SECONDS  # matches at once share one referee
    return Forecast(
        plan.scheduled,
        refereeing + in_turn * decisions * thinking / len(plan.bots),
        longest and refereeing + in_turn * longest,
    )


async def _trial(plan: Plan, spec: BotSpec, log_dir: Path, database: Database) -> MatchResult:
    specs = with_distinct_names([spec, read_spec("greedy")])
    message = tournament_pb2.TournamentPlan(
        variant=plan.terms.variant.name,
        rules=plan.terms.variant.rules,
        points=plan.terms.points,
        clock=str(plan.terms.clock),
        illegal_limit=plan.terms.illegal_limit,
        random_opening=plan.terms.random_opening,
        bots=[spec.entrant for spec in specs],
        concurrency=1,
    )
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    run = LocalRun(read_plan(message), specs, log_dir)
    run.on_open = lambda *_: loop.call_later(_LONGEST_SECONDS, stop.set)
    await run.play(database, stop)
    archive = Archive(database)
    result = archive.results("")[-1]
    if result.ending in _FAULTS and result.winner == 1:
        raise InputError(f"in a trial match, {archive.brief(result.match_id).ended.detail}")
    return result


def _matches_at_once(plan: Plan) -> int:
    """Supposing that each remote bot plays one at a time."""
    one_each = 1 if plan.format is Format.GAUNTLET else len(plan.bots) // 2
    if plan.format is Format.KNOCKOUT:
        one_each = max(1, (len(plan.bots) - 1) // plan.rounds)
    concurrency = plan.message.concurrency or one_each
    return min(concurrency, one_each if plan.remote else plan.scheduled)


def _longest_match_seconds(plan: Plan, decisions: int) -> float | None:
    clock, limits = plan.terms.clock, []
    if clock.move_ms:
        limits.append(decisions * clock.move_ms)
    if clock.bank_ms:
        limits.append(2 * clock.bank_ms + decisions * (clock.increment_ms + clock.delay_ms))
    return (min(limits) + decisions * clock.lag_ms) / 1000 if limits else None
