"""The host's controls over a tournament. Each stores one ruling."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Option

from barpoint_referee.errors import InputError
from barpoint_server.cli.options import AdminToken, Ca, DbOrServer, Json, Server, TournamentName

Reason = Annotated[str, Option(metavar="TEXT", help="Why. It is shown beside the standings.")]
_MATCH_HELP = "A finished match's id, or the start of it."


def pause(
    name: TournamentName,
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Start no more matches. Those that are running finish."""
    _rule(name, reason, (db, server, token, ca), json, pause={})


def resume(
    name: TournamentName,
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """End a pause."""
    _rule(name, reason, (db, server, token, ca), json, resume={})


def set_terms(
    name: TournamentName,
    clock: Annotated[str, Option(metavar="C", help="The new clock.")] = "",
    no_show: Annotated[str, Option(metavar="TIME", help="The new wait for an absent bot.")] = "",
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Change the clock, or the wait for absent bots, for the matches to come."""
    _rule(name, reason, (db, server, token, ca), json, set={"clock": clock, "no_show": no_show})


def withdraw(
    name: TournamentName,
    bot: Annotated[str, Argument(metavar="BOT", help="The bot's name.")],
    void: Annotated[
        bool, Option("--void/--keep", help="Count none of its matches, or let them stand.")
    ] = False,
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Take a bot out. Unless its results are void, it forfeits the rest of its matches."""
    _rule(name, reason, (db, server, token, ca), json, withdraw={"bot": bot, "void_results": void})


def rematch(
    name: TournamentName,
    matches: Annotated[list[str], Argument(metavar="MATCH", help=_MATCH_HELP)],
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Set matches aside, and have them played again."""
    _rule(name, reason, (db, server, token, ca), json, rematch={"match_ids": matches})


def award(
    name: TournamentName,
    match: Annotated[str, Argument(metavar="MATCH", help=_MATCH_HELP)],
    winner: Annotated[str, Argument(metavar="BOT", help="The bot that wins it.")] = "",
    draw: Annotated[bool, Option("--draw", help="Rule it a draw.")] = False,
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Overrule a match's result. Its log does not change."""
    if bool(winner) == draw:
        raise InputError("name the bot that wins the match, or give --draw")
    _rule(name, reason, (db, server, token, ca), json, award={"match_id": match, "winner": winner})


def replace(
    name: TournamentName,
    bot: Annotated[str, Argument(metavar="BOT", help="The started bot's name.")],
    reason: Reason = "",
    server: Server = None,
    token: AdminToken = None,
    ca: Ca = None,
    db: DbOrServer = None,
    json: Json = False,
) -> None:
    """Let a started bot carry on with other code. Its results so far stand."""
    _rule(name, reason, (db, server, token, ca), json, replace={"bot": bot})


COMMANDS: dict[str, Callable[..., None]] = {
    "pause": pause,
    "resume": resume,
    "set": set_terms,
    "withdraw": withdraw,
    "rematch": rematch,
    "award": award,
    "replace": replace,
}


def _rule(
    name: str,
    reason: str,
    where: tuple[str | None, str | None, str | None, str | None],
    json: bool,
    **kind: Any,
) -> None:
    from barpoint.v1 import tournament_pb2
    from barpoint_referee.text.json_form import to_dict
    from barpoint_referee.text.narration import printable
    from barpoint_referee.tournament.rulings import describe_ruling
    from barpoint_server.cli.admin import add_ruling, locate
    from barpoint_server.cli.display.output import print_json

    ruling = tournament_pb2.Ruling(reason=reason, **kind)
    ruling = add_ruling(name, ruling, *locate(*where))
    if json:
        print_json(to_dict(ruling))
    else:
        print(printable(f"{name}: {describe_ruling(ruling)}"))
