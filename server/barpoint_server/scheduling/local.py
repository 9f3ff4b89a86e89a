"""Running one tournament: starting each match that is due as soon as both its bots have room."""

import asyncio
import itertools
from collections.abc import Callable, Iterator

import grpc

from barpoint_referee.errors import InputError, quoted
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Matchmaker
from barpoint_server.live.referee import Referee
from barpoint_server.scheduling.due import Ready, TieKey
from barpoint_server.scheduling.no_shows import NoShowTimers
from barpoint_server.scheduling.scheduler import Scheduler
from barpoint_server.store.tournaments import Record, TakenError, Tournaments

_FORFEITS_AT_ONCE = 500


class LocalScheduler(Scheduler[LiveMatch], Matchmaker):
    """Has this process's referee play the agenda."""

    def __init__(self, referee: Referee, record: Record, store: Tournaments | None) -> None:
        """A stored tournament must be this referee's: see `take_charge`."""
        super().__init__(record, store, referee.lease.owner)
        self.on_start: Callable[[LiveMatch], None] = lambda _: None
        self._referee = referee
        self._bots = frozenset(self.plan.bots)
        self._concurrency = self.plan.message.concurrency  # 0 is no limit
        self._absences = NoShowTimers(self.plan, referee, self.needs)
        self._ready = Ready(self._due, self._has_room)
        self._in_play = False  # kept, since every hello asks and the ledger reads every tie
        self._behind = store is not None  # the store may have matches that are not here
        self._lost = ""  # a match that another process has written to
        self._directing = False

    async def run(self) -> None:
        referee = self._referee
        referee.lobby.matchmakers.insert(0, self)
        referee.end_listeners.append(self._match_ended)
        referee.loss_listeners.append(self._match_lost)
        self._directing = True
        try:
            await super().run()
        finally:
            self._directing = False
            referee.lobby.matchmakers.remove(self)
            referee.end_listeners.remove(self._match_ended)
            referee.loss_listeners.remove(self._match_lost)

    async def look_again(self) -> None:
        if self._directing:
            await super().look_again()

    def set_concurrency(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._start_matches()

    def offer(self, bot: str) -> None:
        if bot in self._bots:
            if self._absences.look_at(bot):  # its opponents are now needed, or free to seek
                for opponent in self._due.opponents(bot):
                    self._referee.lobby.offer(opponent)
            self._ready.look_at(bot)
            self._start_matches()

    def needs(self, bot: str) -> bool:
        """Whether a match is due for this bot, against one that is here."""
        here = self._absences.connected
        return not self._ledger.paused and not here.isdisjoint(self._due.opponents(bot))

    def absent(self) -> list[str]:
        """The bots that have a match due, and no stream with room for it."""
        return [bot for bot in self.plan.bots if bot in self._absences and self._due.of(bot)]

    def started_bots(self) -> dict[str, str]:
        """Those that may still have to play, each with the digest of its code if it has one."""
        bots = self.plan.started - self._ledger.withdrawn if self._in_play else ()
        return {bot: self._ledger.digests.get(bot, "") for bot in bots}

    def stranded(self) -> list[LiveMatch]:
        """The matches that were carried on, and whose started bot has not come back."""
        return [
            live
            for live in self._running.values()
            if any(not (s.stream or s.ticket or s.bot in self.plan.remote) for s in live.seats)
        ]

    async def _catch_up(self) -> None:
        if self._lost and not self._store:
            raise InputError(f"another process has written to match {self._lost}")
        while self._behind:
            self._behind = False
            try:
                await self._read_matches()
            except BaseException:
                self._behind = True
                raise

    async def _read_matches(self) -> None:
        await self._referee.carry_on(self.plan.name)
        self._running = {
            (live.match.lineup.round, live.match.lineup.slot): live
            for live in self._referee.matches_of(self.plan.name)
        }
        stored = await asyncio.to_thread(self._referee.reader.results, self.plan.name)
        self._results = {result.match_id: result for result in stored} | self._results

    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        self._ready = Ready(self._due, self._has_room)
        for bot in self.plan.bots:
            self._absences.look_at(bot)
            self._ready.look_at(bot)
            self._referee.lobby.offer(bot)
        # After a pause, in a new round or for a rematch, nobody is late yet.
        self._absences.start_afresh({bot for _, tie in newly_due for bot in tie})
        for live in list(self._running.values()):
            if gone := self._ledger.withdrawn.intersection(live.match.lineup.bots):
                self._referee.abort(live, f"{min(gone)} was withdrawn")
        self._in_play = bool(self._running) or not self._ledger.finished
        self._turn_out_namesakes()

    def _turn_out_namesakes(self) -> None:
        """A stream that took a started bot's name while that was free must not get its matches."""
        for bot in self.started_bots():
            for stream in self._referee.lobby.streams(bot):
                if not stream.ticket:
                    details = f"the name {quoted(bot)} is taken: choose another"
                    stream.close(grpc.StatusCode.UNAUTHENTICATED, details)

    def _looked(self) -> None:
        self._start_matches()
        self._call_no_shows()

    @property
    def _may_start(self) -> bool:
        held = self._planning or self._behind or self._ledger.paused or self._referee.lobby.closed
        return self._directing and not held

    def _has_room(self, bot: str) -> bool:
        return self._referee.lobby.room(bot, self.plan.terms.variant.name) is not None

    def _start_matches(self) -> None:
        lobby, variant = self._referee.lobby, self.plan.terms.variant.name
        while (
            self._may_start
            and not 0 < self._concurrency <= len(self._running)
            and (key := self._ready.first())
        ):
            first, second = (lobby.room(bot, variant) for bot in self._due.next_of(key).bots)
            assert first
            assert second
            lobby.seat(self._announce(key), first, second)

    def _call_no_shows(self) -> None:
        if not self._may_start:
            return
        for bot in self._absences.overdue(self._ledger.no_show_ms):
            self.offer(bot)  # it may have come in this very turn of the event loop
        overdue = self._absences.overdue(self._ledger.no_show_ms)
        for key, absent in itertools.islice(self._no_shows(overdue), _FORFEITS_AT_ONCE):
            live = self._announce(key)
            live.match.no_show(absent)
            live.record()

    def _no_shows(self, overdue: set[str]) -> Iterator[tuple[TieKey, list[int]]]:
        for bot in sorted(overdue):
            for key in list(self._due.of(bot)):
                while key in self._due and (
                    seats := self._absences.no_shows(self._due.next_of(key), overdue)
                ):
                    yield key, seats

    def _announce(self, key: TieKey) -> LiveMatch:
        lineup, secret, seed_secret = self._next_match(key)
        live = self._referee.create(self._ledger.terms, lineup, secret, seed_secret=seed_secret)
        self._running[lineup.round, lineup.slot] = live
        self.on_start(live)
        return live

    def _match_ended(self, live: LiveMatch) -> None:
        result = live.result
        assert result is not None
        if self._running.get((result.round, result.slot)) is live:
            self._count(result)
            self._referee.lobby.offer(result.seats[0].bot)

    def _match_lost(self, live: LiveMatch) -> None:
        """If the tournament is still ours, the store says what has become of the match."""
        if live.match.lineup.tournament == self.plan.name:
            self._lost, self._behind = live.match.id, True
            self._outdated.set()


async def take_charge(
    referee: Referee, store: Tournaments, name: str, *, served: bool, taken_from: str = ""
) -> LocalScheduler:
    """Claim a stored tournament and its unfinished matches. Raises TakenError if it is owned."""
    # Renews our lease, and leaves nothing unstored from an earlier time that it was ours.
    await referee.journal.flush()
    take = referee.claims.take_tournament
    if not await asyncio.to_thread(take, name, served=served, taken_from=taken_from):
        raise TakenError(name)
    return LocalScheduler(referee, await asyncio.to_thread(store.record, name), store)
