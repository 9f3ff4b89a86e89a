"""Playing a tournament on this process's referee: each match starts once both bots have room."""

import asyncio
import itertools
from collections.abc import Collection, Iterator

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.results import MatchResult
from barpoint_referee.tournament.schedule import Format
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Matchmaker, Priority
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.live.stream import CloseReason
from barpoint_server.scheduling.due import ReadyTies, TieKey
from barpoint_server.scheduling.judging import Judging
from barpoint_server.scheduling.no_shows import NoShowTimers
from barpoint_server.scheduling.scheduler import FORFEITS_AT_ONCE, Scheduler
from barpoint_server.scheduling.turns import PAIRS, growing_turns
from barpoint_server.store.database import StoreError
from barpoint_server.store.tournaments import StoredTournament
from barpoint_server.support.tasks import background

_RETRY_SECONDS = 0.2


class LocalScheduler(Scheduler[LiveMatch], Matchmaker, Observer):
    """The scheduler of a tournament whose matches are played live, on one referee."""

    priority = Priority.SCHEDULED

    def __init__(
        self, tournament: StoredTournament, referee: Referee, judging: Judging | None = None
    ) -> None:
        turns = growing_turns(tournament.plan) if tournament.plan.sandbox else PAIRS
        super().__init__(tournament, referee.committer, turns, judging)
        self._unjudged = asyncio.Queue[LiveMatch]()  # these still hold their places in `_running`
        self._referee = referee
        self._bots = frozenset(self.plan.bots)
        self._concurrency = self.plan.message.concurrency  # 0 is no limit
        self._timers = NoShowTimers(self.plan, referee, self.needs)
        self._ready = ReadyTies(self._due, self._has_room)
        self._in_play = False  # kept, since every hello asks and the ledger reads every tie
        self._lost = ""  # a match that another process has written to
        self._is_running = False

    async def run(self) -> None:
        self._referee.lobby.add_matchmaker(self)
        self._referee.observers.append(self)
        self._is_running = True
        try:
            async with background(*[self._judge_ended_matches()] if self._judging else []):
                await super().run()
        finally:
            self._is_running = False
            self._referee.lobby.remove_matchmaker(self)
            self._referee.observers.remove(self)

    async def update(self) -> None:
        if self._is_running:
            await super().update()

    def set_concurrency(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._start_ready_matches()

    def absent(self) -> list[str]:
        """The bots that have a match due, and no stream with room for it."""
        awaited = (bot for bot in self.plan.bots if bot not in self._ledger.failed)
        return [bot for bot in awaited if bot in self._timers and self._due.of(bot)]

    def started_bots(self) -> dict[str, str]:
        """Those that may still have to play, each with the digest of its code if it has one."""
        bots = self.plan.started - self._ledger.withdrawn if self._in_play else ()
        return {bot: self._ledger.digests.get(bot, "") for bot in bots}

    def matches_without_their_started_bots(self) -> list[LiveMatch]:
        """Those that were resumed, and to which a started bot has not come back."""
        return [
            live
            for live in self._referee.matches_of(self.plan.name)
            if not all(
                seat.stream or seat.process or seat.bot in self.plan.remote
                for seat in self._referee.seats.of(live)
            )
        ]

    # As a matchmaker

    def offer(self, bots: Collection[str]) -> None:
        for bot in filter(self._bots.__contains__, bots):
            if self._timers.update_bot(bot):  # its opponents are now needed, or free to seek
                for opponent in self._due.opponents(bot):
                    self._referee.lobby.offer(opponent)
            self._ready.update_bot(bot)
            self._start_ready_matches()

    def needs(self, bot: str) -> bool:
        here = self._timers.connected
        return not self._ledger.paused and not here.isdisjoint(self._due.opponents(bot))

    # As an observer

    def match_ended(self, live: LiveMatch) -> None:
        assert live.result is not None
        if not (self._judging and live.result.lacks_luck):
            self._count_if_running(live, live.result)
        elif live.match.lineup.tournament == self.plan.name:
            self._unjudged.put_nowait(live)

    def match_lost(self, live: LiveMatch) -> None:
        """If the tournament is still ours, the store says what has become of the match."""
        if live.match.lineup.tournament == self.plan.name:
            self._lost, self._behind = live.match.id, True
            self._outdated.set()

    # As a scheduler

    async def _judge_ended_matches(self) -> None:
        """No match takes the place of one that is being judged, so the judge slows no bot."""
        while live := await self._unjudged.get():
            assert live.result is not None
            try:
                (result,) = await self._judge_stored([(live.result, live.whole_log())])
            except StoreError:  # which the committer reports
                await asyncio.sleep(_RETRY_SECONDS)
                self._unjudged.put_nowait(live)
            else:
                self._count_if_running(live, result)

    def _count_if_running(self, live: LiveMatch, result: MatchResult) -> None:
        if self._running.get((result.round, result.slot)) is live:
            self._count(result)
            self._referee.lobby.offer(result.seats[0].bot)

    async def _resume_matches(self) -> None:
        if not self._store:
            raise InputError(f"another process has written to match {self._lost}")
        await self._referee.resume(self.plan.name)
        self._running = {
            (live.match.lineup.round, live.match.lineup.slot): live
            for live in self._referee.matches_of(self.plan.name)
        }

    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        self._bots, self._timers.plan = frozenset(self.plan.bots), self.plan  # one may be new
        self._ready = ReadyTies(self._due, self._has_room)
        for bot in self.plan.bots:
            self._timers.update_bot(bot)
            self._ready.update_bot(bot)
            self._referee.lobby.offer(bot)
        # After a pause, in a new round or for a rematch, nobody is late yet.
        self._timers.restart({bot for _, tie in newly_due for bot in tie})
        for live in [each for each in self._running.values() if not each.result]:
            if gone := self._ledger.withdrawn.intersection(live.match.lineup.bots):
                self._referee.abort(live, f"{min(gone)} was withdrawn")
            elif self._ledger.failure_among(live.match.lineup.bots):
                self._forfeit_deserted_seats(live)
        self._in_play = bool(self._running) or not self._ledger.finished
        self._close_streams_with_started_names()

    def _forfeit_deserted_seats(self, live: LiveMatch) -> None:
        """A failed bot is not coming back to a match that was resumed."""
        for seat in self._referee.seats.of(live):
            if seat.bot in self._ledger.failed and not (seat.stream or seat.process):
                live.match.crash(seat.number, self._ledger.failed[seat.bot])
                live.queue_events()

    def _close_streams_with_started_names(self) -> None:
        """A stream that took a started bot's name while that was free must not get its matches."""
        for bot in self.started_bots():
            for stream in self._referee.lobby.streams(bot):
                if not stream.process:
                    details = f"the name {quoted(bot)} is taken: choose another"
                    stream.close(CloseReason.NOT_ALLOWED, details)

    def _start_due_matches(self) -> None:
        self._start_ready_matches()
        self._forfeit_no_shows()

    @property
    def _may_start(self) -> bool:
        held = self._planning or self._behind or self._ledger.paused or self._referee.lobby.closed
        return self._is_running and not held

    def _has_room(self, bot: str) -> bool:
        room = self._referee.lobby.room(bot, self.plan.terms.variant.name)
        return room is not None and bot not in self._ledger.failed

    def _start_ready_matches(self) -> None:
        lobby, variant = self._referee.lobby, self.plan.terms.variant.name
        while (
            self._may_start
            and not 0 < self._concurrency <= len(self._running)
            and (key := self._ready.first())
            and not self._is_far_ahead(key)
        ):
            fixture = self._due.next_of(key)
            secret = self._tournament.dice_secret(fixture)
            if streams := lobby.streams_for(fixture.bots, variant, secret):
                self._referee.seats.fill(self._create(key), *streams)

    def _is_far_ahead(self, key: TieKey) -> bool:
        """With several matches at once, a gauntlet's quick opponents must wait for its slow ones.

        A remote bot holds nobody up, since it may have other things to play.
        """
        if self.plan.format is not Format.GAUNTLET:
            return False
        here = self._timers.connected - self.plan.remote
        last = next((each for each in self._due if here.issuperset(each[1])), key)
        return self._due.turn_of(key).start > self._due.turn_of(last).stop + self._concurrency

    def _forfeit_no_shows(self) -> None:
        if not self._may_start:
            return
        # One may have come in this very turn of the event loop.
        self.offer(self._timers.overdue(self._ledger.no_show_ms))
        overdue = self._timers.overdue(self._ledger.no_show_ms) | self._ledger.failed.keys()
        for key, absent in itertools.islice(self._no_shows(overdue), FORFEITS_AT_ONCE):
            live = self._create(key)
            live.match.no_show(absent, self._ledger.failure_among(live.match.lineup.bots))
            live.queue_events()

    def _no_shows(self, overdue: set[str]) -> Iterator[tuple[TieKey, list[int]]]:
        for bot in sorted(overdue):
            for key in list(self._due.of(bot)):
                while key in self._due and (
                    seats := self._timers.no_shows(self._due.next_of(key), overdue)
                ):
                    yield key, seats

    def _create(self, key: TieKey) -> LiveMatch:
        terms, lineup, secret, seed_secret = self._next_match(key)
        live = self._referee.create(terms, lineup, secret, seed_secret=seed_secret)
        self._running[lineup.round, lineup.slot] = live
        return live
