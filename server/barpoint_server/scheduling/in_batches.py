"""Playing a tournament on workers: sending out batches, and storing the logs that come back."""

import asyncio
import math
from collections import Counter
from dataclasses import dataclass, field, replace

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.results import MatchResult
from barpoint_referee.match.terms import announcement
from barpoint_referee.tournament.schedule import Tie
from barpoint_server.bots.output import BotError, WorkerOutputs
from barpoint_server.bots.supervisor import CRASHES_IN_A_ROW
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.warm_ups import warn_of_cold_start
from barpoint_server.scheduling.batch import Batch, Order, Report, Workers, verified
from barpoint_server.scheduling.due import Place, TieKey
from barpoint_server.scheduling.scheduler import Scheduler
from barpoint_server.store.committer import Committer
from barpoint_server.store.tournaments import StoredTournament
from barpoint_server.store.writer import LogUpdate
from barpoint_server.support.tasks import background

_FIRST_MATCHES = 4  # for each match at once, until the bots' pace is known
_MOST_MATCHES = 500
_BATCH_SECONDS = 10
_PLAY_FOR_START_UP = 10  # a batch lasts at least this many times as long as it takes to start
_BATCHES_A_WORKER = 3  # with those that wait to be stored
_LAST_COMMITS_SECONDS = 3
_MOVED = "the run moved to a cluster"


@dataclass(eq=False)
class _SentBatch:
    """A batch, from when it is sent until it is stored."""

    tie: Tie
    batch: Batch
    places: list[Place]  # of each order
    report: asyncio.Task[Report]
    over: asyncio.Event = field(default_factory=asyncio.Event)


class BatchScheduler(Scheduler[_SentBatch]):
    """The scheduler of a tournament whose matches are played by workers.

    A match is in one batch at a time, and only this process stores it: so it is stored once.
    """

    def __init__(
        self,
        tournament: StoredTournament,
        committer: Committer,
        workers: Workers,
        empty: Batch,
        outputs: WorkerOutputs,
    ) -> None:
        """`empty` has the bots that may play, and no orders."""
        super().__init__(tournament, committer)
        self._workers = workers
        self._empty = empty
        self._outputs = outputs
        self._sent: dict[_SentBatch, asyncio.Task[None]] = {}  # oldest first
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
            self._cancel_unwanted()
            if tasks := list(self._sent.values()):  # so that all that is stored is counted
                await asyncio.wait(tasks, timeout=_LAST_COMMITS_SECONDS)
            for task in tasks:
                task.cancel()

    def absent(self) -> list[str]:
        return [] if self._workers.count else ["a worker"]

    async def _resume_matches(self) -> None:
        """Workers play only whole matches, so one that a live run left is played again."""
        claims, name = self._committer.claims, self.plan.name
        assert self._store is not None
        for match_id in await asyncio.to_thread(claims.unfinished, name):
            if replayed := await asyncio.to_thread(claims.replay, match_id):
                rematch = tournament_pb2.RematchRuling(match_ids=[match_id])
                ruling = tournament_pb2.Ruling(rematch=rematch, reason=_MOVED)
                await asyncio.to_thread(self._store.add_own_ruling, name, ruling, self._owner)
                live = LiveMatch(replayed.match, stored=replayed.events)
                live.match.abort(_MOVED)
                live.queue_events()
                await self._commit(live.take_update())

    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        self._cancel_unwanted()

    def _start_due_matches(self) -> None:
        workers = max(self._workers.count, 1)  # a batch that waits lets a cluster scale up
        playing = sum(not sent.report.done() for sent in self._sent)
        room = min(workers - playing, workers * _BATCHES_A_WORKER - len(self._sent))
        for _ in range(room):
            if self._due and not (self._ledger.paused or self._stopping):
                self._send(next(iter(self._due)), workers)

    def _is_wanted(self, sent: _SentBatch) -> bool:
        test = self._ledger.sprt
        decided = test is not None and bool(test.verdict)
        return not (self._stopping or decided or self._ledger.withdrawn.intersection(sent.tie))

    def _cancel_unwanted(self) -> None:
        for sent in self._sent:
            if not self._is_wanted(sent):
                sent.report.cancel()

    def _send(self, key: TieKey, workers: int) -> None:
        """A batch is all of one tie, so that it starts only two bots."""
        tie, concurrency = key[1], self._empty.concurrency
        share = math.ceil(self.plan.scheduled / workers)  # so that a short run is spread out too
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
        sent = _SentBatch(tie, batch, places, asyncio.create_task(self._workers.play(batch)))
        self._running.update(dict.fromkeys(places, sent))
        # An SPRT stores in the order of the schedule, to stop at the match that decides it.
        earlier = list(self._sent) if self.plan.sprt else []
        self._sent[sent] = asyncio.create_task(self._await_report(sent, earlier))

    async def _await_report(self, sent: _SentBatch, earlier: list[_SentBatch]) -> None:
        try:
            await asyncio.wait([sent.report])
            if not sent.report.cancelled():
                await self._receive(sent, sent.report.result(), earlier)
        except Exception as error:
            self._stopping = True
            if not self._failure.done():
                self._failure.set_result(error)
        finally:
            del self._sent[sent]
            sent.over.set()
            for place in sent.places:
                if self._running.get(place) is sent:
                    del self._running[place]
                    self._outdated.set()

    async def _receive(self, sent: _SentBatch, report: Report, earlier: list[_SentBatch]) -> None:
        self._outputs.append(report.outputs)
        for bot in report.slow - self._slow:
            warn_of_cold_start(bot)
        self._slow |= report.slow
        if report.seconds:
            seconds = max(_BATCH_SECONDS, _PLAY_FOR_START_UP * report.start_up_seconds)
            self._sizes[sent.tie] = math.ceil(len(report.logs) * seconds / report.seconds)
        updates = await asyncio.to_thread(_verify, sent.batch, report)
        for other in earlier:
            await other.over.wait()
        await self.update()  # for the latest rulings, and that the run is still ours
        for update in updates:
            if not self._is_wanted(sent):
                break
            assert update.result is not None
            await self._commit(update)
            self._count(update.result)
            self._count_crashes(update.result)
        self._cancel_unwanted()
        if report.failure and self._is_wanted(sent):
            raise failure_of(report, self._outputs)

    async def _commit(self, update: LogUpdate) -> None:
        if await self._committer.commit([update]):
            raise InputError(f"another process has written to match {update.match_id}")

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


def failure_of(report: Report, outputs: WorkerOutputs) -> BotError:
    what = f"on the worker {report.worker}, {report.failure}"
    return outputs.error(what, report.failure_output, report.to_mend)


def _verify(batch: Batch, report: Report) -> list[LogUpdate]:
    try:
        return [verified(batch.orders[index], log) for index, log in sorted(report.logs.items())]
    except LogError as error:
        raise InputError(f"the worker {report.worker} sent a wrong log: {error}") from None
