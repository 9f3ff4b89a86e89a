"""`barpoint tournament`: running one, and reading its standings."""

import asyncio
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import counted
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import check_log_dir
from barpoint_server.cli import options, running
from barpoint_server.cli.commands.rulings import RULINGS
from barpoint_server.cli.display.output import print_json
from barpoint_server.cli.display.standings import duration, report
from barpoint_server.cli.host.location import Location, admin_token, locate_as_host
from barpoint_server.files.standings_csv import write_standings
from barpoint_server.files.tournament_file import read_tournament_file
from barpoint_server.runs.dry_run import forecast
from barpoint_server.runs.local import LocalRun
from barpoint_server.runs.on_server import ServerRun, withdrawn_in
from barpoint_server.runs.run import Run, Standings
from barpoint_server.support.log_setup import configure_logs

command = Typer(rich_markup_mode=None)


@command.command()
def run(
    file: Annotated[str, Argument(metavar="FILE", help="The tournament's TOML file.")],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check the file and the bots, and estimate the time.")
    ] = False,
    server: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Hand it to this running server.")
    ] = None,
    cluster: options.Cluster = None,
    token: options.AdminToken = None,
    ca: options.Ca = None,
    listen: options.RunListen = None,
    tls_cert: options.TlsCert = "",
    tls_key: options.TlsKey = "",
    insecure: options.Insecure = False,
    log_dir: options.LogDir = options.DEFAULT_LOG_DIR,
    db: options.Db = options.DEFAULT_DB,
    json: options.Json = False,
) -> None:
    """Play a tournament. Running the same file again carries it on."""

    plan, specs = read_tournament_file(file)

    location = Location(db, server, admin_token(db, token) if server else None, ca)
    if cluster is not None:
        running.check_cluster_alone(server, listen, tls_cert, tls_key, insecure)
        if dry_run:
            raise InputError("--dry-run tries the bots on this machine: leave out --cluster")
        chosen: Run = running.on_cluster(plan, specs, log_dir, db, cluster)
        raise Exit(running.play_and_report(chosen, location, json))
    if server and (listen or tls_cert or tls_key or insecure):
        raise InputError("with --server, bots connect to that server: leave out --listen and TLS")
    with location.open() as host:
        has_begun = host.check_plan(plan)
        so_far = host.standings(plan.name) if dry_run and has_begun else None
    if dry_run:
        _try_and_forecast(plan, specs, so_far, log_dir, json)
        return
    if location.endpoint:
        chosen = ServerRun(plan, specs, log_dir, location.endpoint)
    else:
        listening = running.listening_for(plan, listen, tls_cert, tls_key, insecure)
        chosen = LocalRun(plan, specs, log_dir, db, listening)
    raise Exit(running.play_and_report(chosen, location, json))


def _try_and_forecast(
    plan: Plan, specs: Sequence[BotSpec], so_far: Standings | None, log_dir: Path, json: bool
) -> None:
    """`so_far` is the standings, if the tournament has begun."""

    check_log_dir(log_dir)
    configure_logs(logging.WARNING)
    names = plan.started - withdrawn_in(so_far) if so_far else plan.started
    started = [spec for spec in specs if spec.name in names]
    remaining = so_far["remaining"] if so_far else plan.scheduled
    expected = asyncio.run(forecast(plan, started, remaining, log_dir))
    if json:
        size = {"rounds": plan.rounds, "matches": plan.scheduled, "remaining": remaining}
        print_json({"name": plan.name, **size, **expected._asdict()})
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
    print(f"It should take about {duration(expected.seconds)}{proviso}.")
    if expected.seconds_at_most:
        longest = duration(expected.seconds_at_most)
        print(f"If every bot uses all its time, it takes about {longest}.")


@command.command()
def standings(
    name: options.TournamentName,
    csv: Annotated[bool, Option("--csv", help="Print CSV, for a spreadsheet.")] = False,
    server: options.Server = None,
    token: options.AdminToken = None,
    ca: options.Ca = None,
    db: options.DbOrServer = None,
    json: options.Json = False,
) -> None:
    """Show the standings, the ratings and the host's rulings."""

    if csv and json:
        raise InputError("choose one of --csv and --json")
    with locate_as_host(db, server, token, ca, needs_host=False).open() as host:
        document = host.standings(name)
    if json:
        print_json(document)
    elif csv:
        print(write_standings(document), end="")
    else:
        print(*report(document), sep="\n")


for name, ruling in RULINGS.items():
    command.command(name)(ruling)
