"""A run whose matches are refereed on Dask's workers, and stored by this process."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import structlog

from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.plan import Plan
from barpoint_server.runs.dask_client import DaskWorkers, check_address, connected
from barpoint_server.scheduling.batch import Batch
from barpoint_server.scheduling.batches import BatchScheduler, failure_of
from barpoint_server.scheduling.keeper import Keeper
from barpoint_server.scheduling.outputs import Outputs
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Record
from barpoint_server.support.tasks import background, first_of

log = structlog.get_logger()


@dataclass
class BatchRun:
    plan: Plan
    specs: Sequence[BotSpec]
    log_dir: Path
    address: str
    agenda: BatchScheduler | None = None  # once it has begun

    def __post_init__(self) -> None:
        for spec in self.specs:
            if spec.kind in (Kind.REMOTE, Kind.HUMAN):
                raise InputError(
                    f"a cluster plays only bots that it can start, and {spec.name} is "
                    f"{spec.kind.value}: leave out --cluster"
                )
        check_address(self.address)

    async def play(self, database: Database, stop: asyncio.Event) -> None:
        """Play until it is over or `stop` is set. Raises InputError if it cannot go on."""
        over = asyncio.Event()
        async with background(self._play_then_set(database, over)):
            await first_of(over.wait(), stop.wait())

    async def _play_then_set(self, database: Database, over: asyncio.Event) -> None:
        keeper = Keeper(database)
        with contextlib.closing(Outputs(self.log_dir)) as outputs:
            async with connected(self.address) as scheduler, keeper.running():
                self.agenda = dispatcher = await self._open(scheduler, keeper, outputs)
                async with background(dispatcher.run()):
                    await dispatcher.finished.wait()
        over.set()

    async def _open(
        self, scheduler: DaskWorkers, keeper: Keeper, outputs: Outputs
    ) -> BatchScheduler:
        plan = self.plan
        withdrawn = await asyncio.to_thread(keeper.tournaments.withdrawn, plan.name)
        specs = [spec for spec in self.specs if spec.name not in withdrawn]
        concurrency = plan.message.concurrency or 1
        empty = Batch(plan.terms.variant.name, specs, plan.digests, Path.cwd(), concurrency)
        if not scheduler.threads:
            log.warning("waiting for a worker to join the cluster", scheduler=self.address)
        record, results = Record(plan), list[MatchResult]()
        # Try the bots first, so that one that cannot start leaves nothing stored.
        if plan.name and len(specs) > 1:
            report = await scheduler.play(empty)
            outputs.append(report.outputs)
            if report.failure:
                raise failure_of(report, outputs)
        if plan.name:
            record, results = await keeper.take_charge(plan)
        return BatchScheduler(record, results, empty, scheduler, keeper, outputs)
