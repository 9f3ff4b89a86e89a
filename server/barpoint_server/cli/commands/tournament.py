"""`barpoint tournament`: running one, and reading its standings."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from barpoint_referee.errors import InputError
from barpoint_server.cli import options, running
from barpoint_server.cli.commands.rulings import RULINGS
from barpoint_server.cli.display.output import note, print_json
from barpoint_server.cli.display.standings import report
from barpoint_server.cli.host.location import Location, admin_token, locate_as_host
from barpoint_server.files.results_csv import write_standings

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
    openings: options.Openings = None,
    shuffle_openings: options.ShuffleOpenings = False,
    clock_for: options.ClockFor = None,
    luck: options.Luck = False,
    judge: options.Judge = None,
    sandbox: options.Sandbox = False,
    memory: options.Memory = None,
    cores: options.Cores = None,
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
    from barpoint_server.files.tournament_file import Overrides, read_tournament_file  # slow

    given = Overrides(sandbox, memory, luck, judge, openings, shuffle_openings, clock_for or ())
    plan, specs = read_tournament_file(file, note, given)

    flags = options.RunFlags(
        cluster, listen, tls_cert, tls_key, insecure, log_dir, options.read_cores(cores)
    )
    flags.check(server)
    location, so_far = Location(db, server, admin_token(db, token) if server else None, ca), None
    if cluster is None:
        with location.open() as host:
            if host.check_plan(plan) and dry_run:
                so_far = host.standings(plan.name)
    elif dry_run:
        raise InputError("--dry-run tries the bots on this machine: leave out --cluster")

    if dry_run:
        running.try_and_forecast(plan, specs, so_far, flags, location, json)
    else:
        raise Exit(running.play_and_report(plan, specs, flags, location, json))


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
