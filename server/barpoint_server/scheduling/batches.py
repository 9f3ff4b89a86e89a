"""Sending the matches that are due to the workers, and counting those that come back."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from barpoint.v1 import game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.results import MatchResult
from barpoint_referee.match.terms import announcement
from barpoint_referee.tournament.schedule import Tie
from barpoint_server.bots.supervisor import CRASHES_IN_A_ROW, BotError
from barpoint_server.live.warm_ups import warn_of_cold_start
from barpoint_server.runs.dask_client import DaskWorkers
from barpoint_server.scheduling.batch import Batch, Order, Report, verified
from barpoint_server.scheduling.due import Place, TieKey
from barpoint_server.scheduling.keeper import Keeper
from barpoint_server.scheduling.outputs import Outputs
from barpoint_server.scheduling.scheduler import Scheduler
from barpoint_server.store.tournaments import Record
from barpoint_server.store.writer import Entry
from barpoint_server.support.tasks import background

_FIRST_MATCHES = 4  # for each match at once, until the bots' pace is known
_MOST_MATCHES = 500
_BATCH_SECONDS = 10
_PLAY_FOR_START_UP = 10  # a batch lasts at least this many times as long as it takes to start
_BATCHES_A_THREAD = 3  # with those that wait to be stored
_LAST_COMMITS_SECONDS = 3


@dataclass(eq=False)
class _Errand:
    """A batch, from when it is sent until it is stored."""

    tie: Tie
    batch: Batch
    places: list[Place]  # of each order
    report: asyncio.Task[Report]
    over: asyncio.Event = field(default_factory=asyncio.Event)


class BatchScheduler(Scheduler[_Errand]):
    """A match is in one batch at a time, and only this process stores it: so it is stored once."""

    def __init__(
        self,
        record: Record,
        results: Sequence[MatchResult],
        empty: Batch,
        scheduler: DaskWorkers,
        keeper: Keeper,
        outputs: Outputs,
    ) -> None:
        """`empty` has the bots that may play, and no orders."""
        store = keeper.tournaments if record.plan.name else None
        super().__init__(record, store, keeper.lease.owner)
        self._results = {result.match_id: result for result in results}
        self._empty = empty
        self._scheduler = scheduler
        self._keeper = keeper
        self._outputs = outputs
        self._errands: dict[_Errand, asyncio.Task[None]] = {}  # oldest first
        self._sizes: dict[Tie, int] = {}
        self._slow: set[str] = set()
        self._crashes: Counter[str] = Counter()
        self._failure: asyncio.Future[Exception] = asyncio.Future()
        self._stopping = False

    async def run(self) -> None:
        try:
            async with background(super().run()):
                raise await asyncio.shield(self._failure)
        finally:
            self._stopping = True
            for errand in self._errands:
                errand.report.cancel()
            if tasks := list(self._errands.values()):  # so that all that is stored is counted
                await asyncio.wait(tasks, timeout=_LAST_COMMITS_SECONDS)
            for task in tasks:
                task.cancel()

    def absent(self) -> list[str]:
        return [] if self._scheduler.threads else ["a worker"]

    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        for errand in self._errands:
            if not self._wanted(errand):
                errand.report.cancel()

    def _looked(self) -> None:
        threads = max(self._scheduler.threads, 1)  # a batch that waits lets a cluster scale up
        playing = sum(not errand.report.done() for errand in self._errands)
        room = min(threads - playing, threads * _BATCHES_A_THREAD - len(self._errands))
        for _ in range(room):
            if self._due and not (self._ledger.paused or self._stopping):
                self._send(next(iter(self._due)), threads)

    def _wanted(self, errand: _Errand) -> bool:
        test = self._ledger.sprt
        decided = test is not None and bool(test.verdict)
        return not (self._stopping or decided or self._ledger.withdrawn.intersection(errand.tie))

    def _send(self, key: TieKey, threads: int) -> None:
        """A batch is all of one tie, so that it starts only two bots."""
        tie, concurrency = key[1], self._empty.concurrency
        share = math.ceil(self.plan.scheduled / threads)  # so that a short run is spread out too
        size = min(self._sizes.get(tie, _FIRST_MATCHES * concurrency), share, _MOST_MATCHES)
        orders: list[Order] = []
        places = []
        while key in self._due and len(orders) < max(size, concurrency):
            lineup, secret, seed_secret = self._next_match(key)
            started = announcement(self._ledger.terms, lineup, "")
            orders.append(Order(started.SerializeToString(), secret, seed_secret))
            places.append((lineup.round, lineup.slot))
        specs = [spec for spec in self._empty.specs if spec.name in tie]
        batch = replace(self._empty, specs=specs, orders=orders, slow=frozenset(self._slow))
        errand = _Errand(tie, batch, places, asyncio.create_task(self._scheduler.play(batch)))
        self._running.update(dict.fromkeys(places, errand))
        # An SPRT stores in the order of the schedule, to stop at the match that decides it.
        earlier = list(self._errands) if self.plan.sprt else []
        self._errands[errand] = asyncio.create_task(self._follow(errand, earlier))

    async def _follow(self, errand: _Errand, earlier: list[_Errand]) -> None:
        try:
            await asyncio.wait([errand.report])
            if not errand.report.cancelled():
                await self._receive(errand, errand.report.result(), earlier)
        except Exception as error:
            self._stopping = True
            if not self._failure.done():
                self._failure.set_result(error)
        finally:
            del self._errands[errand]
            errand.over.set()
            for place in errand.places:
                if self._running.get(place) is errand:
                    del self._running[place]
                    self._outdated.set()

    async def _receive(self, errand: _Errand, report: Report, earlier: list[_Errand]) -> None:
        self._outputs.append(report.outputs)
        for bot in report.slow - self._slow:
            warn_of_cold_start(bot)
        self._slow |= report.slow
        if report.seconds:
            seconds = max(_BATCH_SECONDS, _PLAY_FOR_START_UP * report.start_up_seconds)
            self._sizes[errand.tie] = math.ceil(len(report.logs) * seconds / report.seconds)
        entries = await asyncio.to_thread(_verify, errand.batch, report)
        for other in earlier:
            await other.over.wait()
        await self.look_again()  # for the latest rulings, and that the run is still ours
        for entry in entries:
            if not self._wanted(errand):
                break
            assert entry.result is not None
            await self._keeper.commit([entry])
            self._count(entry.result)
            self._count_crashes(entry.result)
        self._ledger_changed(set())
        if report.failure and self._wanted(errand):
            raise failure_of(report, self._outputs)

    def _count_crashes(self, result: MatchResult) -> None:
        """A batch may be too short for its own referee to see enough of them."""
        for number, seat in enumerate(result.seats):
            if result.ending != game_pb2.ENDING_CRASHED:
                self._crashes[seat.bot] = 0
            elif result.winner != number:
                self._crashes[seat.bot] += 1
            if self._crashes[seat.bot] == CRASHES_IN_A_ROW:
                what = f"{seat.bot} crashed {CRASHES_IN_A_ROW} times in a row"
                raise self._outputs.error_of(seat.bot, what)


def failure_of(report: Report, outputs: Outputs) -> BotError:
    what = f"on the worker {report.worker}, {report.failure}"
    return outputs.error(what, report.failure_output, report.to_mend)


def _verify(batch: Batch, report: Report) -> list[Entry]:
    try:
        return [verified(batch.orders[index], log) for index, log in sorted(report.logs.items())]
    except LogError as error:
        raise InputError(f"the worker {report.worker} sent a wrong log: {error}") from None
