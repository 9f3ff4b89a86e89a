"""The tournaments of one server."""

import asyncio
import contextlib
import itertools
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Coroutine

import structlog

from barpoint.v1 import admin_pb2, tournament_pb2
from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.tournament.plan import Plan
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.referee import Referee
from barpoint_server.scheduling.local import LocalScheduler, take_charge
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
    """A server directs each unfinished tournament that it owns. A finished one is unloaded."""

    def __init__(self, referee: Referee, store: Tournaments) -> None:
        self.store = store
        self._referee = referee
        self._directors: dict[str, LocalScheduler] = {}
        self._failures = Counter[str]()
        self._causes: dict[str, str] = {}  # of the last failure
        self._tasks: set[asyncio.Task[None]] = set()
        self._called_off = weakref.WeakSet[LiveMatch]()
        self._opening = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def reserved_names(self) -> set[str]:
        """Those that only a started bot may have, also while its runner is away."""
        return set(BUILT_IN_NAMES).union(*(d.started_bots() for d in self._directors.values()))

    def started_bots(self) -> dict[str, dict[str, str]]:
        """For each tournament, the started bots that may have to play, with their digests."""
        return {name: director.started_bots() for name, director in self._directors.items()}

    def wants(self, name: str) -> bool:
        """Whether it would take a tournament up, if that were free."""
        return name not in self._directors and self._failures[name] < _MOST_FAILURES

    async def take_up(self, name: str, taken_from: str = "") -> None:
        """Direct a stored tournament, unless another process does."""
        async with self._opening:
            if self.wants(name):
                with contextlib.suppress(TakenError):
                    await self._open(name, taken_from)

    async def accept(self, plan: Plan) -> None:
        """Start a tournament, or carry on the stored one that has this plan."""
        async with self._opening:
            await asyncio.to_thread(self.store.enter, plan)
            del self._failures[plan.name]
            if director := self._directors.get(plan.name):
                director.set_concurrency(plan.message.concurrency)
                return
            try:
                await self._open(plan.name)
            except TakenError:
                # From another server, it comes here by itself if most of its bots do.
                if not (await asyncio.to_thread(self.store.state, plan.name)).served:
                    raise

    async def rule(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        """Store a ruling. It is in force when this returns, if the tournament runs here."""
        await asyncio.to_thread(self.store.add_ruling, name, ruling)
        with contextlib.suppress(StoreError):  # it is stored, and is found once the store works
            if director := self._directors.get(name):
                await _look_again(director)
            elif (await asyncio.to_thread(self.store.state, name)).served:
                await self.take_up(name)

    async def progress(self, name: str) -> admin_pb2.GetProgressResponse:
        """Raises StoppedError if no server is going to play it."""
        if director := self._directors.get(name):
            finished = director.finished.is_set()
            return admin_pb2.GetProgressResponse(finished=finished, absent=director.absent())
        state = await asyncio.to_thread(self.store.state, name)
        if not (state.finished or state.served):
            raise StoppedError(f"a run without --server has taken {quoted(name)} over")
        if not state.finished and not self.wants(name) and state.owner == self._referee.lease.owner:
            raise StoppedError(
                f"the server has stopped playing {quoted(name)}, after {self._causes[name]}: "
                "see its log, and run this again to have it try again"
            )
        return admin_pb2.GetProgressResponse(finished=state.finished)

    def call_off_soon(self, live: LiveMatch, reason: str) -> None:
        """Stop a match for a fault of the host's, and have it played again."""
        if live not in self._called_off:  # each of its bots may be the cause
            self._called_off.add(live)
            self._spawn(self._call_off(live, reason))

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _call_off(self, live: LiveMatch, reason: str) -> None:
        if live.match.lineup.tournament and not live.match.ended:
            rematch = tournament_pb2.RematchRuling(match_ids=[live.match.id])
            ruling = tournament_pb2.Ruling(rematch=rematch, reason=reason)
            try:
                await self._insist_on(live.match.lineup.tournament, ruling)
            except TakenError:
                return  # the match has gone with its tournament
        self._referee.abort(live, reason)

    async def _insist_on(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        """Store the referee's own ruling, waiting for as long as the database fails."""
        owner = self._referee.lease.owner
        for attempt in itertools.count():
            try:
                await asyncio.to_thread(self.store.add_own_ruling, name, ruling, owner)
                break
            except StoreError as error:
                if not attempt:
                    log.error("a ruling waits for the database", tournament=name, cause=str(error))
                await asyncio.sleep(_RETRY_SECONDS)
        if director := self._directors.get(name):
            await _look_again(director)

    async def _open(self, name: str, taken_from: str = "") -> None:
        try:
            director = await take_charge(
                self._referee, self.store, name, served=True, taken_from=taken_from
            )
        except (StoreError, TakenError):
            raise
        except Exception as error:  # such as a stored plan that cannot be read
            self._note_failure(name, error)
            return
        self._directors[name] = director
        ended = asyncio.Event()
        self._spawn(self._direct(director, ended))
        await first_of(director.begun.wait(), ended.wait())

    async def _direct(self, director: LocalScheduler, ended: asyncio.Event) -> None:
        name = director.plan.name
        try:
            async with background(director.run(), self._call_off_stranded(director)):
                await director.finished.wait()
            with contextlib.suppress(StoreError):  # it then stays ours, which also does
                await asyncio.to_thread(self._referee.claims.let_go, name)
        except TakenError:
            log.warning("another referee has taken over a tournament", tournament=name)
            for live in self._referee.matches_of(name):
                self._referee.drop(live)
        except Exception as error:
            self._note_failure(name, error)
        finally:
            del self._directors[name]
            ended.set()

    def _note_failure(self, name: str, error: Exception) -> None:
        self._failures[name] += 1
        kind = f"a fault of its own ({type(error).__name__})"
        self._causes[name] = f"this fault: {error}" if isinstance(error, InputError) else kind
        tried_again = self._failures[name] < _MOST_FAILURES
        log.exception("a tournament has stopped", tournament=name, tried_again=tried_again)

    async def _call_off_stranded(self, director: LocalScheduler) -> None:
        """A started bot must not lose on time because the host is slow to run it again."""
        await director.begun.wait()
        no_show_ms = director.no_show_ms or _STARTED_BOTS_WAIT_MS
        await asyncio.sleep(min(no_show_ms, _STARTED_BOTS_WAIT_MS) / 1000)
        for live in director.stranded():
            self.call_off_soon(live, "a started bot did not come back after a restart")


async def _look_again(director: LocalScheduler) -> None:
    with contextlib.suppress(TakenError):  # its own loop finds that out too
        await director.look_again()
