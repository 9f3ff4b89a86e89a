"""Which of a tournament's matches are due, wherever they are played."""

import asyncio
import contextlib
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Generic, TypeVar

import structlog

from barpoint_referee.chance import seeded_secret
from barpoint_referee.results import MatchResult
from barpoint_referee.terms import Pairing
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.schedule import Fixture, Format, Tie
from barpoint_server.store.database import StoreError
from barpoint_server.store.tournaments import Record, Tournaments, already_running
from barpoint_server.tasks import first_of

log = structlog.get_logger()

_LOOK_AGAIN_SECONDS = 0.2
_FINISHED_LOOK_AGAIN_SECONDS = 1.0  # a rematch can reopen it
_SUM_UP_AFTER = 500  # results
_SUM_UP_AFTER_FOR_A_TIE = 8

TieKey = tuple[int, Tie]  # with its round
Running = TypeVar("Running")


class Agenda(ABC, Generic[Running]):
    """The ledger of results and rulings says what is due, so nothing here needs storing.

    A subclass takes the matches that are due, holds them in `_running`, and counts their results.
    """

    def __init__(self, record: Record, store: Tournaments | None, owner: str) -> None:
        """Without a `store`, the run lives only in memory."""
        self.plan = record.plan
        self.finished = asyncio.Event()
        self.seconds = 0.0  # from its first start to its last result, in this process
        self._record = record
        self._store = store
        self._owner = owner
        self._results: dict[str, MatchResult] = {}
        self._running: dict[tuple[int, int], Running] = {}  # by round and slot
        self._due: dict[TieKey, tuple[Fixture, Iterator[Fixture]]] = {}
        self._ledger = self.ledger()
        self._outdated = asyncio.Event()
        self._outdated.set()
        self._looking = asyncio.Lock()
        self._began_at = 0.0
        self._summed_up = 0  # how many results there were then

    def ledger(self) -> Ledger:
        """As things stand."""
        return self._record.ledger(self._results.values())

    async def run(self) -> None:
        """Direct until cancelled. Raises InputError if another process takes over."""
        while True:
            await self.look_again()
            with contextlib.suppress(StoreError):  # it only saves time, and is tried again
                await self._sum_up_if_due()
            wait = _FINISHED_LOOK_AGAIN_SECONDS if self.finished.is_set() else _LOOK_AGAIN_SECONDS
            await first_of(self._outdated.wait(), seconds=wait)

    async def look_again(self) -> None:
        """Take in new rulings, and pair any round that is ready."""
        async with self._looking:
            try:
                await self._read_rulings()
                while self._outdated.is_set():
                    self._outdated.clear()
                    await self._plan_ahead()
                    await self._read_rulings()
            except StoreError:  # whoever commits the matches reports that
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
                self._outdated.set()
                return
            self._looked()

    @abstractmethod
    def absent(self) -> list[str]:
        """What the matches that are due are waiting for."""

    @abstractmethod
    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        """Stop any match of a bot that has been withdrawn."""

    @abstractmethod
    def _looked(self) -> None:
        """`_due` is up to date."""

    async def _read_rulings(self) -> None:
        if self._store:
            seen = len(self._record.rulings)
            owner, rulings = await asyncio.to_thread(self._store.news, self.plan.name, seen)
            if owner != self._owner:
                raise already_running(self.plan.name)
            if rulings:
                self._record.rulings += rulings
                self._outdated.set()

    async def _sum_up_if_due(self) -> None:
        """So that standings read a number of matches that is bounded by the size of their table."""
        enough = max(_SUM_UP_AFTER, _SUM_UP_AFTER_FOR_A_TIE * len(self._ledger.ties))
        if self._store and (count := len(self._results)) >= self._summed_up + enough:
            await asyncio.to_thread(self._store.sum_up, self.plan.name)
            self._summed_up = count

    async def _plan_ahead(self) -> None:
        awaited = set() if self._ledger.paused else set(self._due)
        self._take(self.ledger())
        self._ledger_changed(self._due.keys() - awaited)
        if not (self._due or self._running or self._ledger.paused):
            await self._pair_rounds()
        if self._ledger.finished and not self._running:
            self.finished.set()
        else:
            self.finished.clear()

    async def _pair_rounds(self) -> None:
        rounds = await asyncio.to_thread(next_rounds, self._ledger)
        if not rounds:
            return
        seen = len(self._record.rulings)
        store = self._store
        if not store or await asyncio.to_thread(store.add_rounds, self.plan.name, rounds, seen):
            self._record.rounds += rounds
            log.info("round paired", tournament=self.plan.name, round=rounds[0].number)
        self._outdated.set()

    def _take(self, ledger: Ledger) -> None:
        self._ledger, self._due, running = ledger, {}, set(self._running)
        for tie in ledger.ties:
            fixtures = (due for due in ledger.due(tie) if (due.round, due.slot) not in running)
            if first := next(fixtures, None):
                self._due[tie.round, tie.bots] = first, fixtures

    def _next_match(self, key: TieKey) -> tuple[Pairing, bytes | None]:
        """Take a tie's next match off the agenda, with its dice secret if that is settled."""
        fixture, rest = self._due[key]
        if following := next(rest, None):
            self._due[key] = following, rest
        else:
            del self._due[key]
        self._began_at = self._began_at or time.monotonic()
        pairing = Pairing(fixture.bots, self.plan.name, fixture.round, fixture.slot, fixture.pair)
        return pairing, dice_secret(self._record, fixture)

    def _count(self, result: MatchResult) -> None:
        """A running match has ended, and is stored."""
        del self._running[result.round, result.slot]
        self._results[result.match_id] = result
        self.seconds = time.monotonic() - (self._began_at or time.monotonic())
        if test := self._ledger.sprt:
            test.add(result)
            if test.verdict:
                self._due.clear()
        idle = not (self._due or self._running)
        if idle or self.plan.format is Format.KNOCKOUT or result.match_id in self._ledger.set_aside:
            self._outdated.set()


def dice_secret(record: Record, fixture: Fixture) -> bytes | None:
    """The secret of a match that is seeded or paired. Any other gets a fresh one."""
    message = record.plan.message
    if not (message.HasField("seed") or fixture.pair):
        return None
    seed = message.seed if message.HasField("seed") else record.secret
    return seeded_secret(seed, f"{fixture.round}:{fixture.pair or fixture.slot}")
