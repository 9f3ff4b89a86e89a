"""`barpoint replay`."""

import sys
from typing import Annotated

from typer import Argument, Option

from barpoint_referee.errors import InputError
from barpoint_referee.text.json_form import to_dict
from barpoint_server.cli import options
from barpoint_server.cli.display import terminal
from barpoint_server.cli.display.output import print_json
from barpoint_server.cli.host.location import locate_logs
from barpoint_server.files.scenes import scenes, write_text


def command(
    match: Annotated[
        str, Argument(metavar="MATCH", help=f"{options.MATCH_HELP} Or a JSONL or .mat file.")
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
    events = locate_logs(db, server, token, ca).load_log(match, in_file)
    if seq and seq > len(events):
        raise InputError(f"the match has events 1 to {len(events)}, and no event {seq}")
    if json:
        print_json({"events": [to_dict(event) for event in events]})
    elif terminal.is_terminal() and sys.stdin.isatty():
        terminal.step_through(list(scenes(events)), seq)
    else:
        print(*write_text(events, boards=True), sep="\n")
