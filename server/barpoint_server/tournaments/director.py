"""Running one tournament: starting each match that is due as soon as both its bots have room."""

import asyncio
import itertools
from collections.abc import Callable, Iterator

import grpc

from barpoint_referee.errors import quoted
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Matchmaker
from barpoint_server.live.referee import Referee
from barpoint_server.store.tournaments import Record, Tournaments
from barpoint_server.tournaments.absences import Absences
from barpoint_server.tournaments.agenda import Agenda, TieKey

_FORFEITS_AT_ONCE = 500


class Director(Agenda[LiveMatch], Matchmaker):
    """Has this process's referee play the agenda."""

    def __init__(
        self, referee: Referee, record: Record, store: Tournaments | None, concurrency: int
    ) -> None:
        """A `concurrency` of 0 is no limit."""
        super().__init__(record, store, referee.lease.owner)
        self.on_start: Callable[[LiveMatch], None] = lambda _: None
        self._referee = referee
        self._concurrency = concurrency or float("inf")
        self._absences = Absences(self.plan, referee)
        self._in_play = False  # kept, since every hello asks and the ledger reads every tie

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
        matchmakers = self._referee.lobby.matchmakers
        matchmakers.insert(0, self)
        try:
            await super().run()
        finally:
            matchmakers.remove(self)
            self._referee.end_listeners.remove(self._match_ended)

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

    def started_bots(self) -> set[str]:
        """Those that may still have to play."""
        return self.plan.started - self._ledger.withdrawn if self._in_play else set()

    def stranded(self) -> list[LiveMatch]:
        """The matches that were carried on, and whose started bot has not come back."""
        return [
            live
            for live in self._running.values()
            if any(not (s.stream or s.ticket or s.bot in self.plan.remote) for s in live.seats)
        ]

    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        # After a pause, in a new round or for a rematch, nobody is late yet.
        self._absences.start_afresh({bot for _, tie in newly_due for bot in tie})
        for live in list(self._running.values()):
            if gone := self._ledger.withdrawn.intersection(live.match.pairing.bots):
                self._referee.abort(live, f"{min(gone)} was withdrawn")
        self._in_play = bool(self._running) or not self._ledger.finished
        self._turn_out_namesakes()
        self._offer_all()

    def _turn_out_namesakes(self) -> None:
        """A stream that took a started bot's name while that was free must not get its matches."""
        for bot in self.started_bots():
            for stream in self._referee.lobby.streams(bot):
                if not stream.ticket:
                    details = f"the name {quoted(bot)} is taken: choose another"
                    stream.close(grpc.StatusCode.UNAUTHENTICATED, details)

    def _looked(self) -> None:
        self._call_no_shows()

    def _offer_all(self) -> None:
        for bot in self.plan.bots:
            self._referee.lobby.offer(bot)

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

    def _no_shows(self, overdue: set[str]) -> Iterator[tuple[TieKey, list[int]]]:
        for key in list(self._due):
            while key in self._due and (
                seats := self._absences.no_shows(self._due[key][0], overdue)
            ):
                yield key, seats

    def _announce(self, key: TieKey) -> LiveMatch:
        pairing, secret = self._next_match(key)
        live = self._referee.create(self._ledger.terms, pairing, secret)
        self._running[pairing.round, pairing.slot] = live
        self.on_start(live)
        return live

    def _match_ended(self, live: LiveMatch) -> None:
        result = live.result
        assert result is not None
        if self._running.get((result.round, result.slot)) is live:
            self._count(result)
            self._referee.lobby.offer(result.seats[0].bot)
