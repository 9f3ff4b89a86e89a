"""`barpoint export`."""

import sys
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Annotated

from typer import Argument, Option

from barpoint.v1.event_pb2 import Event
from barpoint_referee.errors import InputError, unknown
from barpoint_server.cli import options
from barpoint_server.cli.host.location import locate_logs
from barpoint_server.files import jsonl, mat, scenes
from barpoint_server.store.reader import Selection
from barpoint_server.web import offline


def command(
    match: Annotated[str | None, Argument(metavar="MATCH", help=options.MATCH_HELP)] = None,
    form: Annotated[
        str,
        Option("--format", metavar="NAME", help="jsonl or text; for one match, html or mat."),
    ] = "jsonl",
    bot: options.OfBot = "",
    tournament: options.OfTournament = "",
    public: Annotated[
        bool, Option("--public", help="Leave out what is private, such as a bot's crash text.")
    ] = False,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
) -> None:
    writers: dict[str, Callable[[list[Event]], Iterable[str]]] = {
        "jsonl": jsonl.write_log,
        "text": scenes.write_text,
        "mat": mat.write_mat,
        "html": offline.write_html,
    }
    if form.lower() not in writers:
        raise unknown("format", form, writers)
    if match and (bot or tournament):
        raise InputError("name one match, or select with --bot and --tournament, but not both")
    with locate_logs(db, server, token, ca).open() as host:
        selection = Selection(bot=bot, tournament=tournament)
        if (bot or tournament) and not host.newest(selection, 1):
            raise InputError("no match fits that selection: `barpoint list` shows the names")
        ids = host.ids(selection) if match is None else [host.find(match)]
        if form.lower() in ("mat", "html") and len(ids := list(islice(ids, 2))) != 1:
            raise InputError(
                f"one {form.lower()} file holds one match: give `last`, or an id from `list`"
            )
        for match_id in ids:
            lines = writers[form.lower()](host.log(match_id, public=public))
            sys.stdout.writelines(f"{line}\n" for line in lines)
