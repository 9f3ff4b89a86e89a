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
from barpoint_server.files import decisions_table, jsonl, mat, scenes
from barpoint_server.store.analysis import Judged
from barpoint_server.store.reader import Selection
from barpoint_server.web import offline

_FORMATS = ("jsonl", "text", "mat", "html", "decisions", "parquet")


def command(
    match: Annotated[str | None, Argument(metavar="MATCH", help=options.MATCH_HELP)] = None,
    form: Annotated[
        str,
        Option(
            "--format",
            metavar="NAME",
            help="jsonl, text, decisions (CSV) or parquet; for one match, html or mat.",
        ),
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
    if (kind := form.lower()) not in _FORMATS:
        raise unknown("format", form, _FORMATS)
    if kind == "parquet":
        decisions_table.check_parquet(sys.stdout.buffer)
    if match and (bot or tournament):
        raise InputError("name one match, or select with --bot and --tournament, but not both")
    with locate_logs(db, server, token, ca).open() as host:
        selection = Selection(bot=bot, tournament=tournament)
        if (bot or tournament) and not host.newest(selection, 1):
            raise InputError("no match fits that selection: `barpoint list` shows the names")
        ids = host.ids(selection) if match is None else [host.find(match)]
        if kind in ("mat", "html") and len(ids := list(islice(ids, 2))) != 1:
            raise InputError(f"one {kind} file holds one match: give `last`, or an id from `list`")
        analysis = (lambda _: None) if public else host.analysis
        _write(kind, (host.log(match_id, public=public) for match_id in ids), analysis)


def _write(
    kind: str, logs: Iterable[list[Event]], analysis: Callable[[str], Judged | None]
) -> None:
    if kind == "decisions":
        decisions_table.write_csv(logs, sys.stdout)
    elif kind == "parquet":
        decisions_table.write_parquet(logs, sys.stdout.buffer)
    else:
        writers: dict[str, Callable[[list[Event]], Iterable[str]]] = {
            "jsonl": jsonl.write_log,
            "text": scenes.write_text,
            "mat": mat.write_mat,
            "html": lambda log: offline.write_html(log, analysis(log[0].match_id)),
        }
        for log in logs:
            sys.stdout.writelines(f"{line}\n" for line in writers[kind](log))
