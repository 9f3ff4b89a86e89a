"""A run whose matches are refereed by workers, in batches, and stored by this process."""

import asyncio
import contextlib
import copy
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.builds import is_folder
from barpoint_server.bots.output import WorkerOutputs
from barpoint_server.runs.run import ScheduledRun
from barpoint_server.scheduling.batch import Batch, Connect, Workers
from barpoint_server.scheduling.in_batches import BatchScheduler
from barpoint_server.scheduling.judging import tried_judging
from barpoint_server.scheduling.scheduler import add_and_claim
from barpoint_server.store.committer import Committer
from barpoint_server.support.tasks import all_of, background, first_of


class BatchRun(ScheduledRun):
    """A run on workers. It has no remote or human bot."""

    def __init__(
        self, plan: Plan, specs: Sequence[BotSpec], log_dir: Path, db: str, connect: Connect
    ) -> None:
        super().__init__(plan, specs, log_dir, db)
        self._connect = connect

    async def play(self, stop: asyncio.Event) -> None:
        over = asyncio.Event()
        # In the background, so that a stop waits for the last commits.
        async with background(self._play_then_set(over)):
            await first_of(over.wait(), stop.wait())

    async def _play_then_set(self, over: asyncio.Event) -> None:
        committer = Committer(self.database, served=False)
        with contextlib.closing(WorkerOutputs(self.log_dir)) as outputs:
            async with self._connect() as workers, committer.running():
                judging = await tried_judging(self.plan, workers)
                empty = await self._try_bots(workers, outputs)
                tournament = await add_and_claim(committer, self.plan)
                scheduler = BatchScheduler(
                    tournament, committer, workers, empty, outputs, self.faults.note, judging
                )
                async with self._scheduling(scheduler):
                    await scheduler.finished.wait()
                if workers.is_local:  # their last bots are still running
                    await self._share_out(replace(empty, specs=[]), workers, outputs)
        over.set()

    async def _try_bots(self, workers: Workers, outputs: WorkerOutputs) -> Batch:
        """A batch with no orders, and with the bots that can play. Nothing is stored before it."""
        plan, left_out = self.plan, await self._left_out()
        specs = [spec for spec in self.specs if spec.name not in left_out]
        if workers.is_local:
            specs = await self._prepare(specs)
        else:  # only here can it be said why a folder has no digest
            folders = (spec for spec in specs if is_folder(spec, plan.message.sandbox))
            unreadable = [spec for spec in folders if spec.name not in plan.digests]
            await self.faults.prepare(unreadable, self.log_dir)
            specs = [spec for spec in specs if spec not in unreadable]
        message = copy.copy(plan.message)
        message.ClearField("openings")  # which may be many, and each order has its own
        empty = Batch(message, specs, Path.cwd(), workers.is_local)
        tried = specs if plan.name or plan.forfeits else []
        await self._share_out(replace(empty, specs=tried), workers, outputs)
        self.faults.check_some_can_play(left_out)
        return replace(empty, specs=[s for s in specs if s.name not in self.faults.by_bot])

    async def _share_out(self, empty: Batch, workers: Workers, outputs: WorkerOutputs) -> None:
        """Have each worker try some of these bots. A local one is then ready, even given none."""
        count = max(workers.count, 1)
        shares = (empty.specs[first::count] for first in range(count))
        batches = [replace(empty, specs=share) for share in shares if share or workers.is_local]

        async def try_share(batch: Batch) -> None:
            report = await workers.play(batch)
            outputs.append(report.outputs)
            for error in report.errors(outputs, self.plan.forfeits):
                self.faults.note(error)

        await all_of(*map(try_share, batches))
