"""What `demo` shows."""

import asyncio
import logging
import shlex
import shutil
import sys
from pathlib import Path

import typer

from barpoint.v1 import event_pb2
from barpoint_client.specs import read_spec
from barpoint_referee.terms import Terms
from barpoint_referee.variants import VARIANTS, make_variant
from barpoint_server.cli import terminal
from barpoint_server.cli.options import DEFAULT_DB
from barpoint_server.formats.scenes import scenes
from barpoint_server.logs import configure_logs
from barpoint_server.runs.series import Series, play_series
from barpoint_server.services.address import ANY_LOOPBACK_PORT
from barpoint_server.store.archive import Archive
from barpoint_server.store.database import Database
from barpoint_server.tasks import Interruption

_SECONDS_ON_SCREEN = 12  # for all the games together: bots move too fast to follow
_MOVES_PER_PRINTED_BOARD = 25

_NEXT_STEPS = """\
Every match is logged. Step through one, and check its moves and dice:

    {barpoint} replay {match}{db}
    {barpoint} verify{db}

To write a bot, save this as mybot.py:

    def choose(prompt):
        return prompt.actions[0]

Then let it play:

    {barpoint} match grasshopper mybot.py random --matches 20{db}"""


def show_each_variant(db: str, log_dir: Path) -> None:
    configure_logs(logging.WARNING)
    with Database(db, create=True, durable=False) as database:
        for variant in VARIANTS:
            series = Series(
                Terms(make_variant(variant)), (read_spec("search"), read_spec("greedy"))
            )
            asyncio.run(_play(series, database, log_dir))
            match_id = series.results[0].match_id
            _show(Archive(database).load(match_id).events)
            print()
    command = "barpoint" if shutil.which("barpoint") else shlex.quote(sys.argv[0])
    flag = "" if db == DEFAULT_DB else f" --db {shlex.quote(database.name)}"
    print(_NEXT_STEPS.format(barpoint=command, match=match_id, db=flag))


async def _play(series: Series, database: Database, log_dir: Path) -> None:
    interruption = Interruption()
    await play_series(series, database, ANY_LOOPBACK_PORT, log_dir, interruption.happened)
    interruption.restore()
    if interruption.signal:
        raise typer.Exit(128 + interruption.signal)


def _show(events: list[event_pb2.Event]) -> None:
    game = list(scenes(events))
    moves = [scene for scene in game if scene.moved]
    if terminal.is_terminal():
        terminal.animate(game, _SECONDS_ON_SCREEN / len(VARIANTS) / len(moves))
        return
    drawn = {scene.event.seq for scene in moves[::-_MOVES_PER_PRINTED_BOARD]}
    print(f"Match {events[0].match_id}")
    for scene in game:
        print(scene.line)
        if scene.event.seq in drawn:
            print("", *scene.board(), "", sep="\n")
