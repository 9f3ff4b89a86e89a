"""The core that the server keeps for itself: for trials, challenges and one match of the ladder.

They take turns on it, so no build slows a bot that is on the clock. A trial, or a decision against
a guest, borrows it: the match is then held between two of its own decisions.
"""

import asyncio
import contextlib
import itertools
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from barpoint_referee.contest.state import Version
from barpoint_referee.match.terms import Lineup
from barpoint_server.bots.output import BotError, NewOutput
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.contest.context import ContestContext
from barpoint_server.contest.view import POLL_SECONDS
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.scheduling.batch import Workers
from barpoint_server.store.challenges import Challenge
from barpoint_server.store.prints import Printed
from barpoint_server.support.tasks import until

_BETWEEN_LADDER_MATCHES = 20  # polls, since they are there to be watched and batches are cheaper


class LiveCore:
    """Its two jobs run until they are cancelled."""

    def __init__(self, context: ContestContext) -> None:
        self._context = context
        self._in_use = False  # by a match
        self._borrowers = 0  # with those that wait
        self._borrowing = asyncio.Lock()
        self._turns: dict[str, int] = {}  # when each team's challenge last had a match
        self._count = itertools.count(1)

    async def run_trials(self, worker: Workers) -> None:
        trials = self._context.trials
        while True:
            await until(trials.next_version, POLL_SECONDS)
            async with self.borrowed():
                await trials.try_next(worker)

    @contextlib.asynccontextmanager
    async def borrowed(self) -> AsyncIterator[None]:
        self._borrowers += 1
        try:
            async with self._borrowing:
                await until(lambda: not self._in_use)
                yield
        finally:
            self._borrowers -= 1

    async def run_matches(self) -> None:
        context = self._context
        for polls in itertools.count():
            await asyncio.sleep(POLL_SECONDS)
            if waiting := await asyncio.to_thread(context.api.challenges.waiting):
                await self._play_next_of(min(waiting, key=lambda c: self._turns.get(c.bot_0, 0)))
            elif polls % _BETWEEN_LADDER_MATCHES == 0 and not self._borrowers:
                await self._play_on_the_ladder()

    async def _play_on_the_ladder(self) -> None:
        context = self._context
        if pick := context.ladder.pick(context.view.state.players, 1):
            with context.ladder.playing(pick) as (lineup,):
                try:
                    await self._play(lineup)
                    context.note_started(context.versions_in(lineup))
                except BotError as error:
                    await context.note_not_started(
                        context.versions_in(lineup), error.to_mend, error.what
                    )

    async def _play_next_of(self, challenge: Challenge) -> None:
        challenges = self._context.api.challenges
        self._turns[challenge.bot_0] = next(self._count)
        obstacle = challenge.obstacle(await self._context.view.refresh())
        if lineup := await asyncio.to_thread(challenges.next_match, challenge, obstacle):
            try:
                await self._play(lineup)
            except BotError as failure:  # the cause is its own team's business
                error = f"{failure.to_mend or 'a bot'} could not be started"
                await asyncio.to_thread(challenges.end, challenge, error)

    async def _play(self, lineup: Lineup) -> None:
        """In sandboxes of its own. Raises BotError if a bot does not start."""
        versions = self._context.versions_in(lineup)
        with tempfile.TemporaryDirectory(prefix="barpoint-") as folder:
            try:
                await self._take_core()
                bots = await self._prepare(versions, Path(folder))
                async with bots.running():
                    await bots.start()
                    match_id = await self._referee(lineup, bots)
            except BotError as error:
                at_fault = [version for version in versions if version.bot == error.to_mend]
                await asyncio.to_thread(self._store_prints, at_fault, "", Path(folder))
                raise
            finally:
                self._in_use = False
            await asyncio.to_thread(self._store_prints, versions, match_id, Path(folder))

    async def _prepare(self, versions: list[Version], log_dir: Path) -> StartedBots:
        context = self._context
        plan, ready = await context.prepare(versions, log_dir)
        return StartedBots(plan, ready, context.registry, log_dir, marks_decisions=True)

    async def _referee(self, lineup: Lineup, bots: StartedBots) -> str:
        referee = self._context.referee
        live = referee.create(self._context.view.state.plan.terms, lineup)
        referee.seats.fill_when_ready(live)
        try:
            await bots.play_until(self._share_core_until_over(live))
        except BotError:
            if not live.match.ended:  # a bot that has lost need not start again
                raise
        finally:
            referee.abort(live, "the contest has no more use for it")
        await live.stored()
        return live.match.id

    async def _share_core_until_over(self, live: LiveMatch) -> None:
        while True:
            await until(lambda: live.is_over or self._borrowers)
            live.held = True
            await until(lambda: live.is_over or live.match.deadline is None)
            if live.is_over:
                return
            self._in_use = False
            await self._take_core()
            self._context.referee.end_hold(live)

    async def _take_core(self) -> None:
        await until(lambda: not self._borrowers)
        self._in_use = True

    def _store_prints(self, versions: list[Version], match_id: str, folder: Path) -> None:
        outputs = NewOutput(folder).read(version.bot for version in versions)
        baselines = self._context.view.state.plan.baselines
        self._context.api.prints.add(
            Printed(version.bot, version.number, match_id, outputs.get(version.bot, b""))
            for version in versions
            if version.bot not in baselines
        )
