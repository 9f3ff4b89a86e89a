"""Playing a run from the command line, and printing how it went.

This loads a whole referee, so a command imports it only once its arguments are known to be good.
"""

import asyncio
import contextlib
import logging
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from barpoint.v1 import tournament_pb2
from barpoint_client.channel import DEFAULT_SERVER, RefereeError
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.stats.sprt import WINS
from barpoint_referee.text.narration import counted
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import BotError, check_log_dir, note_in_log
from barpoint_server.bots.sandbox.checks import check_sandbox
from barpoint_server.bots.started_bots import thinking_at_once
from barpoint_server.cli.display.faults import advice_on_failed_bots, fault_documents, fault_table
from barpoint_server.cli.display.output import note, print_json
from barpoint_server.cli.display.progress import show_progress
from barpoint_server.cli.display.standings import duration, report
from barpoint_server.cli.host.location import Location
from barpoint_server.cli.options import RunFlags
from barpoint_server.live.warm_ups import SLOW_START_ADVICE
from barpoint_server.runs import dask_client, local_pool
from barpoint_server.runs.dry_run import Forecast, added_matches, dry_run
from barpoint_server.runs.in_batches import BatchRun
from barpoint_server.runs.local import LocalRun
from barpoint_server.runs.on_server import ServerRun, left_out_of
from barpoint_server.runs.run import Progress, Run, Standings
from barpoint_server.scheduling.judging import tried_judging
from barpoint_server.store.database import StoreError
from barpoint_server.support.listening import ANY_LOOPBACK_PORT, Address, ListenConfig
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.process import collect_seldom, usable_cpus
from barpoint_server.support.tasks import Interruption, background


def play_and_report(
    plan: Plan, specs: Sequence[BotSpec], flags: RunFlags, location: Location, json: bool
) -> int:
    """Returns the exit status."""
    run = _choose_run(plan, specs, flags, location)
    _check_machine(plan, specs, flags, location)
    configure_logs(logging.WARNING)
    collect_seldom()
    run.notify = note
    _warn_of_slips(plan)
    try:
        with run.opened():
            signal, progress = asyncio.run(_play(run))
    except InputError as error:
        _show_faults(run.faults.by_bot.values(), flags.log_dir)
        if isinstance(error, BotError):
            _allow_other_code(run.plan, error.to_mend, location)
        raise
    if progress and json:
        print_json({**progress.standings, "seconds": round(progress.seconds, 3)})
    elif progress:
        print(*report(progress.standings), sep="\n", flush=True)
    _show_faults(run.faults.by_bot.values(), flags.log_dir)
    _advise(progress and progress.standings)
    if not signal:
        return 0
    for line in run.how_to_go_on(progress):
        note(line)
    return 128 + signal


def try_and_forecast(
    plan: Plan,
    specs: Sequence[BotSpec],
    so_far: Standings | None,
    flags: RunFlags,
    location: Location,
    json: bool,
) -> None:
    """`so_far` is the standings, if the tournament has begun."""
    check_log_dir(flags.log_dir)
    if flags.cores:
        _check_all_are_started(specs, "--cores")
    _check_machine(plan, specs, flags, location)
    configure_logs(logging.WARNING)
    _warn_of_slips(plan)
    names = plan.started - left_out_of(so_far) if so_far else plan.started
    started = [spec for spec in specs if spec.name in names]
    remaining = so_far["remaining"] + added_matches(plan, so_far) if so_far else plan.scheduled
    asyncio.run(_try_judge(plan))
    found = asyncio.run(dry_run(plan, started, remaining, flags.cores or 1, flags.log_dir))
    _show_faults(found.faults, flags.log_dir)
    _advise(so_far)
    if json:
        size = {"rounds": plan.rounds, "matches": plan.scheduled, "remaining": remaining}
        faults = fault_documents(found.faults)
        print_json({"name": plan.name, **size, **found.forecast._asdict(), "faults": faults})
    elif plan.forfeits or not found.faults:
        tried = bool(started) and not found.faults
        _print_forecast(plan, found.forecast, remaining, begun=bool(so_far), tried=tried)
    if found.faults:
        advice = f". {SLOW_START_ADVICE}" if found.was_cold else ""
        raise InputError(f"{len(found.faults)} of {counted(len(started), 'bot')} failed{advice}")


async def _try_judge(plan: Plan) -> None:
    async with local_pool.started(1) as workers:
        await tried_judging(plan, workers)


def _print_forecast(
    plan: Plan, expected: Forecast, remaining: int, *, begun: bool, tried: bool
) -> None:
    matches = ("at most " if plan.sprt else "") + counted(plan.scheduled, "match", "matches")
    print(f"The file is good: {len(plan.bots)} bots, {counted(plan.rounds, 'round')}, {matches}.")
    if tried:
        print("Each bot that Barpoint starts has played a trial match.")
    if not remaining:
        print("It has no match left to play.")
        return
    if begun:
        print(f"It has begun, and has {counted(remaining, 'match', 'matches')} left to play.")
    proviso = " if the remote bots answer at once" if plan.remote else ""
    print(f"It should take about {duration(expected.seconds)}{proviso}.")
    if expected.seconds_at_most:
        longest = duration(expected.seconds_at_most)
        print(f"If every bot uses all its time, it takes about {longest}.")


def _choose_run(plan: Plan, specs: Sequence[BotSpec], flags: RunFlags, location: Location) -> Run:
    """`location` is where it is to be stored."""
    if flags.cores:
        _check_all_are_started(specs, "--cores")
        pool = partial(local_pool.started, flags.cores)
        return BatchRun(plan, specs, flags.log_dir, location.db, pool)
    if flags.cluster is not None:
        _check_all_are_started(specs, "--cluster")
        connect = partial(dask_client.connected, flags.cluster)
        run = BatchRun(plan, specs, flags.log_dir, location.db, connect)
        dask_client.check_address(flags.cluster)
        return run
    if endpoint := location.endpoint:
        return ServerRun(plan, specs, flags.log_dir, endpoint)
    # A run that nobody needs to find takes any free port.
    listen = flags.listen or (DEFAULT_SERVER if plan.remote else None)
    address = Address.read(listen) if listen else ANY_LOOPBACK_PORT
    listening = ListenConfig(address, flags.tls_cert, flags.tls_key, flags.insecure)
    return LocalRun(plan, specs, flags.log_dir, location.db, listening)


def _check_all_are_started(specs: Sequence[BotSpec], flag: str) -> None:
    for spec in specs:
        if spec.kind in (Kind.REMOTE, Kind.HUMAN):
            raise InputError(
                f"a worker plays only bots that it can start, and {spec.name} is "
                f"{spec.kind.value}: leave out {flag}"
            )


def _check_machine(
    plan: Plan, specs: Sequence[BotSpec], flags: RunFlags, location: Location
) -> None:
    """Whether the bots can run here as the plan has it. A cluster's workers check their own."""
    if flags.cluster is not None:
        return
    if plan.sandbox:
        check_sandbox(plan.sandbox, specs, location.db)
    thinking, cpus = thinking_at_once(plan, specs, flags.cores or 1), flags.cores or usable_cpus()
    if thinking > cpus:
        note(
            f"{thinking} bots can think at once, on {counted(cpus, 'core')}, "
            "so they may slow each other and lose on time: lower the concurrency."
        )


def _warn_of_slips(plan: Plan) -> None:
    """What is allowed, but is more often a mistake."""
    if plan.sprt:
        width = plan.sprt.high - plan.sprt.low
        if plan.metric == WINS and width < 1:
            note("Those bounds are in Elo, and may take millions of matches: add --metric points?")
        if plan.metric != WINS and width >= 5:
            note("Those bounds are in points a game, and not in Elo: leave out --metric points?")
    if plan.samples > plan.different_starts:
        note(
            f"The book has only {counted(int(plan.different_starts), 'position')}. Once they are "
            "used up, bots that do not vary repeat their games: add more, or a random opening."
        )


def _show_faults(errors: Collection[BotError], log_dir: Path) -> None:
    for error in errors:
        note_in_log(error, log_dir)
    if lines := fault_table(errors):
        note("\n".join(["", *lines]))


def _advise(standings: Standings | None) -> None:
    if lines := standings and advice_on_failed_bots(standings):
        note("\n".join(["", *lines]))


async def _play(run: Run) -> tuple[int, Progress | None]:
    """Returns the number of the signal that stopped it, or 0, and how far it came."""
    interruption = Interruption()
    human_plays = any(spec.kind is Kind.HUMAN for spec in run.specs)
    async with background(*([] if human_plays else [show_progress(run)])):
        await run.play(interruption.happened)
    interruption.restore()
    return interruption.signal, await run.progress()


def _allow_other_code(plan: Plan, bot: str, location: Location) -> None:
    """A bot that stops a run may come back with other code, and the host need not rule on that."""
    if plan.name and bot in plan.digests:
        replace = tournament_pb2.ReplaceRuling(bot=bot)
        ruling = tournament_pb2.Ruling(replace=replace, reason="it stopped the run")
        not_stored = InputError, RefereeError, StoreError
        with contextlib.suppress(*not_stored), location.open() as host:
            host.add_ruling(plan.name, ruling)
