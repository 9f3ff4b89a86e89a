"""The process that referees one batch: FOLDER, where it reads `batch` and writes `report`."""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Collection
from pathlib import Path

from barpoint.v1.tournament_pb2 import TournamentPlan
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_server.bots.output import BotError, collect_outputs
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Matchmaker, Priority
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.runs.local import refereeing
from barpoint_server.scheduling.batch import Batch, Report
from barpoint_server.store.database import Database
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.process import collect_seldom


class _BatchMatchmaker(Matchmaker, Observer):
    """What starts the ordered matches in turn, and puts their logs in the report."""

    priority = Priority.SCHEDULED

    def __init__(self, referee: Referee, batch: Batch, report: Report) -> None:
        self.done = asyncio.Event()
        self._referee = referee
        self._batch = batch
        self._report = report
        self._waiting = deque(enumerate(batch.orders))
        self._running: dict[LiveMatch, int] = {}
        referee.lobby.add_matchmaker(self)
        referee.observers.append(self)

    def offer(self, bots: Collection[str]) -> None:
        lobby = self._referee.lobby
        while self._waiting and len(self._running) < self._batch.concurrency:
            index, order = self._waiting[0]
            started = order.started
            first, second = (lobby.room(name, started.variant) for name in started.bots)
            if not (first and second):
                return
            self._waiting.popleft()
            terms, lineup = terms_from(started), lineup_from(started)
            live = self._referee.create(terms, lineup, order.secret, seed_secret=order.seed_secret)
            self._running[live] = index
            self._referee.seats.fill(live, first, second)

    def match_ended(self, live: LiveMatch) -> None:
        if self._referee.lobby.closed:  # it was aborted, so it is still due
            return
        self._report.logs[self._running.pop(live)] = live.whole_log()
        self._referee.lobby.offer(live.match.lineup.bots[0])
        if not (self._waiting or self._running):
            self.done.set()


async def _play(
    batch: Batch, plan: Plan, database: Database, log_dir: Path, report: Report
) -> None:
    began_at = time.monotonic() - time.process_time()  # the imports are start-up too
    async with refereeing(plan, batch.specs, database, ListenConfig(), log_dir) as (server, bots):
        slow = server.referee.warm_ups.slow
        for bot in batch.slow.intersection(plan.bots):
            slow[bot, plan.digests.get(bot, "")] = terms_from(batch.orders[0].started)
        await bots.start()
        report.start_up_seconds = time.monotonic() - began_at
        if batch.orders:
            matchmaker = _BatchMatchmaker(server.referee, batch, report)
            server.referee.lobby.offer(batch.specs[0].name)
            await bots.play_until(matchmaker.done.wait())
            report.seconds = time.monotonic() - began_at - report.start_up_seconds
            report.slow = frozenset(bot for bot, _ in slow)


def _plan(batch: Batch) -> Plan:
    """As much of a plan as says which processes to start. The terms are in the orders."""
    message = TournamentPlan(
        name="batch",  # so that changed code stops it
        variant=batch.variant,
        bots=[spec.entrant for spec in batch.specs],
        matches=len(batch.orders),
        concurrency=batch.concurrency,
    )
    return read_plan(message)


def _check_code(batch: Batch, plan: Plan) -> None:
    """So that a stale copy on a worker cannot play unnoticed."""
    for spec in batch.specs:
        found = plan.digests.get(spec.name)
        if found != batch.digests.get(spec.name, found):
            fault = "differs from the one that the run began with" if found else "is missing"
            raise InputError(f"the code of {quoted(spec.text, 200)} in {Path.cwd()} {fault}")


def main(scratch: Path) -> None:
    configure_logs(logging.WARNING)
    collect_seldom()
    batch: Batch = pickle.loads((scratch / "batch").read_bytes())
    report, log_dir = Report(), scratch / "logs"
    with contextlib.suppress(OSError):  # without a shared folder, the worker's own serves
        os.chdir(batch.folder)
    try:
        plan = _plan(batch)
        _check_code(batch, plan)
        with Database(str(scratch / "scratch.db"), create=True, durable=False) as database:
            asyncio.run(_play(batch, plan, database, log_dir, report))
    except BotError as error:  # without its path, which is the worker's
        report.failure, report.failure_output = error.what, error.output
        report.to_mend = error.to_mend
    except InputError as error:
        report.failure = str(error)
    report.outputs = collect_outputs(log_dir, [spec.name for spec in batch.specs])
    (scratch / "report").write_bytes(pickle.dumps(report))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
