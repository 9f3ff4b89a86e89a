"""Running a series from the command line."""

import asyncio
import logging
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import Progress

from barpoint.v1 import game_pb2
from barpoint_client.channel import DEFAULT_SERVER
from barpoint_client.specs import Kind
from barpoint_referee import wire
from barpoint_server.cli.output import note, print_json, table
from barpoint_server.logs import configure_logs
from barpoint_server.runs.bot_log import check_log_dir
from barpoint_server.runs.series import Series, play_series
from barpoint_server.services.address import ANY_LOOPBACK_PORT, Address
from barpoint_server.store.database import Database
from barpoint_server.tasks import Interruption


def run_series(series: Series, db: str, listen: str | None, log_dir: Path, json: bool) -> int:
    kinds = {bot.kind for bot in series.bots}
    if Kind.REMOTE in kinds:
        listen = listen or DEFAULT_SERVER
    address = Address.read(listen) if listen else ANY_LOOPBACK_PORT
    address.check_servable()
    check_log_dir(log_dir)
    if Kind.REMOTE in kinds:
        note(f"Waiting for remote bots on {listen}")
    configure_logs(logging.WARNING)
    hidden = Kind.HUMAN in kinds or not sys.stderr.isatty()

    async def play(database: Database) -> int:
        interruption = Interruption()
        with Progress(console=Console(stderr=True), transient=True, disable=hidden) as bar:
            task = bar.add_task("playing", total=series.matches)
            stop = interruption.happened
            await play_series(series, database, address, log_dir, stop, lambda: bar.advance(task))
        return interruption.signal

    with Database(db, create=True, durable=False) as database:
        signal = asyncio.run(play(database))
    summary = _summary(series)
    if json:
        print_json(summary)
    else:
        rows = [list(bot.values()) for bot in summary["bots"]]
        print(*table(("Bot", "Wins", "Draws", "Losses", "Points"), rows, "<>>>>"), sep="\n")
    return 128 + signal if signal else 0


def _summary(series: Series) -> dict[str, Any]:
    bots = {b.name: Counter(wins=0, draws=0, losses=0, points=0) for b in series.bots}
    for result in series.results:
        for number, seat in enumerate(result.seats):
            bots[seat.bot]["points"] += seat.score
            bots[seat.bot]["draws"] += result.result == game_pb2.RESULT_DRAW
            bots[seat.bot]["wins"] += result.winner == number
            bots[seat.bot]["losses"] += result.winner == 1 - number
    return {
        "matches": len(series.results),
        "decisions": sum(seat.decisions for r in series.results for seat in r.seats),
        "seconds": round(series.seconds, 3),
        "endings": Counter(wire.ending_name(result.ending) for result in series.results),
        "bots": [{"name": name, **counts} for name, counts in bots.items()],
    }
