"""A run that this process referees: `match`, `demo`, or a tournament that stands alone."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.server import Server
from barpoint_server.scheduling.local import LocalScheduler, take_charge
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Record, Tournaments
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.process import raise_open_file_limit
from barpoint_server.support.tasks import background, first_of


@contextlib.asynccontextmanager
async def refereeing(
    plan: Plan, specs: Sequence[BotSpec], database: Database, door: ListenConfig, log_dir: Path
) -> AsyncIterator[tuple[Server, StartedBots]]:
    """A referee that listens for the length of a block, and the bots to start for it."""
    raise_open_file_limit()
    referee = Referee(database, served=False)
    server = Server(referee, door, reserved=lambda: plan.started)
    bots = StartedBots(plan, specs, server, log_dir)
    async with referee.running(), server.listening(), bots.running():
        try:
            yield server, bots
        finally:
            referee.lobby.close()
            for live in [] if plan.name else list(referee.matches.values()):
                referee.abort(live, "the run was stopped")
            await referee.stop_play()
            await referee.lobby.all_told()


@dataclass
class LocalRun:
    plan: Plan
    specs: Sequence[BotSpec]
    log_dir: Path
    door: ListenConfig = field(default_factory=ListenConfig)
    on_open: Callable[[LocalScheduler, Server], object] = lambda *_: None
    agenda: LocalScheduler | None = None  # once it has begun

    async def play(self, database: Database, stop: asyncio.Event) -> None:
        """Play until it is over or `stop` is set. Raises InputError if it cannot go on.

        A run with a name leaves its unfinished matches to be carried on. Any other aborts them.
        """
        async with refereeing(self.plan, self.specs, database, self.door, self.log_dir) as parts:
            await first_of(self._direct(database, *parts), stop.wait())

    async def _direct(self, database: Database, server: Server, bots: StartedBots) -> None:
        plan, referee, store = self.plan, server.referee, Tournaments(database)

        async def withdrawn() -> set[str]:
            return await asyncio.to_thread(store.withdrawn, plan.name)

        await bots.start(await withdrawn())  # first, so that one that cannot leaves nothing stored
        if plan.name:
            await asyncio.to_thread(store.enter, plan)
            director = await take_charge(referee, store, plan.name, served=False)
        else:
            director = LocalScheduler(referee, Record(plan), None)
        self.on_open(director, server)
        async with background(director.run()):
            await director.begun.wait()
            self.agenda = director
            await bots.play_until(director.finished.wait(), withdrawn)
