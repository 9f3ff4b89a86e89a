"""`barpoint export`."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Annotated

from typer import Argument, Option

from barpoint.v1.event_pb2 import Event
from barpoint_referee.errors import InputError, unknown
from barpoint_referee.match.notes import hide_notes
from barpoint_referee.match.replay import replay
from barpoint_referee.match.results import make_public
from barpoint_server.cli import options
from barpoint_server.cli.host.location import (
    Location,
    locate_logs,
    log_in_file,
    names_a_file,
    stored_log,
)
from barpoint_server.files import decisions_table, jsonl, mat, scenes
from barpoint_server.files.logs import logs_in
from barpoint_server.store.analysis import Judged
from barpoint_server.store.database import names_a_database
from barpoint_server.store.reader import Selection
from barpoint_server.web import offline

_FORMATS = ("jsonl", "text", "mat", "html", "decisions", "parquet")
_OF_ONE_MATCH = ("mat", "html")
_TABLES = ("decisions", "parquet")


def command(
    match: Annotated[
        str | None,
        Argument(metavar="MATCH", help=f"{options.MATCH_HELP} Or a JSONL or .mat file."),
    ] = None,
    in_file: Annotated[
        str | None, Option("--match", metavar="ID", help="Which match of a file. [default: all]")
    ] = None,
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
    location = locate_logs(db, server, token, ca)
    if match and names_a_database(match):
        location, match = Location(match), in_file
    elif match and names_a_file(match) and not location.has_match(match):  # `export last > last`
        _write(kind, _logs_of_file(kind, match, in_file, public), lambda _: None)
        return
    elif in_file:
        raise InputError("--match picks a match from a file: name the file too")
    with location.open() as host:
        selection = Selection(bot=bot, tournament=tournament)
        if (bot or tournament) and not host.newest(selection, 1):
            raise InputError("no match fits that selection: `barpoint list` shows the names")
        ids = host.ids(selection) if match is None else [host.find(match)]
        if kind in _OF_ONE_MATCH and len(ids := list(islice(ids, 2))) != 1:
            raise InputError(f"one {kind} file holds one match: give `last`, or an id from `list`")
        analysis = (lambda _: None) if public else host.analysis
        logs = (stored_log(host, each, public=public) for each in ids)
        _write(kind, map(_replayed, logs) if kind in _TABLES else logs, analysis)


def _logs_of_file(kind: str, path: str, match: str | None, public: bool) -> Iterator[list[Event]]:
    logs: Iterable[list[Event]] = [log_in_file(path, match)] if match else logs_in(path)
    if kind in _OF_ONE_MATCH and len(logs := list(islice(logs, 2))) > 1:
        raise InputError(f"one {kind} file holds one match: add --match, with `last` or an id")
    log = None
    for log in map(_replayed, logs):  # the writers need a sound log, and anyone may edit a file
        yield _public(log) if public else log
    if log is None:
        raise InputError(f"{path} holds no match")


def _replayed(log: list[Event]) -> list[Event]:
    """So that a damaged one is named."""
    replay(log, allow_imported=True)
    return log


def _public(log: list[Event]) -> list[Event]:
    if log[-1].HasField("match_ended"):
        make_public(log[-1].match_ended)
    else:
        for event in log:
            hide_notes(event)
    return log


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
