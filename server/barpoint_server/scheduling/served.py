"""The tournaments of one server."""

import asyncio
import contextlib
import itertools
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Callable, Coroutine

import structlog

from barpoint.v1 import admin_pb2, tournament_pb2
from barpoint_client.builtin import expert
from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.tournament.plan import Plan
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.referee import Referee
from barpoint_server.scheduling.batch import Connect
from barpoint_server.scheduling.judging import judging_for
from barpoint_server.scheduling.local import LocalScheduler
from barpoint_server.scheduling.scheduler import claim
from barpoint_server.store.database import StoreError
from barpoint_server.store.tournaments import TakenError, Tournaments
from barpoint_server.support.tasks import background, first_of

log = structlog.get_logger()

_STARTED_BOTS_WAIT_MS = 45_000  # less than the minute that a clock waits after a restart
_RETRY_SECONDS = 0.2
_MOST_FAILURES = 3


class StoppedError(Exception):
    """A tournament that the server does not play, and will not unless it is handed over again."""


class ServedTournaments:
    """A scheduler for each unfinished tournament that a server owns."""

    def __init__(
        self,
        referee: Referee,
        for_a_judge: Connect,
        others: Callable[[], dict[str, dict[str, str]]] = dict,
    ) -> None:
        """`others` gives the bots that the server starts for a contest, as `started_bots` does."""
        self._for_a_judge = for_a_judge
        self._others = others
        self.store = Tournaments(referee.database)
        self._referee = referee
        self._owner = referee.committer.lease.owner
        self._schedulers: dict[str, LocalScheduler] = {}
        self._failures = Counter[str]()
        self._causes: dict[str, str] = {}  # of the last failure
        self._tasks: set[asyncio.Task[None]] = set()
        self._aborting = weakref.WeakSet[LiveMatch]()
        self._claiming = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def reserved_names(self) -> set[str]:
        """Those that only a started bot may have, also while the run that starts it is away."""
        return set(BUILT_IN_NAMES).union(*self.started_bots().values())

    def started_bots(self) -> dict[str, dict[str, str]]:
        """For each tournament, the started bots that may have to play, with their digests."""
        own = {name: scheduler.started_bots() for name, scheduler in self._schedulers.items()}
        return self._others() | own

    def wants(self, name: str) -> bool:
        """Whether it would claim a tournament, if that were free."""
        return name not in self._schedulers and self._failures[name] < _MOST_FAILURES

    async def claim(self, name: str, taken_from: str = "") -> None:
        """Run a tournament that was handed to a server, unless another process does."""
        async with self._claiming:
            # Read only now, since a run may have claimed it after the caller's search.
            if self.wants(name) and (await asyncio.to_thread(self.store.ownership, name)).served:
                with contextlib.suppress(TakenError):
                    await self._claim(name, taken_from)

    async def add(self, plan: Plan) -> None:
        """Start a tournament, or resume the stored one that has this plan."""
        async with self._claiming:
            await self._take_from_a_run(plan)
            await asyncio.to_thread(self.store.add, plan)
            del self._failures[plan.name]
            if scheduler := self._schedulers.get(plan.name):
                scheduler.set_concurrency(plan.message.concurrency)
                await _update(scheduler)
                return
            try:
                await self._claim(plan.name)
            except TakenError:
                # From another server, it comes here by itself if most of its bots do.
                if not (await asyncio.to_thread(self.store.ownership, plan.name)).served:
                    raise

    async def rule(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        """Store a ruling. It is in force when this returns, if the tournament runs here."""
        await asyncio.to_thread(self.store.add_ruling, name, ruling)
        with contextlib.suppress(StoreError):  # it is stored, and is found once the store works
            if scheduler := self._schedulers.get(name):
                await _update(scheduler)
            else:
                await self.claim(name)

    async def progress(self, name: str) -> admin_pb2.GetProgressResponse:
        """Raises StoppedError if no server is going to play it."""
        if scheduler := self._schedulers.get(name):
            finished = scheduler.finished.is_set()
            return admin_pb2.GetProgressResponse(finished=finished, absent=scheduler.absent())
        state = await asyncio.to_thread(self.store.ownership, name)
        if not (state.finished or state.served):
            raise StoppedError(f"a run without --server has taken {quoted(name)} over")
        if not state.finished and not self.wants(name) and state.owner == self._owner:
            raise StoppedError(
                f"the server has stopped playing {quoted(name)}, after {self._causes[name]}: "
                "see its log, and run this again to have it try again"
            )
        return admin_pb2.GetProgressResponse(finished=state.finished)

    def abort_and_rematch(self, live: LiveMatch, reason: str) -> None:
        """Stop a match for a fault of the host's, and have it played again."""
        if live not in self._aborting:  # each of its bots may be the cause
            self._aborting.add(live)
            self._spawn(self._abort_and_rematch(live, reason))

    async def _take_from_a_run(self, plan: Plan) -> None:
        """First, or one that is still running would get the plan's new bots."""
        if await asyncio.to_thread(self.store.check, plan):
            ownership = await asyncio.to_thread(self.store.ownership, plan.name)
            if not ownership.served:
                await claim(self._referee.committer, plan.name)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _abort_and_rematch(self, live: LiveMatch, reason: str) -> None:
        if live.match.lineup.tournament and not live.match.ended:
            rematch = tournament_pb2.RematchRuling(match_ids=[live.match.id])
            ruling = tournament_pb2.Ruling(rematch=rematch, reason=reason)
            try:
                await self._add_own_ruling(live.match.lineup.tournament, ruling)
            except TakenError:
                return  # the match has gone with its tournament
        self._referee.abort(live, reason)

    async def _add_own_ruling(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        """Store the referee's own ruling, waiting for as long as the database fails."""
        for attempt in itertools.count():
            try:
                await asyncio.to_thread(self.store.add_own_ruling, name, ruling, self._owner)
                break
            except StoreError as error:
                if not attempt:
                    log.error("a ruling waits for the database", tournament=name, cause=str(error))
                await asyncio.sleep(_RETRY_SECONDS)
        if scheduler := self._schedulers.get(name):
            await _update(scheduler)

    async def _claim(self, name: str, taken_from: str = "") -> None:
        stack = contextlib.AsyncExitStack()  # its workers start only when they are first needed
        try:
            tournament = await claim(self._referee.committer, name, taken_from)
            check_judge(tournament.plan)
            judging = judging_for(
                tournament.plan, await stack.enter_async_context(self._for_a_judge())
            )
            scheduler = LocalScheduler(tournament, self._referee, judging)
        except (StoreError, TakenError):
            raise
        except Exception as error:  # such as a stored plan that cannot be read
            self._note_failure(name, error)
            return
        self._schedulers[name] = scheduler
        ended = asyncio.Event()
        self._spawn(self._schedule(scheduler, stack, ended))
        await first_of(scheduler.begun.wait(), ended.wait())

    async def _schedule(
        self, scheduler: LocalScheduler, workers: contextlib.AsyncExitStack, ended: asyncio.Event
    ) -> None:
        name = scheduler.plan.name
        try:
            async with (
                workers,
                background(scheduler.run(), self._abort_deserted_matches(scheduler)),
            ):
                await scheduler.finished.wait()
            with contextlib.suppress(StoreError):  # it then stays ours, which also does
                await asyncio.to_thread(self._referee.committer.claims.release, name)
        except TakenError:
            log.warning("another referee has taken over a tournament", tournament=name)
            for live in self._referee.matches_of(name):
                self._referee.drop(live)
        except Exception as error:
            self._note_failure(name, error)
        finally:
            del self._schedulers[name]
            ended.set()

    def _note_failure(self, name: str, error: Exception) -> None:
        self._failures[name] += 1
        kind = f"a fault of its own ({type(error).__name__})"
        self._causes[name] = f"this fault: {error}" if isinstance(error, InputError) else kind
        tried_again = self._failures[name] < _MOST_FAILURES
        log.exception("a tournament has stopped", tournament=name, tried_again=tried_again)

    async def _abort_deserted_matches(self, scheduler: LocalScheduler) -> None:
        """A started bot must not lose on time because the host is slow to run it again."""
        await scheduler.begun.wait()
        no_show_ms = scheduler.no_show_ms or _STARTED_BOTS_WAIT_MS
        await asyncio.sleep(min(no_show_ms, _STARTED_BOTS_WAIT_MS) / 1000)
        for live in scheduler.matches_without_their_started_bots():
            self.abort_and_rematch(live, "a started bot did not come back after a restart")


def check_judge(plan: Plan) -> None:
    """A server runs nothing that a caller names."""
    if plan.judge and plan.judge.spec != expert.NAME:
        raise InputError(f"a server has no judge but {expert.NAME}: run it without --server")


async def _update(scheduler: LocalScheduler) -> None:
    with contextlib.suppress(TakenError):  # its own loop finds that out too
        await scheduler.update()
