"""A run that this process referees: `match`, `demo`, or a tournament that stands alone."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import BotError
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.server import Server
from barpoint_server.runs import local_pool
from barpoint_server.runs.refereeing import refereeing, server_for
from barpoint_server.runs.run import ScheduledRun, unless_stopped
from barpoint_server.scheduling.batch import Workers
from barpoint_server.scheduling.judging import tried_judging
from barpoint_server.scheduling.local import LocalScheduler
from barpoint_server.scheduling.scheduler import add_and_claim
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.tasks import first_of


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

    def _check_plan(self) -> None:
        if self.plan.remote and self.plan.terms.variant.has_dice:
            if self.plan.paired:
                self.notify(
                    "Paired matches share their dice, so a remote bot could work out the second's."
                )
            if self.plan.message.same_dice:
                self.notify("With same_dice, a remote bot could read its dice in others' logs.")
        if not self._listening.admits_guests:
            Tokens(self.database).check_plan(self.plan)
        super()._check_plan()

    async def play(self, stop: asyncio.Event) -> None:
        left_out = await self._left_out()
        wanted = [spec for spec in self.specs if spec.name not in left_out]
        specs = await unless_stopped(self._prepare(wanted), stop)
        if specs is None:
            return
        referee = Referee(self.database, served=False)
        referee.observers += self.observers
        server = server_for(referee, self.plan, self._listening)
        async with (
            local_pool.started(1) as workers,  # whose process starts only if there is a judge
            refereeing(referee, server, self.plan, specs, self.log_dir) as bots,
        ):
            await first_of(self._play_to_the_end(server, bots, left_out, workers), stop.wait())

    async def _play_to_the_end(
        self, server: Server, bots: StartedBots, left_out: set[str], workers: Workers
    ) -> None:
        judging = await tried_judging(self.plan, workers)
        await bots.start(self.faults.note)  # first, so that one that stops it leaves nothing stored
        self.faults.check_some_can_play(left_out)
        referee = server.referee
        tournament = await add_and_claim(referee.committer, self.plan)
        scheduler = LocalScheduler(tournament, referee, judging)
        if self.plan.remote:
            self.notify(f"Waiting for remote bots on {server.address}")

        async def on_failure(error: BotError, bot: str) -> None:
            if bot not in await self._left_out() and self.faults.note(error):
                await scheduler.forfeit(bot, error.what)

        async with self._scheduling(scheduler):
            await bots.play_until(scheduler.finished.wait(), on_failure)
            await scheduler.update()  # a bot may have failed in its last match
