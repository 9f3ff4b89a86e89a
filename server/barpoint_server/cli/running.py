"""Playing a plan from the command line, and printing how it went."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator, Sequence
from pathlib import Path

from barpoint.v1 import tournament_pb2
from barpoint_client.channel import Endpoint, RefereeError
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import counted
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import check_log_dir
from barpoint_server.bots.supervisor import BotError
from barpoint_server.cli.admin import add_ruling
from barpoint_server.cli.display import standings as standings_text
from barpoint_server.cli.display.output import note, print_json
from barpoint_server.cli.display.standings import Document
from barpoint_server.runs.in_batches import BatchRun
from barpoint_server.runs.local import LocalRun
from barpoint_server.runs.on_server import ServerRun, withdrawn_in
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.tokens import Tokens
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.process import collect_seldom
from barpoint_server.support.tasks import Interruption, background


def run_here(
    plan: Plan, specs: Sequence[BotSpec], door: ListenConfig, db: str, log_dir: Path, json: bool
) -> int:
    """Referee it in this process. Returns the exit status."""
    door.check()
    check_log_dir(log_dir)
    run = LocalRun(plan, specs, log_dir, door)
    if plan.remote and plan.paired and plan.terms.variant.has_dice:
        note("Paired matches share their dice, so a remote bot could work out the second's.")
    if plan.remote:
        run.on_open = lambda _, server: note(f"Waiting for remote bots on {server.address}")
    return _play_and_report(run, db, json)


def run_on_cluster(
    plan: Plan, specs: Sequence[BotSpec], address: str, db: str, log_dir: Path, json: bool
) -> int:
    """Have Dask's workers referee it. Returns the exit status."""
    check_log_dir(log_dir)
    return _play_and_report(BatchRun(plan, specs, log_dir, address), db, json)


def _play_and_report(run: LocalRun | BatchRun, db: str, json: bool) -> int:
    plan, specs = run.plan, run.specs

    async def look() -> Document | None:
        if run.agenda is None:
            return None
        document = await asyncio.to_thread(_standings, await asyncio.to_thread(run.agenda.ledger))
        return {**document, "absent": run.agenda.absent()}

    with Database(db, create=True, durable=False) as database:
        if isinstance(run, LocalRun) and not run.door.admits_guests:
            Tokens(database).check_entry(plan)
        if plan.name and Tournaments(database).check(plan):
            note(f"Carrying on {plan.name!r} from {database.name}.")
        collect_seldom()
        with _allowing_mending(plan, db, None):
            signal = asyncio.run(_watched(lambda stop: run.play(database, stop), look, specs))
    paused = False
    if run.agenda:
        ledger = run.agenda.ledger()
        paused = ledger.paused
        _print_result(_standings(ledger), run.agenda.seconds, json)
    if signal and plan.name:
        note("Run the same command again to carry on.")
        if paused:
            note("It stays paused until `barpoint tournament resume`.")
    return 128 + signal if signal else 0


def run_on_server(
    plan: Plan, specs: Sequence[BotSpec], admin: Endpoint, log_dir: Path, json: bool
) -> int:
    check_log_dir(log_dir)
    run = ServerRun(plan, specs, log_dir, admin)

    async def look() -> Document | None:
        return run.standings and {**run.standings, "absent": list(run.absent)}

    with _allowing_mending(plan, "", admin):
        signal = asyncio.run(_watched(run.play, look, specs))
    if run.standings:
        _print_result(run.standings, run.seconds, json)
    if signal and run.standings:
        note("The server plays on with the remote bots. Run this again to bring back the others.")
    return 128 + signal if signal else 0


def dry_run(
    plan: Plan, specs: Sequence[BotSpec], so_far: Document | None, log_dir: Path, json: bool
) -> None:
    """`so_far` is the standings, if the tournament has begun."""
    from barpoint_server.runs.dry_run import rehearse

    check_log_dir(log_dir)
    configure_logs(logging.WARNING)
    names = plan.started - withdrawn_in(so_far) if so_far else plan.started
    started = [spec for spec in specs if spec.name in names]
    remaining = so_far["remaining"] if so_far else plan.scheduled
    forecast = asyncio.run(rehearse(plan, started, remaining, log_dir))
    if json:
        size = {"rounds": plan.rounds, "matches": plan.scheduled, "remaining": remaining}
        print_json({"name": plan.name, **size, **forecast._asdict()})
        return
    matches = ("at most " if plan.sprt else "") + counted(plan.scheduled, "match", "matches")
    print(f"The file is good: {len(plan.bots)} bots, {counted(plan.rounds, 'round')}, {matches}.")
    if started:
        print("Each bot that Barpoint starts has played a trial match.")
    if not remaining:
        print("It has no match left to play.")
        return
    if so_far:
        print(f"It has begun, and has {counted(remaining, 'match', 'matches')} left to play.")
    proviso = " if the remote bots answer at once" if plan.remote else ""
    print(f"It should take about {standings_text.duration(forecast.seconds)}{proviso}.")
    if forecast.seconds_at_most:
        longest = standings_text.duration(forecast.seconds_at_most)
        print(f"If every bot uses all its time, it takes about {longest}.")


@contextlib.contextmanager
def _allowing_mending(plan: Plan, db: str, admin: Endpoint | None) -> Iterator[None]:
    """A bot that stops a run may come back with other code, and the host need not rule on that."""
    try:
        yield
    except BotError as error:
        if plan.name and error.to_mend in plan.digests:
            replace = tournament_pb2.ReplaceRuling(bot=error.to_mend)
            ruling = tournament_pb2.Ruling(replace=replace, reason="it stopped the run")
            with contextlib.suppress(InputError, RefereeError, StoreError):  # it may not be stored
                add_ruling(plan.name, ruling, db, admin)
        raise


async def _watched(
    play: Callable[[asyncio.Event], Awaitable[None]],
    look: Callable[[], Awaitable[Document | None]],
    specs: Sequence[BotSpec],
) -> int:
    """Play with its progress shown. Returns the number of the signal that stopped it, or 0."""
    from barpoint_server.cli.display.progress import show_progress

    configure_logs(logging.WARNING)
    interruption = Interruption()
    at_the_board = any(spec.kind is Kind.HUMAN for spec in specs)
    async with background(*([] if at_the_board else [show_progress(look)])):
        await play(interruption.happened)
    interruption.restore()
    return interruption.signal


def _standings(ledger: Ledger) -> Document:
    from barpoint_referee.text.standings_json import standings

    return standings(ledger)


def _print_result(standings: Document, seconds: float, json: bool) -> None:
    if json:
        print_json({**standings, "seconds": round(seconds, 3)})
    else:
        print(*standings_text.report(standings), sep="\n")
