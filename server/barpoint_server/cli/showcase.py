"""What `demo` shows."""

import asyncio
import logging
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

import typer

from barpoint.v1 import event_pb2, tournament_pb2
from barpoint_client.specs import read_spec
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.tournament.plan import read_plan
from barpoint_server.cli.display import terminal
from barpoint_server.cli.options import DEFAULT_DB
from barpoint_server.cli.sources import follow_log
from barpoint_server.files.scenes import scenes
from barpoint_server.runs.local import LocalRun
from barpoint_server.scheduling.local import LocalScheduler
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.tasks import Interruption, first_of

_SECONDS_PER_MOVE = 0.05  # on a terminal, since bots move too fast to follow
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
        played = [asyncio.run(_play(variant, database, log_dir)) for variant in VARIANTS]
    command = "barpoint" if shutil.which("barpoint") else shlex.quote(sys.argv[0])
    implied = os.environ.get("BARPOINT_DB") or DEFAULT_DB
    flag = "" if db == implied else f" --db {shlex.quote(database.name)}"
    print(_NEXT_STEPS.format(barpoint=command, match=played[-1], db=flag))


async def _play(variant: str, database: Database, log_dir: Path) -> str:
    """Play one match while a thread draws it from the log. Returns its id."""
    interruption, stopped = Interruption(), threading.Event()
    specs = [read_spec("search"), read_spec("greedy")]
    bots = [spec.entrant for spec in specs]
    plan = read_plan(tournament_pb2.TournamentPlan(variant=variant, bots=bots, concurrency=1))
    drawings: list[asyncio.Task[None]] = []

    def draw(match_id: str) -> None:
        events = follow_log(MatchReader(database), match_id, stopped)
        drawings.append(asyncio.create_task(asyncio.to_thread(_show, events)))

    def follow(director: LocalScheduler, _: object) -> None:
        director.on_start = lambda live: live.when_stored(lambda: draw(live.match.id))

    run = LocalRun(plan, specs, log_dir, on_open=follow)
    try:
        await run.play(database, interruption.happened)
        await first_of(asyncio.gather(*drawings), interruption.happened.wait())
    finally:
        stopped.set()
        interruption.restore()
    if interruption.signal:
        raise typer.Exit(128 + interruption.signal)
    assert run.agenda is not None
    (result,) = run.agenda.ledger().ties[0].results.values()
    return result.match_id


def _show(events: Iterator[event_pb2.Event]) -> None:
    if terminal.is_terminal():
        terminal.animate(scenes(events), _SECONDS_PER_MOVE)
    else:
        moves = 0
        for scene in scenes(events):
            if scene.event.seq == 1:
                print(f"Match {scene.event.match_id}")
            print(scene.line)
            moves += scene.moved
            due = scene.moved and moves % _MOVES_PER_PRINTED_BOARD == 1
            if due or scene.event.HasField("game_ended"):
                print("", *scene.board(), "", sep="\n")
    print(flush=True)
