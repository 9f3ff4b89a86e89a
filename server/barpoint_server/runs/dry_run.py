"""A dry run: see that the started bots play, and work out how long a tournament will take."""

import asyncio
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_client.specs import BotSpec, Kind, read_spec, with_distinct_names
from barpoint_referee.errors import InputError
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_referee.tournament.schedule import Format
from barpoint_server.check.faults import SLOW_START_ADVICE
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.server import Server
from barpoint_server.runs.local import LocalRun
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader

_LONGEST_SECONDS = 20  # for each bot
_SAMPLE_MATCHES = 20  # for the length of a match, since one can be a tenth of the next
_REFEREE_SECONDS = 0.001  # for each decision
_FAULTS = (game_pb2.ENDING_CRASHED, game_pb2.ENDING_ILLEGAL, game_pb2.ENDING_TIMEOUT)


class Forecast(NamedTuple):
    seconds: float  # if the remote bots answer at once
    seconds_at_most: float | None  # if every bot uses all its time; None with no clock


async def rehearse(plan: Plan, started: Sequence[BotSpec], matches: int, log_dir: Path) -> Forecast:
    """Each started bot plays `greedy`. Raises InputError if one cannot, or forfeits."""
    seats = []
    for spec in started:
        # A line that an engine writes as a match ends shows only in its next.
        trials = await _trial(plan, spec, 2 if spec.kind is Kind.COMMAND else 1, log_dir)
        seats += [seat for seat in trials[0].seats if seat.bot == spec.name]
    sample = await _trial(plan, read_spec("greedy"), _SAMPLE_MATCHES, log_dir)
    whole = [result for result in sample if result.ending != game_pb2.ENDING_ABORTED] or sample
    decisions = fmean(sum(seat.decisions for seat in result.seats) for result in whole)
    thinking = sum(seat.thinking_ms / 1000 / max(seat.decisions, 1) for seat in seats)
    in_turn = matches / _matches_at_once(plan)
    longest = _longest_match_seconds(plan, decisions)
    refereeing = matches * decisions * _REFEREE_SECONDS  # matches at once share one referee
    return Forecast(
        refereeing + in_turn * decisions * thinking / len(plan.bots),
        longest and refereeing + in_turn * longest,
    )


async def _trial(plan: Plan, spec: BotSpec, matches: int, log_dir: Path) -> list[MatchResult]:
    specs = with_distinct_names([spec, read_spec("greedy")])
    message = tournament_pb2.TournamentPlan(
        variant=plan.terms.variant.name,
        rules=plan.terms.variant.rules,
        points=plan.terms.points,
        clock=str(plan.terms.clock),
        illegal_limit=plan.terms.illegal_limit,
        random_opening=plan.terms.random_opening,
        max_decisions=plan.terms.max_decisions,
        bots=[each.entrant for each in specs],
        matches=matches,
        concurrency=1,
        seed="rehearsal",  # so that one file always gets one forecast
        trusted=True,
    )
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    run = LocalRun(read_plan(message), specs, log_dir)
    forfeits: list[str] = []

    def stop_at_a_forfeit(referee: Referee, live: LiveMatch) -> None:
        if live.result and live.match.ended and _forfeited(spec.name, live.result):
            advice = f". {SLOW_START_ADVICE}" if referee.warm_ups.slow else ""
            forfeits.append(live.match.ended.detail + advice)
            stop.set()

    def on_open(_: object, server: Server) -> None:
        server.referee.end_listeners.append(partial(stop_at_a_forfeit, server.referee))
        loop.call_later(_LONGEST_SECONDS, stop.set)

    run.on_open = on_open
    with (
        tempfile.TemporaryDirectory() as folder,
        Database(f"{folder}/rehearsal.db", create=True, durable=False) as database,
    ):
        await run.play(database, stop)
        if forfeits:
            raise InputError(f"in a trial match, {forfeits[0]}")
        return MatchReader(database).results("")


def _forfeited(bot: str, result: MatchResult) -> bool:
    winner = result.winner
    return result.ending in _FAULTS and winner is not None and result.seats[winner].bot != bot


def _matches_at_once(plan: Plan) -> int:
    """Supposing that each remote bot plays one at a time."""
    one_each = 1 if plan.format is Format.GAUNTLET else len(plan.bots) // 2
    if plan.format is Format.KNOCKOUT:
        one_each = max(1, (len(plan.bots) - 1) // plan.rounds)
    concurrency = plan.message.concurrency or one_each
    return min(concurrency, one_each if plan.remote else plan.scheduled)


def _longest_match_seconds(plan: Plan, decisions: float) -> float | None:
    clock, limits = plan.terms.clock, []
    if clock.move_ms:
        limits.append(decisions * clock.move_ms)
    if clock.bank_ms:
        limits.append(2 * clock.bank_ms + decisions * (clock.increment_ms + clock.delay_ms))
    return (min(limits) + decisions * clock.lag_ms) / 1000 if limits else None
