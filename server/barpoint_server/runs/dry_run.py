"""A dry run: see that the started bots play, and work out how long a tournament will take."""

import asyncio
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_client.specs import BotSpec, Kind, read_spec, with_distinct_names
from barpoint_referee.errors import InputError
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_referee.tournament.schedule import Format
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.observer import Observer
from barpoint_server.live.warm_ups import SLOW_START_ADVICE
from barpoint_server.runs.local import LocalRun

_LONGEST_SECONDS = 20  # for each bot
_SAMPLE_MATCHES = 20  # for the length of a match, since one can be a tenth of the next
_REFEREE_SECONDS = 0.001  # for each decision
_FAULTS = (game_pb2.ENDING_CRASHED, game_pb2.ENDING_ILLEGAL, game_pb2.ENDING_TIMEOUT)


class Forecast(NamedTuple):
    """How long a tournament will take."""

    seconds: float  # if the remote bots answer at once
    seconds_at_most: float | None  # if every bot uses all its time; None with no clock


async def forecast(plan: Plan, started: Sequence[BotSpec], matches: int, log_dir: Path) -> Forecast:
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
    with tempfile.TemporaryDirectory() as folder:
        run = LocalRun(read_plan(message), specs, log_dir, f"{folder}/dry-run.db")
        run.observers.append(trial := _Trial(spec.name))
        with run.opened():
            await run.play(trial.stop)
    if trial.forfeit:
        was_cold = run.referee and run.referee.warm_ups.slow
        advice = f". {SLOW_START_ADVICE}" if was_cold else ""
        raise InputError(f"in a trial match, {trial.forfeit}{advice}")
    return trial.results


class _Trial(Observer):
    """The results of one bot's trial matches. They stop if it forfeits, or takes too long."""

    def __init__(self, bot: str) -> None:
        self.stop = asyncio.Event()
        self.results: list[MatchResult] = []
        self.forfeit = ""  # in words
        self._bot = bot

    def match_opened(self, live: LiveMatch) -> None:
        if not self.results:
            asyncio.get_running_loop().call_later(_LONGEST_SECONDS, self.stop.set)

    def match_ended(self, live: LiveMatch) -> None:
        assert live.result is not None
        self.results.append(live.result)
        if live.match.ended and _forfeited(self._bot, live.result):
            self.forfeit = self.forfeit or live.match.ended.detail
            self.stop.set()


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
