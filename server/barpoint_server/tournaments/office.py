"""The tournaments of one referee."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Coroutine

import structlog

from barpoint.v1 import tournament_pb2
from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.plan import Plan
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.referee import Referee
from barpoint_server.store.database import StoreError
from barpoint_server.store.tournaments import Tournaments, already_running
from barpoint_server.tournaments.director import Director

log = structlog.get_logger()

_STARTED_BOTS_WAIT_MS = 45_000  # less than the minute that a clock waits after a restart
_RETRY_SECONDS = 0.2


async def take_charge(
    referee: Referee, store: Tournaments, name: str, concurrency: int | None, *, served: bool
) -> Director:
    """Claim a stored tournament and its unfinished matches. Raises InputError if it is owned."""
    if not await asyncio.to_thread(store.claim, name, referee.lease, served=served):
        raise already_running(name)
    record = await asyncio.to_thread(store.record, name)
    await referee.carry_on(tournament=name)
    if concurrency is None:
        concurrency = record.plan.message.concurrency
    director = Director(referee, record, store, concurrency)
    await director.open()
    return director


class Office:
    """A server directs each tournament that it was handed, also after a restart."""

    def __init__(self, referee: Referee, store: Tournaments) -> None:
        self.store = store
        self._referee = referee
        self._directors: dict[str, Director] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._opening = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            for name in reversed(await asyncio.to_thread(self.store.names, served_only=True)):
                with contextlib.suppress(InputError):  # another server has it
                    await self._open(name, None)
            yield
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def reserved_names(self) -> set[str]:
        """Those that only a started bot may have, also while its runner is away."""
        return set(BUILT_IN_NAMES).union(*(d.started_bots() for d in self._directors.values()))

    async def accept(self, plan: Plan) -> None:
        """Start a tournament, or carry on the stored one that has this plan."""
        async with self._opening:
            await asyncio.to_thread(self.store.enter, plan)
            if plan.name not in self._directors:
                await self._open(plan.name, plan.message.concurrency)

    async def rule(self, name: str, ruling: tournament_pb2.Ruling, *, check: bool = True) -> None:
        """Store a ruling. It is in force when this returns, if the tournament runs here."""
        await asyncio.to_thread(self.store.add_ruling, name, ruling, check=check)
        if director := self._directors.get(name):
            await director.look_again()

    def call_off_soon(self, live: LiveMatch, reason: str) -> None:
        """Stop a match for a fault of the host's, and have it played again."""
        self._spawn(self._call_off(live, reason))

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _call_off(self, live: LiveMatch, reason: str) -> None:
        if live.match.pairing.tournament and not live.match.ended:
            rematch = tournament_pb2.RematchRuling(match_ids=[live.match.id])
            ruling = tournament_pb2.Ruling(rematch=rematch, reason=reason)
            await self._insist_on(live.match.pairing.tournament, ruling)
        self._referee.abort(live, reason)

    async def _insist_on(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        """Store the referee's own ruling, waiting for as long as the database fails."""
        for attempt in itertools.count():
            try:
                await self.rule(name, ruling, check=False)
                return
            except StoreError as error:
                if not attempt:
                    log.error("a ruling waits for the database", tournament=name, cause=str(error))
                await asyncio.sleep(_RETRY_SECONDS)

    async def _open(self, name: str, concurrency: int | None) -> None:
        director = await take_charge(self._referee, self.store, name, concurrency, served=True)
        self._directors[name] = director
        self._spawn(self._direct(director))
        self._spawn(self._call_off_stranded(director))
        await director.look_again()

    async def _call_off_stranded(self, director: Director) -> None:
        """A started bot must not lose on time because the host is slow to run it again."""
        no_show_ms = director.ledger().no_show_ms or _STARTED_BOTS_WAIT_MS
        await asyncio.sleep(min(no_show_ms, _STARTED_BOTS_WAIT_MS) / 1000)
        for live in director.stranded():
            self.call_off_soon(live, "a started bot did not come back after a restart")

    async def _direct(self, director: Director) -> None:
        try:
            await director.run()
        except Exception:
            log.exception("a tournament has stopped", tournament=director.plan.name)
            del self._directors[director.plan.name]
