"""A dry run: see that the started bots play, and work out how long a tournament will take."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from barpoint.v1 import game_pb2
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.results import SeatResult
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.schedule import Format
from barpoint_server.bots.output import BotError
from barpoint_server.runs.faults import Faults
from barpoint_server.runs.run import Standings
from barpoint_server.runs.trials import Trials, trial_plan, trials_of
from barpoint_server.support.process import usable_cpus
from barpoint_server.support.tasks import all_of

_LONGEST_SECONDS = 20  # for each bot
_SECONDS_FOR_ALL = 30  # if each then has time to use up one move's
_SAMPLE_MATCHES = 20  # for the length of a match, since one can be a tenth of the next
_SANDBOXES_SECONDS = 0.4  # to start two
_REFEREE_SECONDS = 0.001  # for each decision


class Forecast(NamedTuple):
    """How long a tournament will take."""

    seconds: float  # if the remote bots answer at once
    seconds_at_most: float | None  # if every bot uses all its time; None with no clock


class DryRun(NamedTuple):
    """What a dry run has found."""

    forecast: Forecast
    faults: list[BotError]
    was_cold: bool  # a bot ran out of time on its first decision


async def dry_run(
    plan: Plan, started: Sequence[BotSpec], matches: int, cores: int, log_dir: Path
) -> DryRun:
    """Each started bot plays `greedy`. Raises InputError for a fault of the host's."""
    faults = Faults(trial_plan(plan, plan.message.bots))
    async with trials_of(plan, started, faults, log_dir) as trials:
        working = [spec for spec in started if spec.name not in faults.by_bot]
        seats = await _try_each(plan, working, trials, faults)
        sample = await trials.sample(_SAMPLE_MATCHES, _LONGEST_SECONDS)
    whole = [result for result in sample if result.ending != game_pb2.ENDING_ABORTED] or sample
    decisions = fmean(sum(seat.decisions for seat in result.seats) for result in whole)
    thinking = sum(seat.thinking_ms / 1000 / max(seat.decisions, 1) for seat in seats)
    cores = min(cores, max(matches, 1))
    in_turn = matches / min(_matches_at_once(plan) * cores, plan.scheduled)
    longest = _longest_match_seconds(plan, decisions)
    refereeing = matches * decisions * _REFEREE_SECONDS / cores  # each has one referee
    if plan.sandbox:  # a new one for each opponent, and for each match of a pair
        refereeing += matches / (2 if plan.paired else plan.matches) * _SANDBOXES_SECONDS / cores
    forecast = Forecast(
        refereeing + in_turn * decisions * thinking / len(plan.bots),
        longest and refereeing + in_turn * longest,
    )
    return DryRun(forecast, list(faults.by_bot.values()), bool(trials.referee.warm_ups.slow))


def added_matches(plan: Plan, so_far: Standings) -> int:
    """About how many the plan adds to a stored tournament, by an extension or by late entrants."""
    known = {bot["name"]: bot for bot in so_far["bots"]}
    old = tuple(name for name, bot in known.items() if not bot["withdrawn"])
    new = tuple(bot for bot in plan.bots if bot not in known)
    before = replace(
        plan,
        bots=old,
        matches=so_far.get("matches_per_tie", plan.matches),
        rounds=so_far["round_count"] - len(so_far["rounds"]),
    )
    return replace(before, bots=old + new, matches=plan.matches).scheduled - before.scheduled


async def _try_each(
    plan: Plan, specs: Sequence[BotSpec], trials: Trials, faults: Faults
) -> list[SeatResult]:
    """One bot for each CPU at a time. Returns how those with no fault did in their first match."""
    cpus = usable_cpus()
    share = _SECONDS_FOR_ALL * cpus / max(len(specs), 1)
    room, seats = asyncio.Semaphore(cpus), list[SeatResult]()

    async def try_one(spec: BotSpec) -> None:
        # A line that an engine writes as a match ends shows only in its next.
        matches = 2 if spec.kind in (Kind.COMMAND, Kind.FOLDER) else 1
        move_ms = plan.clocks.get(spec.name, plan.terms.clock).move_ms
        seconds = min(max(share, 2 * move_ms / 1000), _LONGEST_SECONDS)
        async with room:
            try:
                first, *_ = await trials.play(spec.name, matches, seconds)
                seats.append(first.seats[0])
            except BotError as error:
                faults.note(error)

    await all_of(*map(try_one, specs))
    return seats


def _matches_at_once(plan: Plan) -> int:
    """Supposing that each remote bot plays one at a time."""
    one_each = 1 if plan.format is Format.GAUNTLET else len(plan.bots) // 2
    if plan.format is Format.KNOCKOUT:
        one_each = max(1, (len(plan.bots) - 1) // plan.rounds)
    concurrency = plan.message.concurrency or one_each
    return min(concurrency, one_each if plan.remote else plan.scheduled)


def _longest_match_seconds(plan: Plan, decisions: float) -> float | None:
    """On average over the bots, whose clocks may differ."""
    each = [_at_most(plan.clocks.get(bot, plan.terms.clock), decisions) for bot in plan.bots]
    return fmean(filter(None, each)) if all(each) else None


def _at_most(clock: Clock, decisions: float) -> float | None:
    limits = []
    if clock.move_ms:
        limits.append(decisions * clock.move_ms)
    if clock.bank_ms:
        limits.append(2 * clock.bank_ms + decisions * (clock.increment_ms + clock.delay_ms))
    return (min(limits) + decisions * clock.lag_ms) / 1000 if limits else None
