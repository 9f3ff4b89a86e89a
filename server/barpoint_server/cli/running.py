"""Playing a run from the command line, and printing how it went."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from barpoint.v1 import tournament_pb2
from barpoint_client.channel import DEFAULT_SERVER, RefereeError
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import BotError
from barpoint_server.cli.display.output import note, print_json
from barpoint_server.cli.display.progress import show_progress
from barpoint_server.cli.display.standings import report
from barpoint_server.cli.host.location import Location
from barpoint_server.runs import dask_client
from barpoint_server.runs.in_batches import BatchRun
from barpoint_server.runs.run import Progress, Run
from barpoint_server.store.database import StoreError
from barpoint_server.support.listening import ANY_LOOPBACK_PORT, Address, ListenConfig
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.process import collect_seldom
from barpoint_server.support.tasks import Interruption, background


def listening_for(
    plan: Plan, listen: str | None, tls_cert: str, tls_key: str, insecure: bool
) -> ListenConfig:
    """A run that nobody needs to find takes any free port."""
    listen = listen or (DEFAULT_SERVER if plan.remote else None)
    address = Address.read(listen) if listen else ANY_LOOPBACK_PORT
    return ListenConfig(address, tls_cert, tls_key, insecure)


def check_cluster_alone(*other_flags: object) -> None:
    if any(other_flags):
        raise InputError(
            "with --cluster, each worker has its own referee: leave out --server, --listen and TLS"
        )


def on_cluster(plan: Plan, specs: Sequence[BotSpec], log_dir: Path, db: str, address: str) -> Run:
    run = BatchRun(plan, specs, log_dir, db, partial(dask_client.connected, address))
    dask_client.check_address(address)
    return run


def play_and_report(run: Run, location: Location, json: bool) -> int:
    """Returns the exit status. `location` is where the run is stored."""
    configure_logs(logging.WARNING)
    collect_seldom()
    run.notify = note
    try:
        signal, progress = asyncio.run(_play(run))
    except BotError as error:
        _allow_other_code(run.plan, error.to_mend, location)
        raise
    if progress and json:
        print_json({**progress.standings, "seconds": round(progress.seconds, 3)})
    elif progress:
        print(*report(progress.standings), sep="\n")
    if not signal:
        return 0
    for line in run.how_to_go_on(progress):
        note(line)
    return 128 + signal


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
