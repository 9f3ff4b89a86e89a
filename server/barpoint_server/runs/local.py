"""A run that this process referees: `match`, `demo`, or a tournament that stands alone."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.server import Server
from barpoint_server.runs.run import ScheduledRun
from barpoint_server.scheduling.local import LocalScheduler
from barpoint_server.scheduling.scheduler import add_and_claim
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import Tokens
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.process import raise_open_file_limit
from barpoint_server.support.tasks import background, first_of


@contextlib.asynccontextmanager
async def refereeing(
    plan: Plan, specs: Sequence[BotSpec], database: Database, listening: ListenConfig, log_dir: Path
) -> AsyncIterator[tuple[Server, StartedBots]]:
    """A referee that listens for the length of a block, and the bots to start for it.

    A plan with a name leaves its unfinished matches to be resumed. Any other aborts them.
    """
    raise_open_file_limit()
    referee = Referee(database, served=False)
    server = Server(referee, listening, reserved=lambda: plan.started)
    bots = StartedBots(plan, specs, LocalRegistry(referee, server.endpoint), log_dir)
    async with referee.running(), server.running(), bots.running():
        try:
            yield server, bots
        finally:
            for live in [] if plan.name else referee.matches.values():
                referee.abort(live, "the run was stopped")
            await referee.stop_play()
            await referee.lobby.wait_for_last_frames()


class LocalRun(ScheduledRun):
    """A run with a referee of its own, in this process."""

    def __init__(
        self,
        plan: Plan,
        specs: Sequence[BotSpec],
        log_dir: Path,
        db: str,
        listening: ListenConfig | None = None,
    ) -> None:
        self._listening = listening or ListenConfig()
        self._listening.check()
        super().__init__(plan, specs, log_dir, db)
        self.observers: list[Observer] = []  # for its referee
        self.referee: Referee | None = None  # once it plays

    def _check_plan(self) -> None:
        if self.plan.remote and self.plan.paired and self.plan.terms.variant.has_dice:
            self.notify(
                "Paired matches share their dice, so a remote bot could work out the second's."
            )
        if not self._listening.admits_guests:
            Tokens(self.database).check_plan(self.plan)
        super()._check_plan()

    async def play(self, stop: asyncio.Event) -> None:
        referee = refereeing(self.plan, self.specs, self.database, self._listening, self.log_dir)
        async with referee as (server, bots):
            await first_of(self._play_to_the_end(server, bots), stop.wait())

    async def _play_to_the_end(self, server: Server, bots: StartedBots) -> None:
        self.referee = referee = server.referee
        referee.observers += self.observers

        async def withdrawn() -> set[str]:
            return await asyncio.to_thread(Tournaments(referee.database).withdrawn, self.plan.name)

        await bots.start(await withdrawn())  # first, so that one that cannot leaves nothing stored
        scheduler = LocalScheduler(await add_and_claim(referee.committer, self.plan), referee)
        if self.plan.remote:
            self.notify(f"Waiting for remote bots on {server.address}")
        async with background(scheduler.run()):
            await scheduler.begun.wait()
            self._scheduler = scheduler
            await bots.play_until(scheduler.finished.wait(), withdrawn)
