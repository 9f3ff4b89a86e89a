"""Which of a tournament's matches are due, wherever they are played."""

import asyncio
import contextlib
import itertools
import secrets
import time
from abc import ABC, abstractmethod
from typing import Generic, NamedTuple, TypeVar

import structlog

from barpoint_referee.match.chance import SECRET_BYTES, seeded_secret
from barpoint_referee.match.results import MatchResult
from barpoint_referee.match.terms import Lineup
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.schedule import Fixture, Format
from barpoint_server.scheduling.due import Due, Place, TieKey
from barpoint_server.store.database import StoreError
from barpoint_server.store.tournaments import Record, Tournaments
from barpoint_server.support.tasks import first_of

log = structlog.get_logger()

_LOOK_AGAIN_SECONDS = 0.2
_FAILURES_BEFORE_A_WORD = 25  # whoever commits the matches reports a short outage
_SUM_UP_AFTER = 500  # results
_SUM_UP_AFTER_FOR_A_TIE = 8

Running = TypeVar("Running")


class NextMatch(NamedTuple):
    lineup: Lineup
    secret: bytes | None  # None for fresh dice
    seed_secret: bytes


class Scheduler(ABC, Generic[Running]):
    """The ledger of results and rulings says what is due, so nothing here needs storing.

    A subclass takes the matches that are due, holds them in `_running`, and counts their results.
    """

    def __init__(self, record: Record, store: Tournaments | None, owner: str) -> None:
        """Without a `store`, the run lives only in memory."""
        self.plan = record.plan
        self.begun = asyncio.Event()  # it has taken its first look
        self.finished = asyncio.Event()
        self.seconds = 0.0  # from its first start to its last result, in this process
        self._record = record
        self._store = store
        self._owner = owner
        self._results: dict[str, MatchResult] = {}
        self._running: dict[Place, Running] = {}
        self._ledger = Ledger(record.plan, [], [], record.rulings)  # until the first look
        self._due = Due(self._ledger)
        self._planning = False  # no match may start, since `_due` is being made again
        self._outdated = asyncio.Event()
        self._outdated.set()
        self._looking = asyncio.Lock()
        self._failures = 0  # of the store, in a row
        self._began_at = 0.0
        self._summed_up = 0  # how many results there were then

    @property
    def no_show_ms(self) -> int | None:
        return self._ledger.no_show_ms

    def ledger(self) -> Ledger:
        """As things stand. A large one takes time, so any thread may call this."""
        return self._record.ledger(list(self._results.values()))

    async def run(self) -> None:
        """Direct until cancelled. Raises TakenError if another process takes over."""
        while True:
            await self.look_again()
            self.begun.set()
            with contextlib.suppress(StoreError):  # it only saves time, and is tried again
                await self._sum_up_if_due()
            await first_of(self._outdated.wait(), seconds=_LOOK_AGAIN_SECONDS)

    async def look_again(self) -> None:
        """Take in new rulings, and pair any round that is ready."""
        async with self._looking:
            try:
                await self._read_rulings()
                while self._outdated.is_set():
                    await self._plan_ahead()
                    await self._read_rulings()
            except StoreError as error:
                self._failures += 1
                if self._failures == _FAILURES_BEFORE_A_WORD:
                    name, cause = self.plan.name, str(error)
                    log.error("a tournament waits for the database", tournament=name, cause=cause)
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
                self._outdated.set()
                return
            self._failures = 0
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

    async def _catch_up(self) -> None:
        """Bring `_running` and `_results` up to date with the store, if they may not be."""

    async def _read_rulings(self) -> None:
        if self._store:
            seen = len(self._record.rulings)
            if rulings := await asyncio.to_thread(
                self._store.news, self.plan.name, seen, self._owner
            ):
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
        self._outdated.clear()
        self._planning = True  # and stays so if this fails, until it is tried again
        await self._catch_up()
        await self._read_rulings()
        results = list(self._results.values())
        self._ledger, self._due = await asyncio.to_thread(self._read, results, set(self._running))
        self._planning = False
        for result in itertools.islice(self._results.values(), len(results), None):
            self._weigh(result)  # it came in meanwhile
        self._ledger_changed(set(self._due) - awaited)
        self.finished.clear()
        if self._due or self._running or self._outdated.is_set():
            return
        if self._ledger.finished:
            await self._finish()
        elif not self._ledger.paused:
            await self._pair_rounds()

    def _read(self, results: list[MatchResult], running: set[Place]) -> tuple[Ledger, Due]:
        ledger = self._record.ledger(results)
        return ledger, Due(ledger, results, running)

    async def _finish(self) -> None:
        store, seen = self._store, len(self._record.rulings)
        if store:  # `verify` can then tell a match that was deleted from one still to be played
            await asyncio.to_thread(store.sum_up, self.plan.name)
        if not store or await asyncio.to_thread(store.finish, self.plan.name, seen, self._owner):
            self.finished.set()

    async def _pair_rounds(self) -> None:
        rounds = await asyncio.to_thread(next_rounds, self._ledger)
        if not rounds:
            return
        store, name, seen = self._store, self.plan.name, len(self._record.rulings)
        if not store or await asyncio.to_thread(store.add_rounds, name, rounds, seen, self._owner):
            self._record.rounds += rounds
            log.info("round paired", tournament=name, round=rounds[0].number)
        self._outdated.set()

    def _next_match(self, key: TieKey) -> NextMatch:
        """Take a tie's next match off the agenda."""
        fixture = self._due.take(key)
        self._began_at = self._began_at or time.monotonic()
        place = fixture.round, fixture.slot, fixture.pair
        rematch_of = self._due.rematch_of(fixture)
        lineup = Lineup(fixture.bots, self.plan.name, *place, rematch_of=rematch_of)
        # The first of a pair publishes the secret that they share.
        own_seeds = fixture.pair and not self.plan.message.HasField("seed")
        seed_secret = secrets.token_bytes(SECRET_BYTES) if own_seeds else b""
        return NextMatch(lineup, dice_secret(self._record, fixture), seed_secret)

    def _count(self, result: MatchResult) -> None:
        """A running match has ended, and is stored."""
        del self._running[result.round, result.slot]
        self._results[result.match_id] = result
        self.seconds = time.monotonic() - (self._began_at or time.monotonic())
        if not self._planning:
            self._weigh(result)

    def _weigh(self, result: MatchResult) -> None:
        """Have the ledger read again if a result can change what is due."""
        if test := self._ledger.sprt:
            test.add(result)
            if test.verdict:
                self._due.clear()
        bot = result.seats[0].bot
        may_need_deciders = self.plan.format is Format.KNOCKOUT and not self._due.of(bot)
        idle = not (self._due or self._running)
        if idle or may_need_deciders or result.match_id in self._ledger.set_aside:
            self._outdated.set()


def dice_secret(record: Record, fixture: Fixture) -> bytes | None:
    """The secret of a match that is seeded or paired. Any other gets a fresh one."""
    message = record.plan.message
    if not (message.HasField("seed") or fixture.pair):
        return None
    seed = message.seed if message.HasField("seed") else record.secret
    return seeded_secret(seed, f"{fixture.round}:{fixture.pair or fixture.slot}")
