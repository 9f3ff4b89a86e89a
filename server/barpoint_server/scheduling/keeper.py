"""Storing the workers' logs in the run's one database."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import structlog

from barpoint.v1 import tournament_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.plan import Plan
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.store.claims import Claims
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.leases import RENEW_SECONDS
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.tournaments import Record, TakenError, Tournaments
from barpoint_server.store.writer import Entry, Writer
from barpoint_server.support.tasks import background

log = structlog.get_logger()

_RETRY_SECONDS = 0.2
_MOVED = "the run moved to a cluster"


class Keeper:
    def __init__(self, database: Database) -> None:
        self.tournaments = Tournaments(database)
        self._archive = MatchReader(database)
        self._writer = Writer(database, served=False)
        self.lease = self._writer.lease
        self._claims = Claims(database, self.lease)
        self._thread = ThreadPoolExecutor(1, "barpoint-write")
        self._failing = False

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Hold a lease for the length of a block."""
        try:
            await self.commit([])
            async with background(self._renew_lease()):
                yield
        finally:
            self._thread.shutdown()
            self._writer.close()

    async def commit(self, entries: Sequence[Entry]) -> None:
        """Store them, waiting for as long as the database fails."""
        loop = asyncio.get_running_loop()
        while True:
            try:
                lost = await loop.run_in_executor(self._thread, self._writer.commit, entries)
                break
            except StoreError as error:
                if not self._failing:
                    log.error("play is paused until the database can commit", cause=str(error))
                self._failing = True
                await asyncio.sleep(_RETRY_SECONDS)
        if self._failing:
            log.warning("the database commits again, and play goes on")
        self._failing = False
        if lost:
            raise InputError(f"another process has written to match {min(lost)}")

    async def take_charge(self, plan: Plan) -> tuple[Record, list[MatchResult]]:
        """Store or claim a named run. Raises InputError if another process has it."""
        store, name = self.tournaments, plan.name
        await asyncio.to_thread(store.enter, plan)
        if not await asyncio.to_thread(self._claims.take_tournament, name, served=False):
            raise TakenError(name)
        for match_id in await asyncio.to_thread(self._claims.unfinished, name):
            await self.commit(await asyncio.to_thread(self._call_off, name, match_id))
        record = await asyncio.to_thread(store.record, name)
        return record, await asyncio.to_thread(self._archive.results, name)

    def _call_off(self, name: str, match_id: str) -> list[Entry]:
        """A match that a local run left unfinished is aborted, and played again."""
        rematch = tournament_pb2.RematchRuling(match_ids=[match_id])
        ruling = tournament_pb2.Ruling(rematch=rematch, reason=_MOVED)
        try:
            stored = self._archive.load(match_id)
            match = replay(stored.events, stored.secret, stored.seed_secret)
        except LogError:
            self._claims.call_off(match_id, _MOVED)
            return []
        live = LiveMatch(match, lambda _: None, stored=stored.events)
        self.tournaments.add_own_ruling(name, ruling, self.lease.owner)
        live.match.abort(_MOVED)
        live.record()
        return [live.take_entry()]

    async def _renew_lease(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            await self.commit([])
