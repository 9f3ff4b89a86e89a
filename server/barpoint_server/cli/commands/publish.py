"""`barpoint publish`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from barpoint_referee.text.narration import counted, printable
from barpoint_server.cli import options
from barpoint_server.cli.display.output import print_json
from barpoint_server.publish.site import publish
from barpoint_server.store.database import Database


def command(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="A new or empty one, or a site to replace.")
    ],
    tournament: Annotated[
        str,
        Option(metavar="NAME", help="By default the contest, or else the only tournament."),
    ] = "",
    db: options.Db = options.DEFAULT_DB,
    json: options.Json = False,
) -> None:
    with Database(db) as database:
        published = publish(database, folder, tournament)
    if json:
        print_json({"folder": str(folder), **published._asdict()})
        return
    shown = printable(shlex.quote(str(folder)))
    print(f"Published {counted(published.matches, 'match', 'matches')} in {shown}.")
    print(f"Fingerprint: {published.fingerprint}")
    print(f"Announce that. Anyone with a copy can check it: barpoint verify {shown}")
    print(f"Put the folder on any file server, or try: python3 -m http.server -d {shown}")
