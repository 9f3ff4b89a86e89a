"""`barpoint demo`."""

import asyncio
import logging
import os
import shlex
import shutil
import sys
import threading
from collections.abc import Iterator

from typer import Exit

from barpoint.v1 import event_pb2, tournament_pb2
from barpoint_client.specs import read_spec
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.tournament.plan import read_plan
from barpoint_server.cli import options
from barpoint_server.cli.display import terminal
from barpoint_server.files.scenes import scenes
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.observer import Observer
from barpoint_server.runs.local import LocalRun
from barpoint_server.store.log_follower import follow_log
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


def command(
    log_dir: options.LogDir = options.DEFAULT_LOG_DIR, db: options.Db = options.DEFAULT_DB
) -> None:
    configure_logs(logging.WARNING)
    specs = [read_spec("search"), read_spec("greedy")]
    bots = [spec.entrant for spec in specs]
    for variant in VARIANTS:
        plan = read_plan(tournament_pb2.TournamentPlan(variant=variant, bots=bots, concurrency=1))
        run = LocalRun(plan, specs, log_dir, db)
        with run.opened():
            match_id = asyncio.run(_play(run))
    barpoint = "barpoint" if shutil.which("barpoint") else shlex.quote(sys.argv[0])
    implied = os.environ.get("BARPOINT_DB") or options.DEFAULT_DB
    flag = "" if db == implied else f" --db {shlex.quote(run.database.name)}"
    print(_NEXT_STEPS.format(barpoint=barpoint, match=match_id, db=flag))


async def _play(run: LocalRun) -> str:
    """Play one match, and show it. Returns its id."""
    interruption, drawing = Interruption(), _Drawing(MatchReader(run.database))
    run.observers.append(drawing)
    try:
        await run.play(interruption.happened)
        await first_of(asyncio.gather(*drawing.threads), interruption.happened.wait())
    finally:
        drawing.stopped.set()
        interruption.restore()
    if interruption.signal:
        raise Exit(128 + interruption.signal)
    return drawing.match_id


class _Drawing(Observer):
    """A thread that draws a match from its log, at a pace that people can follow."""

    def __init__(self, reader: MatchReader) -> None:
        self.match_id = ""
        self.threads: list[asyncio.Task[None]] = []
        self.stopped = threading.Event()
        self._reader = reader

    def match_opened(self, live: LiveMatch) -> None:
        self.match_id = live.match.id
        live.when_stored(self._start)

    def _start(self) -> None:
        events = follow_log(self._reader, self.match_id, self.stopped)
        self.threads.append(asyncio.create_task(asyncio.to_thread(_show, events)))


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
