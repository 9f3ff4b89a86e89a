"""A run whose matches are refereed by workers, in batches, and stored by this process."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path

from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import WorkerOutputs
from barpoint_server.runs.run import ScheduledRun
from barpoint_server.scheduling.batch import Batch, Workers
from barpoint_server.scheduling.in_batches import BatchScheduler, failure_of
from barpoint_server.scheduling.scheduler import add_and_claim
from barpoint_server.store.committer import Committer
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.tasks import background, first_of

Connect = Callable[[], contextlib.AbstractAsyncContextManager[Workers]]
"""Gives workers for the length of a block."""


class BatchRun(ScheduledRun):
    """A run on workers."""

    def __init__(
        self, plan: Plan, specs: Sequence[BotSpec], log_dir: Path, db: str, connect: Connect
    ) -> None:
        super().__init__(plan, specs, log_dir, db)
        self._connect = connect
        for spec in specs:
            if spec.kind in (Kind.REMOTE, Kind.HUMAN):
                raise InputError(
                    f"a cluster plays only bots that it can start, and {spec.name} is "
                    f"{spec.kind.value}: leave out --cluster"
                )

    async def play(self, stop: asyncio.Event) -> None:
        over = asyncio.Event()
        # In the background, so that a stop waits for the last commits.
        async with background(self._play_then_set(over)):
            await first_of(over.wait(), stop.wait())

    async def _play_then_set(self, over: asyncio.Event) -> None:
        committer = Committer(self.database, served=False)
        with contextlib.closing(WorkerOutputs(self.log_dir)) as outputs:
            async with self._connect() as workers, committer.running():
                empty = await self._try_bots(workers, outputs)
                tournament = await add_and_claim(committer, self.plan)
                scheduler = BatchScheduler(tournament, committer, workers, empty, outputs)
                async with background(scheduler.run()):
                    await scheduler.begun.wait()
                    self._scheduler = scheduler
                    await scheduler.finished.wait()
        over.set()

    async def _try_bots(self, workers: Workers, outputs: WorkerOutputs) -> Batch:
        """A batch with no orders. It is tried first, so that a bad bot leaves nothing stored."""
        plan = self.plan
        withdrawn = await asyncio.to_thread(Tournaments(self.database).withdrawn, plan.name)
        specs = [spec for spec in self.specs if spec.name not in withdrawn]
        concurrency = plan.message.concurrency or 1
        empty = Batch(plan.terms.variant.name, specs, plan.digests, Path.cwd(), concurrency)
        if plan.name and len(specs) > 1:
            report = await workers.play(empty)
            outputs.append(report.outputs)
            if report.failure:
                raise failure_of(report, outputs)
        return empty
