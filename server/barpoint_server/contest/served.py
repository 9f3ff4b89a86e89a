"""The contest of one server.

All that must last is in the database, and each job here only looks there for what to do next. So
a server that is killed at any moment carries on, and a second one on the same database takes
uploads, and waits to take over the rest.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import structlog

from barpoint_client.specs import BotSpec
from barpoint_referee.contest.state import Closing
from barpoint_referee.errors import InputError, NotNowError, quoted
from barpoint_referee.limits import find_name
from barpoint_server.bots.builds import prepare_or_raise
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.bots.sandbox.cores import CORES
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.contest.api import ContestApi, warnings_of
from barpoint_server.contest.batch_ladder import BatchLadder
from barpoint_server.contest.context import ContestContext
from barpoint_server.contest.final import begin_final_when_due, play_the_end
from barpoint_server.contest.guest_opponents import ContestOpponents
from barpoint_server.contest.live_core import LiveCore
from barpoint_server.contest.metrics import ContestMetrics
from barpoint_server.contest.online_ladder import OnlineLadder
from barpoint_server.contest.setup import (
    CheckedFile,
    ContestFile,
    EditMarks,
    check_file,
    check_machine,
    edit_marks,
)
from barpoint_server.contest.team_records import TeamRecords
from barpoint_server.contest.view import POLL_SECONDS, ContestView
from barpoint_server.contest.warnings import Warnings
from barpoint_server.live.metrics import Metrics
from barpoint_server.live.referee import Referee
from barpoint_server.scheduling.batch import Connect, Workers
from barpoint_server.store.database import StoreError
from barpoint_server.support.cores import claim_core
from barpoint_server.support.tasks import background, until

log = structlog.get_logger()

_STAND_BY_SECONDS = 1
_WATCH_SECONDS = 0.5
_EDIT_SECONDS = 8
_EDIT = "an edit of the contest's file is not in effect"

Jobs = dict[str, Callable[[], Awaitable[object]]]
"""By what a warning calls each."""


class ContestSettings(NamedTuple):
    """What `serve` is told of a contest."""

    file: ContestFile
    read_again: Callable[[], ContestFile]
    ladder_workers: Connect
    final_workers: Connect
    one_worker: Callable[[int | None], contextlib.AbstractAsyncContextManager[Workers]]  # on a core


class ServedContest:
    """Call `open`, and then enter `running`."""

    view: ContestView  # once it is open
    _checked: CheckedFile

    def __init__(self, referee: Referee, settings: ContestSettings, log_dir: Path) -> None:
        self.api = ContestApi(referee.database)
        self.warnings = Warnings(self.api.store, referee.committer.lease.owner)
        self.opponents = ContestOpponents()
        self._referee = referee
        self._settings = settings
        self._log_dir = log_dir
        self._uploads_to_store = 0
        self._taken: EditMarks = {}  # of the files that it last read as the contest's owner

    async def open(self, metrics: Metrics | None = None) -> None:
        """Store a new contest, or else check the file against the stored one. Raises InputError."""
        self._checked = await self._check(self._settings.file)
        if not await asyncio.to_thread(self.api.store.exists):
            await asyncio.to_thread(self._checked.save, self.api.store)
        self.view = await asyncio.to_thread(ContestView, self.api.cache)
        self.team_records = TeamRecords(self.api, self.view)
        if metrics:
            metrics.registry.register(ContestMetrics(self.view, self.warnings))
        if await self._claim():
            await self._save(self._checked)
        else:
            log.warning("another server runs the contest, so this one stands by")

    @contextlib.asynccontextmanager
    async def running(self, registry: LocalRegistry) -> AsyncIterator[None]:
        jobs: Jobs = {
            "reading the contest": self.view.keep_current,
            "the ratings": self.view.keep_rated,
            "the contest": partial(self._run_while_ours, registry),
        }
        async with self._doing(jobs):
            yield

    @contextlib.contextmanager
    def storing_upload(self) -> Iterator[None]:
        """From its last byte on, the final waits for it."""
        self._uploads_to_store += 1
        try:
            yield
        finally:
            self._uploads_to_store -= 1

    def started_bots(self) -> dict[str, dict[str, str]]:
        """Under its name: those that only its own processes may play as, with their digests."""
        state = self.view.state
        teams = state.teams if state.plan.sandbox else ()
        baselines = {bot.name: bot.digest for bot in state.plan.message.ladder.bots}
        return {state.plan.name: dict.fromkeys(teams, "") | baselines}

    def check_online(self, *bots: str) -> None:
        """Raise NotNowError if one of these teams runs its own bot, and that is not connected."""
        state, lobby = self.view.state, self._referee.lobby
        for bot in () if state.plan.sandbox else bots:
            if (team := find_name(bot, state.teams)) and not lobby.is_connected(team):
                raise NotNowError(f"the bot of {quoted(team)} is not online")

    # Whose it is

    @property
    def _is_ours(self) -> bool:
        return self.view.owner == self._referee.committer.lease.owner

    async def _claim(self) -> bool:
        committer = self._referee.committer
        await committer.renew_lease()
        await asyncio.to_thread(committer.claims.claim_contest)
        await self.view.refresh()
        return self._is_ours

    async def _run_while_ours(self, registry: LocalRegistry) -> None:
        while True:
            while not await self._claim():  # noqa: ASYNC110
                await asyncio.sleep(_STAND_BY_SECONDS)
            async with background(self._follow_edits(), self._keep_warnings_current()):
                while self._is_ours:
                    await self._run_stage(registry)
            log.warning("another server has taken over the contest")
            self._taken = {}

    # Its file

    async def _check(self, file: ContestFile) -> CheckedFile:
        await asyncio.to_thread(check_machine, file, self._referee.database.location)
        return await check_file(file, self.api.store, partial(self._settings.one_worker, None))

    async def _save(self, checked: CheckedFile) -> None:
        await asyncio.to_thread(checked.save, self.api.store)
        self._checked, self._taken = checked, checked.file.marks
        await self.view.refresh()

    async def _follow_edits(self) -> None:
        """A file is read once it has stood still, since an editor may write it in steps.

        One that has taken the contest over reads it anyway: its own copy may be weeks old.
        """
        last, closing = None, self.view.state.closing
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            marks = await asyncio.to_thread(edit_marks, self._checked.file.marks)
            if closing != self.view.state.closing:  # an edit that was refused may now be allowed
                closing = self.view.state.closing
                self._taken = {} if _EDIT in self.warnings.current else self._taken
            if marks == last != self._taken:
                with contextlib.suppress(StoreError):  # it is tried again
                    await self._take_edit(marks)
            last = marks

    async def _take_edit(self, marks: EditMarks) -> None:
        try:
            await self._save(await self._check(await asyncio.to_thread(self._settings.read_again)))
        except InputError as error:
            self._taken = marks
            await self.warnings.add(_EDIT, str(error))
        else:
            await self.warnings.remove(_EDIT)
            log.info("contest file read", contest=self.view.state.plan.name)

    async def _keep_warnings_current(self) -> None:
        told: list[str] = []
        while True:
            await self.warnings.remove_outdated()
            current = warnings_of(self.view.state)
            for warning in current:
                if warning not in told:
                    log.warning("the contest needs its host", cause=warning)
            told = current
            await asyncio.sleep(_WATCH_SECONDS)

    # Its play

    def _stage(self) -> tuple[object, ...]:
        """When this changes, the jobs start afresh."""
        state = self.view.state
        return self._is_ours, state.closing, state.plan.message.ladder, self._checked.file.baselines

    async def _run_stage(self, registry: LocalRegistry) -> None:
        state, stage, file = await self.view.refresh(), self._stage(), self._checked.file
        context = ContestContext(
            self.api, self.view, self.warnings, registry, file.baselines, self._log_dir
        )
        with contextlib.ExitStack() as stack:
            self.opponents.context = context
            stack.callback(self.opponents.withdraw)
            if state.plan.message.ladder != file.plan.message.ladder:
                jobs: Jobs = {"nothing is played": _wait_for_the_file}
            elif not state.plan.sandbox:
                jobs = self._jobs_for_connected_bots(context, state.closing)
            elif state.closing:
                workers = self._settings.final_workers
                jobs = {"the final": partial(play_the_end, context, state.closing, workers)}
            else:
                jobs = self._jobs_for_uploads(context, stack.enter_context(_own_core()))
            async with self._doing(jobs):
                await until(lambda: self._stage() != stage, POLL_SECONDS)

    def _doing(self, jobs: Jobs) -> contextlib.AbstractAsyncContextManager[object]:
        return background(*(self.warnings.keep_trying(*job) for job in jobs.items()))

    def _jobs_for_uploads(self, context: ContestContext, core: int | None) -> Jobs:
        live = self.opponents.live_core = LiveCore(context)

        async def try_uploads() -> None:
            async with self._settings.one_worker(core) as worker:
                await live.run_trials(worker)

        async def play_batches() -> None:
            async with self._settings.ladder_workers() as workers:
                await BatchLadder(context, workers).run()

        return {
            "the trials": try_uploads,
            "the live matches": live.run_matches,
            "the ladder's workers": play_batches,
            "the deadline": partial(
                begin_final_when_due,
                context,
                lambda: self.view.state.players,
                lambda: self._uploads_to_store,
            ),
        }

    def _jobs_for_connected_bots(self, context: ContestContext, closing: Closing | None) -> Jobs:
        """The final and the marks are the server's like any tournament, and need the baselines."""
        jobs: Jobs = {
            f"the baseline {spec.name}": partial(_run_baseline, context, spec)
            for spec in context.baselines
        }
        if not closing:
            ladder = OnlineLadder(context)
            jobs["the ladder"] = ladder.run
            jobs["the deadline"] = partial(begin_final_when_due, context, ladder.available, bool)
        return jobs


async def _wait_for_the_file() -> None:
    """The stored terms are not those that this server has read, which an edit soon mends."""
    await asyncio.sleep(_EDIT_SECONDS)
    raise InputError("this server's file has other terms or baselines than the stored contest")


@contextlib.contextmanager
def _own_core() -> Iterator[int | None]:
    """Claimed before any worker starts. This process's sandboxes keep to it."""
    with claim_core() as core:
        CORES.only = core
        try:
            yield core
        finally:
            CORES.only = None


async def _run_baseline(context: ContestContext, spec: BotSpec) -> None:
    """Until cancelled. Raises BotError."""
    state = context.view.state
    plan = state.plan.between([state.entrant(state.active[spec.name])], name=state.plan.name)
    ready = await prepare_or_raise([spec], None, plan.digests, context.log_dir)
    bots = StartedBots(plan, ready, context.registry, context.log_dir)
    async with bots.running():
        await bots.start()
        await bots.play_until(asyncio.Future())
