"""Running one tournament: starting each match that is due as soon as both its bots have room."""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterator

import structlog

from barpoint_referee.chance import seeded_secret
from barpoint_referee.results import MatchResult
from barpoint_referee.terms import Pairing
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.schedule import Fixture, Format, Tie
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Matchmaker
from barpoint_server.live.referee import Referee
from barpoint_server.store.database import StoreError
from barpoint_server.store.tournaments import Record, Tournaments, already_running
from barpoint_server.tasks import first_of
from barpoint_server.tournaments.absences import Absences

log = structlog.get_logger()

_LOOK_AGAIN_SECONDS = 0.2
_FINISHED_LOOK_AGAIN_SECONDS = 1.0  # a rematch can reopen it
_FORFEITS_AT_ONCE = 500


class Director(Matchmaker):
    """It keeps no state of its own: the ledger of results and rulings says what is due."""

    def __init__(
        self, referee: Referee, record: Record, store: Tournaments | None, concurrency: int
    ) -> None:
        """Without a `store`, the run lives only in memory. A `concurrency` of 0 is no limit."""
        self.plan = record.plan
        self.finished = asyncio.Event()
        self.on_start: Callable[[LiveMatch], None] = lambda _: None
        self.seconds = 0.0  # from its first start to its last result, in this process
        self._referee = referee
        self._record = record
        self._store = store
        self._concurrency = concurrency or float("inf")
        self._results: dict[str, MatchResult] = {}
        self._running: dict[tuple[int, int], LiveMatch] = {}
        self._due: dict[tuple[int, Tie], tuple[Fixture, Iterator[Fixture]]] = {}
        self._ledger = self.ledger()
        self._absences = Absences(self.plan, referee)
        self._outdated = asyncio.Event()
        self._outdated.set()
        self._looking = asyncio.Lock()
        self._began_at = 0.0

    def ledger(self) -> Ledger:
        """As things stand."""
        record = self._record
        results = list(self._results.values())
        return Ledger(self.plan, list(record.rounds), results, list(record.rulings))

    async def open(self) -> None:
        """Read what has been played. Call it once the unfinished matches are carried on."""
        self._referee.end_listeners.append(self._match_ended)
        for live in self._referee.matches.values():
            if live.match.pairing.tournament == self.plan.name:
                self._running[live.match.pairing.round, live.match.pairing.slot] = live
        if self._store:
            stored = await asyncio.to_thread(self._referee.archive.results, self.plan.name)
            self._results = {result.match_id: result for result in stored} | self._results

    async def run(self) -> None:
        """Direct until cancelled. Raises InputError if another process takes over."""
        matchmakers = self._referee.lobby.matchmakers
        matchmakers.insert(0, self)
        try:
            while True:
                await self.look_again()
                wait = (
                    _FINISHED_LOOK_AGAIN_SECONDS if self.finished.is_set() else _LOOK_AGAIN_SECONDS
                )
                await first_of(self._outdated.wait(), seconds=wait)
        finally:
            matchmakers.remove(self)
            self._referee.end_listeners.remove(self._match_ended)

    async def look_again(self) -> None:
        """Take in new rulings, pair any round that is ready, and call the no-shows."""
        async with self._looking:
            try:
                await self._read_rulings()
                while self._outdated.is_set():
                    self._outdated.clear()
                    await self._plan_ahead()
                    await self._read_rulings()
            except StoreError:  # the journal reports that
                await asyncio.sleep(_LOOK_AGAIN_SECONDS)
                self._outdated.set()
                return
            self._call_no_shows()

    def offer(self, bot: str) -> None:
        if bot in self.plan.bots:
            if self._absences.look_at(bot):  # the seeks of those who waited for it may go ahead
                self._offer_all()
            self._start_matches()

    def needs(self, bot: str) -> bool:
        """Whether a match is due for this bot, against one that is here."""
        if bot not in self.plan.bots or self._ledger.paused:
            return False
        ties = (tie for _, tie in self._due if bot in tie)
        return any(all(map(self._absences.is_present, tie)) for tie in ties)

    def absent(self) -> list[str]:
        """The bots that have a match due, and no stream."""
        due = {bot for _, tie in self._due for bot in tie}
        return [bot for bot in self.plan.bots if bot in due and not self._absences.is_present(bot)]

    def stranded(self) -> list[LiveMatch]:
        """The matches that were carried on, and whose started bot has not come back."""
        return [
            live
            for live in self._running.values()
            if any(not (s.stream or s.ticket or s.bot in self.plan.remote) for s in live.seats)
        ]

    async def _read_rulings(self) -> None:
        if self._store:
            seen = len(self._record.rulings)
            owner, rulings = await asyncio.to_thread(self._store.news, self.plan.name, seen)
            if owner != self._referee.lease.owner:
                raise already_running(self.plan.name)
            if rulings:
                self._record.rulings += rulings
                self._outdated.set()

    async def _plan_ahead(self) -> None:
        awaited = set() if self._ledger.paused else set(self._due)
        self._take(self.ledger())
        # After a pause, in a new round or for a rematch, nobody is late yet.
        self._absences.start_afresh({bot for _, tie in self._due.keys() - awaited for bot in tie})
        for live in list(self._running.values()):
            if gone := self._ledger.withdrawn.intersection(live.match.pairing.bots):
                self._referee.abort(live, f"{min(gone)} was withdrawn")
        if not (self._due or self._running or self._ledger.paused):
            await self._pair_rounds()
        if self._ledger.finished and not self._running:
            self.finished.set()
        else:
            self.finished.clear()
        self._offer_all()

    def _offer_all(self) -> None:
        for bot in self.plan.bots:
            self._referee.lobby.offer(bot)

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

    def _start_matches(self) -> None:
        if self._ledger.paused or len(self._running) >= self._concurrency:
            return
        lobby, variant = self._referee.lobby, self.plan.terms.variant.name
        free = {bot for bot in self.plan.bots if lobby.room(bot, variant)}
        for key in [key for key in self._due if free.issuperset(key[1])]:
            while key in self._due and len(self._running) < self._concurrency:
                first, second = (lobby.room(bot, variant) for bot in self._due[key][0].bots)
                if not (first and second):
                    break
                lobby.seat(self._announce(key), first, second)

    def _call_no_shows(self) -> None:
        overdue = self._absences.overdue(self._ledger.no_show_ms)
        if self._ledger.paused or not overdue:
            return
        for key, absent in itertools.islice(self._no_shows(overdue), _FORFEITS_AT_ONCE):
            live = self._announce(key)
            live.match.no_show(absent)
            live.record()

    def _no_shows(self, overdue: set[str]) -> Iterator[tuple[tuple[int, Tie], list[int]]]:
        for key in list(self._due):
            while key in self._due and (
                seats := self._absences.no_shows(self._due[key][0], overdue)
            ):
                yield key, seats

    def _announce(self, key: tuple[int, Tie]) -> LiveMatch:
        fixture, rest = self._due[key]
        if following := next(rest, None):
            self._due[key] = following, rest
        else:
            del self._due[key]
        pairing = Pairing(fixture.bots, self.plan.name, fixture.round, fixture.slot, fixture.pair)
        live = self._referee.create(self._ledger.terms, pairing, dice_secret(self._record, fixture))
        self._running[fixture.round, fixture.slot] = live
        self._began_at = self._began_at or time.monotonic()
        self.on_start(live)
        return live

    def _match_ended(self, live: LiveMatch) -> None:
        result = live.result
        assert result is not None
        if self._running.get((result.round, result.slot)) is not live:
            return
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
        self._referee.lobby.offer(result.seats[0].bot)


def dice_secret(record: Record, fixture: Fixture) -> bytes | None:
    """The secret of a match that is seeded or paired. Any other gets a fresh one."""
    message = record.plan.message
    if not (message.HasField("seed") or fixture.pair):
        return None
    seed = message.seed if message.HasField("seed") else record.secret
    return seeded_secret(seed, f"{fixture.round}:{fixture.pair or fixture.slot}")
