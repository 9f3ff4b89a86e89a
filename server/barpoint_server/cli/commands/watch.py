"""`barpoint watch`."""

from typing import Annotated

from typer import Argument, Option

from barpoint_referee.text.json_form import to_dict, to_line
from barpoint_referee.text.narration import describe
from barpoint_server.cli import options
from barpoint_server.cli.display import terminal
from barpoint_server.cli.host.location import locate
from barpoint_server.files.scenes import scenes, write_text


def command(
    match: Annotated[str | None, Argument(metavar="MATCH", help=options.MATCH_HELP)] = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: Annotated[bool, Option("--json", help="Print each event as a line of JSON.")] = False,
) -> None:
    with locate(db, server, token, ca).open() as host:
        if match is None:
            for event, brief in host.follow_all():
                words = f"{event.match_id}  {describe(event, brief.started)}"
                print(to_line(to_dict(event)) if json else words, flush=True)
        elif json:
            for event in host.follow(match):
                print(to_line(to_dict(event)), flush=True)
        elif terminal.is_terminal():
            terminal.animate(scenes(host.follow(match)))
        else:
            for line in write_text(host.follow(match)):
                print(line, flush=True)
