"""`replay`, `verify` and `export`."""

import sys
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Annotated

from typer import Argument, Exit, Option

from barpoint_referee.errors import InputError, unknown
from barpoint_server.cli import options


def replay(
    match: Annotated[
        str, Argument(metavar="MATCH", help=f"{options.MATCH_HELP} Or an exported file.")
    ],
    in_file: Annotated[
        str | None, Option("--match", metavar="ID", help="Which match of a file. [default: last]")
    ] = None,
    seq: Annotated[
        int | None, Option(min=1, metavar="N", help="The event that a terminal opens at.")
    ] = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    """Step forward and back through a match. Into a pipe, print it with its boards."""
    from barpoint_referee.text.json_form import to_dict
    from barpoint_server.cli.display import terminal
    from barpoint_server.cli.display.output import print_json
    from barpoint_server.cli.sources import load_log, locate_logs
    from barpoint_server.files.scenes import scenes, write_text

    events = load_log(match, locate_logs(db, server, token, ca), in_file)
    if seq and seq > len(events):
        raise InputError(f"the match has events 1 to {len(events)}, and no event {seq}")
    if json:
        print_json({"events": [to_dict(event) for event in events]})
    elif terminal.is_terminal() and sys.stdin.isatty():
        terminal.step_through(list(scenes(events)), seq)
    else:
        print(*write_text(events, boards=True), sep="\n")


def verify(
    file: Annotated[
        str | None,
        Argument(metavar="FILE", help="An exported file, - for stdin, or one match's id."),
    ] = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    """Check logs against the rules, the clocks and the dice. Exits 1 if any is wrong."""
    from barpoint_server.cli import verdicts
    from barpoint_server.cli.sources import Location, locate_logs, names_a_file, open_source
    from barpoint_server.files.jsonl import read_logs
    from barpoint_server.store.database import Database, names_a_database
    from barpoint_server.store.reader import MatchReader, Selection
    from barpoint_server.verify.verdict import verify_database, verify_logs, verify_stored

    location, only_logs = locate_logs(db, server, token, ca), True
    if file and names_a_database(file):
        location, file = Location(file), None
    if file and names_a_file(file):
        verdict = verify_logs(read_logs(file))
        if not verdict.matches:
            raise InputError(f"{file} holds no events")
    elif location.server:
        with open_source(location) as source:
            ids = source.ids(Selection()) if file is None else [source.find(file)]
            verdict = verify_logs(map(source.log, ids))
    else:
        only_logs = False
        location.say_what_is_read()
        with Database(location.db) as database:
            if file is None:
                verdict = verify_database(database)
            else:
                reader = MatchReader(database)
                verdict = verify_stored(reader, [reader.find(file)])
    if json:
        verdicts.print_as_json(verdict)
    else:
        verdicts.print_in_words(verdict, only_logs=only_logs)
    raise Exit(0 if verdict.ok else 1)


def export(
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
    """Write one match to stdout, or all of them, oldest first."""
    from barpoint.v1.event_pb2 import Event
    from barpoint_server.cli.sources import locate_logs, open_source
    from barpoint_server.files import jsonl, mat, scenes
    from barpoint_server.store.reader import Selection
    from barpoint_server.web import offline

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
    with open_source(locate_logs(db, server, token, ca)) as source:
        selection = Selection(bot=bot, tournament=tournament)
        if (bot or tournament) and not source.newest(selection, 1):
            raise InputError("no match fits that selection: `barpoint list` shows the names")
        ids = source.ids(selection) if match is None else [source.find(match)]
        if form.lower() in ("mat", "html") and len(ids := list(islice(ids, 2))) != 1:
            raise InputError(
                f"one {form.lower()} file holds one match: give `last`, or an id from `list`"
            )
        for match_id in ids:
            lines = writers[form.lower()](source.log(match_id, public=public))
            sys.stdout.writelines(f"{line}\n" for line in lines)
