"""`tournament`: running one, and reading its standings."""

from typing import Annotated

from typer import Argument, Exit, Option, Typer

from barpoint_referee.errors import InputError
from barpoint_server.cli import options, rulings

app = Typer(help="Run a tournament, read its standings, and rule on it.", rich_markup_mode=None)


@app.command()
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
    from barpoint_server.files.tournament_file import read_tournament_file

    plan, specs = read_tournament_file(file)

    from barpoint_server.cli import running
    from barpoint_server.cli.admin import check_can_enter, fetch_standings, find_admin

    if cluster is not None:
        options.check_cluster_alone(server, listen, tls_cert, tls_key, insecure)
        if dry_run:
            raise InputError("--dry-run tries the bots on this machine: leave out --cluster")
        raise Exit(running.run_on_cluster(plan, specs, cluster, db, log_dir, json))
    admin = find_admin(db, server, token, ca)
    if admin and (listen or tls_cert or tls_key or insecure):
        raise InputError("with --server, bots connect to that server: leave out --listen and TLS")
    has_begun = check_can_enter(plan, db, admin)
    if dry_run:
        so_far = fetch_standings(plan.name, db, admin) if has_begun else None
        running.dry_run(plan, specs, so_far, log_dir, json)
    elif admin:
        raise Exit(running.run_on_server(plan, specs, admin, log_dir, json))
    else:
        door = options.door_for_run(bool(plan.remote), listen, tls_cert, tls_key, insecure)
        raise Exit(running.run_here(plan, specs, door, db, log_dir, json))


@app.command()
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
    from barpoint_server.cli.admin import fetch_standings, locate
    from barpoint_server.cli.display.output import print_json
    from barpoint_server.cli.display.standings import report
    from barpoint_server.files.standings_csv import write_standings

    if csv and json:
        raise InputError("choose one of --csv and --json")
    document = fetch_standings(name, *locate(db, server, token, ca, as_host=False))
    if json:
        print_json(document)
    elif csv:
        print(write_standings(document), end="")
    else:
        print(*report(document), sep="\n")


for word, command in rulings.COMMANDS.items():
    app.command(word)(command)
