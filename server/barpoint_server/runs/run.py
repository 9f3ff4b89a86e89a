"""What every kind of run provides. `match`, `demo` and `tournament run` need no more than this."""

import asyncio
import contextlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import check_log_dir
from barpoint_server.runs.faults import Faults
from barpoint_server.scheduling.scheduler import Scheduler
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.tasks import background, first_of

T = TypeVar("T")

Standings = dict[str, Any]
"""The JSON document."""


class Progress(NamedTuple):
    """How far a run has come."""

    standings: Standings
    absent: Sequence[str]  # what the matches that are due are waiting for
    seconds: float  # of play, in this process


class Run(ABC):
    """A plan being played, wherever that is. It raises InputError as soon as it cannot be."""

    def __init__(self, plan: Plan, specs: Sequence[BotSpec], log_dir: Path) -> None:
        check_log_dir(log_dir)
        self.plan = plan
        self.specs = specs
        self.log_dir = log_dir
        self.notify: Callable[[str], None] = lambda _: None  # is given words for the host
        self.faults = Faults(plan)

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Call `play` in this block. It may take long to begin, so enter it with no event loop."""
        yield

    @abstractmethod
    async def play(self, stop: asyncio.Event) -> None:
        """Play until it is over or `stop` is set. Raises InputError if it cannot go on."""

    @abstractmethod
    async def progress(self) -> Progress | None:
        """None until it has begun. It may be asked during `play`, and after it."""

    @abstractmethod
    def how_to_go_on(self, progress: Progress | None) -> list[str]:
        """What to tell a host who has stopped it there."""


class ScheduledRun(Run):
    """A run that this process schedules and stores. Its `play` sets `_scheduler`."""

    database: Database  # while it is opened

    def __init__(self, plan: Plan, specs: Sequence[BotSpec], log_dir: Path, db: str) -> None:
        super().__init__(plan, specs, log_dir)
        self._db = db
        self._scheduler: Scheduler[Any] | None = None  # once it has begun

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        with Database(self._db, create=True, durable=False) as self.database:
            self._check_plan()
            yield

    async def progress(self) -> Progress | None:
        if (scheduler := self._scheduler) is None:
            return None
        document = await asyncio.to_thread(lambda: _standings(scheduler.ledger()))
        return Progress(document, scheduler.absent(), scheduler.seconds)

    def how_to_go_on(self, progress: Progress | None) -> list[str]:
        if not self.plan.name:
            return []
        paused = progress and progress.standings["status"] == "paused"
        still_paused = ["It stays paused until `barpoint tournament resume`."] if paused else []
        return ["Run the same command again to carry on.", *still_paused]

    def _check_plan(self) -> None:
        if self.plan.name and Tournaments(self.database).check(self.plan):
            self.notify(f"Carrying on {self.plan.name!r} from {self.database.name}.")

    async def _left_out(self) -> set[str]:
        return await asyncio.to_thread(Tournaments(self.database).left_out, self.plan.name)

    async def _prepare(self, specs: Sequence[BotSpec]) -> list[BotSpec]:
        unchanged = await asyncio.to_thread(Tournaments(self.database).unchanged_bots, self.plan)
        return await self.faults.prepare(specs, self.log_dir, unchanged)

    @contextlib.asynccontextmanager
    async def _scheduling(self, scheduler: Scheduler[Any]) -> AsyncIterator[None]:
        """Run it for the length of a block, once it knows of all the bots that did not start."""
        for bot, error in self.faults.by_bot.items():
            await scheduler.forfeit(bot, error.what)
        async with background(scheduler.run()):
            await scheduler.begun.wait()
            self._scheduler = scheduler
            yield


async def unless_stopped(work: Awaitable[T], stop: asyncio.Event) -> T | None:
    task = asyncio.ensure_future(work)
    await first_of(task, stop.wait())
    return None if stop.is_set() else task.result()


def _standings(ledger: Ledger) -> Standings:
    """Call it in a thread: NumPy is slow to import, and play goes on meanwhile."""
    from barpoint_referee.text.standings_json import standings

    return standings(ledger)
