"""Playing batches on a worker, one after another."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from barpoint.v1.tournament_pb2 import TournamentPlan
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.match.results import FAULTS
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_server.bots.output import BYTES_A_BATCH, BotError, NewOutput
from barpoint_server.bots.sandbox.checks import check_sandbox
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Matchmaker, Priority
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.runs import shipping
from barpoint_server.runs.faults import Faults
from barpoint_server.runs.refereeing import refereeing, scratch_referee, server_for
from barpoint_server.scheduling.batch import Batch, Failure, Order, Report
from barpoint_server.store.database import Database
from barpoint_server.store.prints import end_of
from barpoint_server.support.tasks import background, until


class _Running(NamedTuple):
    """A referee, with the bots that are running on it."""

    specs: Sequence[BotSpec]
    plan: TournamentPlan  # which has their digests and limits
    referee: Referee
    bots: StartedBots


class BatchPlayer:
    """On the command's machine, it keeps a batch's bots running in case the next has them too."""

    def __init__(self, database: Database, log_dir: Path) -> None:
        self._database = database
        self._log_dir = log_dir
        self._output = NewOutput(log_dir)
        self._running: _Running | None = None
        self._stack = contextlib.AsyncExitStack()

    async def play(self, batch: Batch) -> Report:
        report, plan = Report(), _plan(batch)
        faults = Faults(plan)
        try:
            if self._running and self._running[:2] != (batch.specs, plan.message):
                await self.aclose()
                self._collect_output(Report() if batch.is_trial else report, [])
            if batch.specs:
                await self._play(batch, plan, faults, report)
        except BotError as error:
            report.failures.append(Failure.of(error))
        except (InputError, OSError) as error:
            report.failures.append(Failure(str(error)))
        report.failures += map(Failure.of, faults.by_bot.values())
        if report.failures or batch.is_trial or not (batch.is_local and batch.orders):
            await self.aclose()
        self._collect_output(report, batch.bots)
        return report

    async def aclose(self) -> None:
        """End the bots that are running."""
        self._running = None
        await self._stack.aclose()

    def _collect_output(self, report: Report, bots: Sequence[str]) -> dict[str, bytes]:
        """Add what is new to the report. Nothing is left for a later bot of the same name."""
        new = self._output.read(bots)
        for bot, output in new.items():
            kept = max(BYTES_A_BATCH, len(output))  # one look is bounded already, for each process
            report.outputs[bot] = (report.outputs.get(bot, b"") + output)[-kept:]
        if not self._running:
            self._output.delete_files()
        return new

    async def _play(self, batch: Batch, plan: Plan, faults: Faults, report: Report) -> None:
        began_at = time.monotonic()
        if not self._running:
            specs, report.missing = self._find(batch, plan)
            if report.missing:
                return
            self._running = await self._start(batch, plan, specs, faults)
        report.start_up_seconds = time.monotonic() - began_at
        if batch.orders and not faults.by_bot:
            *_, referee, bots = self._running

            def note_end(index: int) -> None:
                if batch.prints_by_match:
                    new = self._collect_output(report, batch.bots)
                    report.prints[index] = {bot: end_of(text) for bot, text in new.items()}

            matchmaker = _BatchMatchmaker(referee, batch, report, note_end)
            with contextlib.closing(matchmaker):
                await bots.play_until(matchmaker.played())
            report.seconds = time.monotonic() - began_at - report.start_up_seconds
            report.slow = frozenset(bot for bot, _ in referee.warm_ups.slow)

    def _find(self, batch: Batch, plan: Plan) -> tuple[Sequence[BotSpec], list[str]]:
        """The bots as they are here, and the names of those whose code has yet to be sent."""
        specs, missing = shipping.find_bots(batch)
        if plan.sandbox and not (missing or batch.is_local):
            strangers = [spec for spec in specs if spec.name not in batch.hosts_own]
            check_sandbox(plan.sandbox, strangers, self._database.location)
        return specs, missing

    async def _start(
        self, batch: Batch, plan: Plan, specs: Sequence[BotSpec], faults: Faults
    ) -> _Running:
        tried = plan.forfeits and bool(batch.orders)  # every bot is, before such a run begins
        ready = await faults.prepare(specs, self._log_dir, batch.bots if tried else ())
        referee = scratch_referee(self._database)
        slow = referee.warm_ups.slow
        for bot in batch.slow.intersection(batch.bots):
            started = batch.orders[0].started
            terms = terms_from(started).as_for(list(started.bots).index(bot))
            slow[bot, plan.digests.get(bot, "")] = terms
        server = None if all(spec.is_engine for spec in ready) else server_for(referee, plan)
        running = refereeing(
            referee, server, plan, ready, self._log_dir, marks_decisions=batch.prints_by_match
        )
        bots = await self._stack.enter_async_context(running)
        await bots.start(faults.note, again=tried)
        return _Running(batch.specs, plan.message, referee, bots)


class _BatchMatchmaker(Matchmaker, Observer):
    """What starts the ordered matches in turn, and puts their logs in the report."""

    priority = Priority.SCHEDULED

    def __init__(
        self, referee: Referee, batch: Batch, report: Report, on_end: Callable[[int], None]
    ) -> None:
        self._done = asyncio.Event()
        self._referee = referee
        self._batch = batch
        self._report = report
        self._on_end = on_end
        self._concurrency = batch.concurrency
        self._waiting = deque(_in_order_of_play(batch))
        self._running: dict[LiveMatch, int] = {}
        self._last_start_at = time.monotonic() + batch.seconds
        referee.lobby.add_matchmaker(self)
        referee.observers.append(self)
        referee.lobby.offer(batch.bots[0])

    async def played(self) -> None:
        async with background(*[self._cut_trial_short()] if self._batch.is_trial else []):
            await self._done.wait()

    async def _cut_trial_short(self) -> None:
        """Only once the bot has answered again, or one that hangs would pass."""

        def answers() -> int:
            bot = self._batch.bots[0]
            matches = (live.match for live in self._running)
            return sum(match.decisions_made[match.lineup.bots.index(bot)] for match in matches)

        await asyncio.sleep(self._batch.seconds)
        so_far = answers()
        await until(lambda: answers() > so_far)
        for live in self._running:
            self._referee.abort(live, "the trial is over")

    def close(self) -> None:
        self._referee.lobby.remove_matchmaker(self)
        self._referee.observers.remove(self)

    def offer(self, bots: Collection[str]) -> None:
        lobby = self._referee.lobby
        while self._waiting and len(self._running) < self._concurrency:
            index, order = self._waiting[0]
            started = order.started
            if not (streams := lobby.streams_for(started.bots, started.variant, order.secret)):
                return
            self._waiting.popleft()
            terms, lineup = terms_from(started), lineup_from(started)
            live = self._referee.create(terms, lineup, order.secret, seed_secret=order.seed_secret)
            self._running[live] = index
            self._referee.seats.fill(live, *streams)

    def match_ended(self, live: LiveMatch) -> None:
        assert live.result is not None
        index = self._running.pop(live)
        self._report.logs[index], self._report.results[index] = live.whole_log(), live.result
        self._on_end(index)
        self._referee.lobby.offer(live.match.lineup.bots[0])
        has_failed = self._batch.is_trial and live.result.ending in FAULTS
        if has_failed or time.monotonic() > self._last_start_at:
            self._waiting.clear()  # they are still due, so another batch will have them
        if not (self._waiting or self._running):
            self._done.set()


def _in_order_of_play(batch: Batch) -> list[tuple[int, Order]]:
    """A sandbox never sees dice twice. So that it need not start for each pair, seconds go last."""
    orders = list(enumerate(batch.orders))
    if not batch.plan.sandbox:
        return orders
    first_with = {order.secret: index for index, order in reversed(orders) if order.secret}
    return sorted(orders, key=lambda each: first_with.get(each[1].secret or b"", each[0]) < each[0])


def _plan(batch: Batch) -> Plan:
    """As much of the run's plan as says which processes to start. The terms are in the orders."""
    whole = batch.plan
    message = TournamentPlan(
        name="batch",  # so that changed code stops it
        variant=whole.variant,
        bots=[bot for bot in whole.bots if bot.name in batch.bots or not batch.orders],
        matches=batch.concurrency,
        concurrency=batch.concurrency if batch.orders else 1,
        sandbox=whole.sandbox,
        limits=whole.limits,
        on_failure=whole.on_failure,
    )
    return read_plan(message)
