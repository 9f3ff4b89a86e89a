"""Playing a tournament on workers: sending out batches, and storing the logs that come back."""

import asyncio
import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from barpoint.v1 import tournament_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.terms import announcement
from barpoint_referee.tournament.schedule import Tie
from barpoint_server.bots.output import BotError, WorkerOutputs
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.warm_ups import warn_of_cold_start
from barpoint_server.scheduling.batch import (
    Batch,
    Failure,
    Order,
    Report,
    Workers,
    forfeited,
    updates_from,
)
from barpoint_server.scheduling.batch_sizes import BatchSizes
from barpoint_server.scheduling.crashes import Crashes
from barpoint_server.scheduling.due import Place, TieKey
from barpoint_server.scheduling.judging import Judging
from barpoint_server.scheduling.scheduler import FORFEITS_AT_ONCE, Scheduler
from barpoint_server.scheduling.turns import Turns, growing_turns
from barpoint_server.store.committer import Committer
from barpoint_server.store.tournaments import StoredTournament
from barpoint_server.store.writer import LogUpdate
from barpoint_server.support.tasks import background

_BATCHES_A_WORKER = 3  # with those that wait to be stored
_LOCAL_SECONDS_AT_MOST = 3  # so that slow bots' first results are not held back
_EVENTS_A_COMMIT = 20_000
_LAST_COMMITS_SECONDS = 3
_MOVED = "the run moved to a cluster"
_MOVED_TO_CORES = "the run moved to --cores"


@dataclass(eq=False)
class _SentBatch:
    """A batch, from when it is sent until it is stored."""

    tie: Tie
    batch: Batch
    places: list[Place]  # of each order
    report: asyncio.Task[Report]
    is_forfeit: bool  # so it has gone to no worker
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
        on_failure: Callable[[BotError], bool],
        judging: Judging | None = None,
        turns: Turns | None = None,
    ) -> None:
        """`empty` has the bots that may play, and no orders.

        `on_failure` says whether a bot that has failed is now to forfeit, or raises its error.
        """
        super().__init__(tournament, committer, turns or growing_turns(tournament.plan), judging)
        self._workers = workers
        self._empty = empty
        self._outputs = outputs
        self._sent: dict[_SentBatch, asyncio.Task[None]] = {}  # oldest first
        self._on_failure = on_failure
        self._sizes = BatchSizes(empty.concurrency, is_local=workers.is_local)
        self._unsent = 0  # how many matches are due
        self._slow: set[str] = set()
        self._crashes = Crashes(outputs)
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
        here = {*self._empty.bots, *self._ledger.failed}  # not one that was replaced in mid-run
        bots = [bot for bot in self.plan.bots if bot not in here and self._due.of(bot)]
        return bots if self._workers.count else ["a worker"]

    async def _resume_matches(self) -> None:
        """Workers play only whole matches, so one that a live run left is played again."""
        claims, name = self._committer.claims, self.plan.name
        moved = _MOVED_TO_CORES if self._workers.is_local else _MOVED
        assert self._store is not None
        for match_id in await asyncio.to_thread(claims.unfinished, name):
            if replayed := await asyncio.to_thread(claims.replay, match_id):
                rematch = tournament_pb2.RematchRuling(match_ids=[match_id])
                ruling = tournament_pb2.Ruling(rematch=rematch, reason=moved)
                await asyncio.to_thread(self._store.add_own_ruling, name, ruling, self._owner)
                live = LiveMatch(replayed.match, stored=replayed.events)
                live.match.abort(moved)
                live.queue_events()
                await self._commit([live.take_update()])

    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        self._unsent = sum(map(self._ledger.unplayed, self._ledger.ties)) - len(self._running)
        self._cancel_unwanted()

    def _start_due_matches(self) -> None:
        if self._ledger.paused or self._stopping:
            return
        self._forfeit_due_matches()
        workers = max(self._workers.count, 1)  # a batch that waits lets a cluster scale up
        played = [sent for sent in self._sent if not sent.is_forfeit]
        playing = sum(not sent.report.done() for sent in played)
        for _ in range(min(workers - playing, workers * _BATCHES_A_WORKER - len(played))):
            if key := self._next_tie():
                self._send(key, self._size_of(key, self._unsent / workers))

    def _size_of(self, key: TieKey, share: float) -> int:
        """A batch ends with its tie's turn, if another tie is waiting."""
        size = self._sizes.of(key[1], share)
        left = self._due.turn_of(key).stop - self._due.next_of(key).number
        return min(size, left) if len(self._due) > 1 else size

    def _forfeit_due_matches(self) -> None:
        most = len(self._running) + FORFEITS_AT_ONCE
        for bot in self._ledger.failed:
            for key in list(self._due.of(bot)):
                if len(self._running) < most:
                    self._send(key, FORFEITS_AT_ONCE)

    def _next_tie(self) -> TieKey | None:
        """Of those furthest behind: one that no worker is playing, so that fewer bots start."""
        ready = set(self._empty.bots) - self._ledger.failed.keys()
        busy = {sent.tie for sent in self._sent if not sent.report.done()}
        first = None
        for key in self._due:
            if ready.issuperset(key[1]):
                if first and self._due.turn_of(key) != self._due.turn_of(first):
                    break
                if key[1] not in busy:
                    return key
                first = first or key
        return first

    def _is_wanted(self, sent: _SentBatch) -> bool:
        ledger = self._ledger
        if self._stopping or ledger.test_is_over or ledger.withdrawn.intersection(sent.tie):
            return False
        return sent.is_forfeit or not ledger.failure_among(sent.tie)

    def _cancel_unwanted(self) -> None:
        for sent in self._sent:
            if not self._is_wanted(sent):
                sent.report.cancel()

    def _send(self, key: TieKey, size: int) -> None:
        """A batch is all of one tie, so that it starts only two bots."""
        tie, places = key[1], []
        orders: list[Order] = []
        while key in self._due and len(orders) < size:
            terms, lineup, secret, seed_secret = self._next_match(key)
            started = announcement(terms, lineup, "")
            orders.append(Order(started.SerializeToString(), secret, seed_secret))
            places.append((lineup.round, lineup.slot))
        self._unsent -= len(orders)
        may_stop_early = self._workers.is_local and not self.plan.sprt  # which allows no gaps
        batch = replace(
            self._empty,
            specs=[spec for spec in self._empty.specs if spec.name in tie],
            orders=orders,
            seconds=_LOCAL_SECONDS_AT_MOST if may_stop_early else math.inf,
            slow=frozenset(self._slow),
        )
        if is_forfeit := bool(self._ledger.failure_among(tie)):
            report = asyncio.to_thread(forfeited, orders, self._ledger)
        else:
            report = self._play(batch)
        sent = _SentBatch(tie, batch, places, asyncio.create_task(report), is_forfeit)
        self._running.update(dict.fromkeys(places, sent))
        # An SPRT stores in the order of the schedule, to stop at the match that decides it.
        earlier = list(self._sent) if self.plan.sprt else []
        self._sent[sent] = asyncio.create_task(self._await_report(sent, earlier))

    async def _play(self, batch: Batch) -> Report:
        """The judge then takes the same worker's place, so that it slows no bot."""
        report = await self._workers.play(batch)
        if self._judging:
            began_at = time.monotonic()
            matches = [(report.results[index], log) for index, log in report.logs.items()]
            try:
                judged = await self._judging.with_luck(matches)
                report.results = dict(zip(report.logs, judged, strict=True))
            except InputError as error:  # they are stored first, or the judge would pick results
                report.failures.append(Failure(str(error)))
            report.seconds += time.monotonic() - began_at
        return report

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
        self._sizes.note(sent.tie, report)
        if not report.failures:
            await self.update()  # so that the worker has its next batch meanwhile
        is_trusted = self._workers.is_local or sent.is_forfeit
        updates = await asyncio.to_thread(updates_from, sent.batch, report, is_trusted)
        for other in earlier:
            await other.over.wait()
        await self.update()  # for the latest rulings, and that the run is still ours
        failures = list(report.errors(self._outputs, self.plan.forfeits))
        for some in _in_commits(self._until_verdict(updates)):
            if not self._is_wanted(sent):
                break
            await self._commit(some)
            for update in some:
                assert update.result is not None
                self._count(update.result)
                if error := self._crashes.count(update.result):
                    failures.append(error)
        self._cancel_unwanted()
        for error in failures if self._is_wanted(sent) else ():
            if self._on_failure(error):
                working = [spec for spec in self._empty.specs if spec.name != error.to_mend]
                self._empty = replace(self._empty, specs=working)  # even if it is replaced
                await self.forfeit(error.to_mend, error.what)

    def _until_verdict(self, updates: list[LogUpdate]) -> Iterator[LogUpdate]:
        test = copy.deepcopy(self._ledger.sprt)
        for update in updates:
            yield update
            if test and update.result:
                test.add(update.result)
                if test.verdict:
                    return

    async def _commit(self, updates: list[LogUpdate]) -> None:
        if lost := await self._committer.commit(updates):
            raise InputError(f"another process has written to match {min(lost)}")


def _in_commits(updates: Iterator[LogUpdate]) -> Iterator[list[LogUpdate]]:
    """Few, but none that holds the database for long."""
    some, events = [], 0
    for update in updates:
        some.append(update)
        events += len(update.bodies)
        if events >= _EVENTS_A_COMMIT:
            yield some
            some, events = [], 0
    if some:
        yield some
