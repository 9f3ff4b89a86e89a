"""`bots`: who may play, and with which token."""

from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option, Typer

from barpoint_referee.errors import InputError
from barpoint_server.cli.options import AdminToken, Ca, DbOrServer, Json, Server

app = Typer(rich_markup_mode=None, help="Give bots tokens, see who is online, and revoke tokens.")


@app.command()
def add(
    names: Annotated[list[str] | None, Argument(metavar="NAME", help="The bots' names.")] = None,
    roster: Annotated[
        str, Option("--from", metavar="FILE", help="A CSV file with a column of names.")
    ] = "",
    column: Annotated[
        str, Option(metavar="HEADING", help="That column. [default: name, bot or team]")
    ] = "",
    teams: Annotated[
        bool, Option("--teams", help="Rows with the same name are one team, with one token.")
    ] = False,
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Give each bot a token, and print it this once. If one name is refused, none is added."""
    from barpoint_server.cli import admin, entrants
    from barpoint_server.cli.display import output
    from barpoint_server.files.roster import read_roster
    from barpoint_server.store.tokens import check_new_names

    if bool(names) == bool(roster):
        raise InputError("give either the bots' names, or a roster with --from")
    if (column or teams) and not roster:
        flag = "--column" if column else "--teams"
        raise InputError(f"{flag} needs a roster: give one with --from")
    names = names or read_roster(roster, column, teams=teams, tell=output.note)
    check_new_names(names)
    added = entrants.add(names, *admin.locate(db, server, token, ca))
    if json:
        output.print_json({"bots": [{"name": bot.name, "token": bot.token} for bot in added]})
    else:
        _print_table(("Bot", "Token"), [(bot.name, bot.token) for bot in added], "<<")
        output.note("Tokens are shown only now. Each bot takes its own as BARPOINT_TOKEN.")


@app.command("list")
def list_bots(
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """List the bots that were added, and show which are online."""
    from barpoint_server.cli import admin, entrants
    from barpoint_server.cli.display import output

    bots = entrants.fetch(*admin.locate(db, server, token, ca))
    if json:
        described = [
            {"name": b.name, "online": b.streams > 0, "streams": b.streams, "revoked": b.revoked}
            for b in bots
        ]
        output.print_json({"bots": described})
    elif bots:
        rows = [
            (b.name, "revoked" if b.revoked else "online" if b.streams else "offline", b.streams)
            for b in bots
        ]
        _print_table(("Bot", "Status", "Streams"), rows, "<<>")
    else:
        output.note("No bot has been added: see barpoint bots add --help")


@app.command()
def revoke(
    names: Annotated[list[str], Argument(metavar="NAME", help="The bots' names.")],
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Revoke each bot's token, and cut its streams. Nobody else can take its name."""
    from barpoint_referee.limits import check_name, find_name
    from barpoint_referee.text.narration import printable
    from barpoint_server.cli import admin, entrants
    from barpoint_server.cli.display import output

    given, location = list(map(check_name, names)), admin.locate(db, server, token, ca)
    added = [bot.name for bot in entrants.fetch(*location)]
    names = [find_name(name, added) or name for name in given]
    entrants.revoke(names, *location)
    if json:
        output.print_json({"revoked": names})
    else:
        print(f"Revoked: {printable(', '.join(names))}")


def _print_table(header: Sequence[str], rows: Sequence[Sequence[object]], align: str) -> None:
    from barpoint_server.cli.display.output import table

    print(*table(header, rows, align), sep="\n")
