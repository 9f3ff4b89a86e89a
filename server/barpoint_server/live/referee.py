"""The running referee, and the path of an answer through it.

`answer` gives it to the match's machine, which makes events. `_keep_committing` stores the events
of all matches in one transaction, and only then starts the next clocks and lets the streams send.
"""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncIterator, Iterable

import structlog

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.match.answers import Refusal
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.terms import Lineup, Terms, announcement
from barpoint_referee.text.narration import describe_end
from barpoint_server.live.fair_time import TICK_SECONDS, FairTime, Overload
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Lobby
from barpoint_server.live.observer import Observer
from barpoint_server.live.outages import Outages
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.seats import Seats
from barpoint_server.live.stream import CloseReason, Stream
from barpoint_server.live.warm_ups import WarmUps
from barpoint_server.store.committer import Committer
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.writer import LogUpdate, NewMatch
from barpoint_server.support.tasks import background, every

log = structlog.get_logger()

UNREAD_LIMIT_MS = 30_000
_CLOCK_CHECK_SECONDS = 0.05
_LAST_COMMIT_SECONDS = 3
_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"  # none that look alike
_NOT_RUNNING = Refusal(game_pb2.REJECTION_REASON_STALE, "that match is not running")
_NOT_SEATED = Refusal(game_pb2.REJECTION_REASON_NOT_YOUR_TURN, "you have no seat in that match")


class Referee:
    """The matches that one process is refereeing. It lives on one event loop."""

    def __init__(
        self,
        database: Database,
        *,
        served: bool,
        time: FairTime | None = None,
        committer: type[Committer] = Committer,
    ) -> None:
        """A `served` referee's unfinished matches are resumed by the next `serve`."""
        self.time = time or FairTime()
        self.database = database
        self.reader = MatchReader(database)
        self.committer = committer(
            database,
            served=served,
            may_block=not served and database.path is not None,  # no wait for a disk or a network
            on_fault=self.time.pause,
            on_recovery=self.time.resume,
        )
        self.matches: dict[str, LiveMatch] = {}  # by id
        self.processes: dict[str, StartedProcess] = {}  # by token
        self.observers: list[Observer] = []
        self.lobby = Lobby()
        self.seats = Seats(self.lobby, self.time, self.observers)
        self.lobby.add_matchmaker(self.seats)
        self.warm_ups = WarmUps(self.lobby, self.seats, self.time)
        self.overload = Overload()
        self.observers += [Outages(self.lobby, self.seats, self.time), self.warm_ups, self.overload]
        self._queued: dict[LiveMatch, None] = {}  # those with events for the next commit
        self._commit_due = asyncio.Event()
        self._flushes: list[asyncio.Event] = []  # that wait for the next commit

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Referee for the length of a block. Unfinished matches are then left in the store."""
        async with (
            background(every(TICK_SECONDS, self._tick)),
            self.committer.running(),
            background(
                self._keep_committing(),
                every(_CLOCK_CHECK_SECONDS, self._check_clocks),
                every(1, self.overload.check),
                every(1, self._close_unread_streams),
            ),
        ):
            try:
                yield
            finally:
                await self.stop_play()

    async def stop_play(self) -> None:
        """Stop the clocks, and store the queued events if the database allows."""
        self.lobby.closed = True
        self.time.pause()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0 if self.committer.fault else _LAST_COMMIT_SECONDS):
                await self.drain()

    # The path of an answer

    def answer(
        self,
        stream: Stream,
        answer: play_pb2.Answer,
        now: int,
        lost_time: float,
        *,
        may_commit: bool = False,
    ) -> None:
        """Take an answer from any of its bot's streams, given the FairTime when it was read.

        A caller that has read nothing else lets it commit at once, if there is no other match to
        share a commit with. That saves a tenth of a decision on pipes.
        """
        live = self.matches.get(answer.match_id)
        if live is None or stream.bot not in live.match.lineup.bots:
            if not self.warm_ups.take_answer(stream, answer):
                stream.reject(_rejection(answer, _NOT_SEATED if live else _NOT_RUNNING))
                stream.count_useless_message()
            return
        seat = live.match.lineup.bots.index(stream.bot)
        refusal = live.match.answer(seat, answer, now, live.stalled_ms(lost_time))
        if may_commit and not (refusal or self._queued) and len(self.matches) == 1:
            live.owes_answer[seat] = False
            self._commit_at_once(live)
        elif live.queue_events():
            live.owes_answer[seat] = False
            if refusal:
                live.when_stored(lambda: stream.reject(_rejection(answer, refusal)))
        elif refusal:
            stream.reject(_rejection(answer, refusal))
            stream.count_useless_message()

    def _commit_at_once(self, live: LiveMatch) -> None:
        live.collect_events()
        update = live.take_update()
        if (lost := self.committer.commit_at_once(update)) is None:
            live.put_back(update)
        else:
            self._publish([(live, update)], lost)

    def _queue(self, live: LiveMatch) -> None:
        self._queued[live] = None
        self._commit_due.set()

    async def _keep_committing(self) -> None:
        while True:
            await self._commit_due.wait()
            self._commit_due.clear()
            queued, self._queued = self._queued, {}
            flushes, self._flushes = self._flushes, []
            updates, began_at = [live.take_update() for live in queued], time.monotonic()
            lost = await self.committer.commit(updates)
            for observer in self.observers if updates else ():
                observer.committed(time.monotonic() - began_at)
            self._publish(zip(queued, updates, strict=True), lost)
            for flush in flushes:
                flush.set()

    def _publish(self, updates: Iterable[tuple[LiveMatch, LogUpdate]], lost: set[str]) -> None:
        now, lost_time = self.time.now(), self.time.lost
        for live, update in updates:
            if live.abandoned:
                continue
            if update.match_id in lost:
                self.lose(live)
                continue
            live.mark_stored(update, now, lost_time)
            self.seats.match_changed(live)
            if update.result:
                self._end(live)

    async def flush(self) -> None:
        """Wait until all the events so far are stored."""
        self._flushes.append(done := asyncio.Event())
        self._commit_due.set()
        await done.wait()

    async def drain(self) -> None:
        """Wait until nothing is left to store."""
        await self.flush()
        while self._queued:
            await self.flush()

    # Matches come and go

    def create(
        self,
        terms: Terms,
        lineup: Lineup,
        secret: bytes | None = None,
        request_id: str = "",
        *,
        seed_secret: bytes = b"",
    ) -> LiveMatch:
        """Announce a match. The caller has `seats` fill it."""
        match_id = new_match_id()
        chance = Chance(secret or secrets.token_bytes(SECRET_BYTES), seed_secret)
        new = NewMatch(announcement(terms, lineup, ""), chance.secret, request_id, seed_secret)
        live = LiveMatch(Match(match_id, terms, lineup, chance), self._queue, new=new)
        self._open(live)
        live.queue_events()
        log.info("match started", match=match_id, variant=terms.variant.name, bots=lineup.bots)
        return live

    async def resume(self, tournament: str) -> None:
        """Run the claimed matches of a tournament, or the loose ones, that are not yet running."""
        await self.flush()  # the last events of one that was dropped may be on their way
        claims = self.committer.claims

        def load(match_id: str) -> LiveMatch | None:
            replayed = claims.replay(match_id)
            return replayed and LiveMatch(replayed.match, self._queue, stored=replayed.events)

        loaded = []
        for match_id in await asyncio.to_thread(claims.unfinished, tournament):
            if match_id not in self.matches and (live := await asyncio.to_thread(load, match_id)):
                loaded.append(live)
        for live in loaded:  # only now, so that no bot's minute passes while others load
            self._open(live)
            lineup = live.match.lineup
            if lineup.versions or lineup.guest:  # a contest plays another, and a guest is gone
                self.abort(live, "the server was restarted")
                continue
            live.match.restart()
            live.queue_events()
            self.seats.fill_when_ready(live)
            log.info("match carried on", match=live.match.id)

    def matches_of(self, tournament: str) -> list[LiveMatch]:
        return [
            live for live in self.matches.values() if live.match.lineup.tournament == tournament
        ]

    def stored_seq(self, match_id: str) -> int | None:
        """How many events of a match are stored, if it is running here."""
        live = self.matches.get(match_id)
        return live.stored_seq if live else None

    def end_hold(self, live: LiveMatch) -> None:
        """Let a match that was `held` go on."""
        live.held = False
        if live.match.id in self.matches:
            live.start_clock(self.time.now(), self.time.lost)
            self.seats.match_changed(live)

    def abort(self, live: LiveMatch, reason: str) -> None:
        live.match.abort(reason)
        live.queue_events()

    def lose(self, live: LiveMatch) -> None:
        """A match turns out to be another referee's."""
        log.error("another referee has taken over a match", match=live.match.id)
        self.drop(live)
        for observer in self.observers:
            observer.match_lost(live)

    def drop(self, live: LiveMatch) -> None:
        """Forget a match that is another referee's."""
        del self.matches[live.match.id]
        self._queued.pop(live, None)
        self.seats.match_dropped(live)
        live.abandon()

    def _open(self, live: LiveMatch) -> None:
        self.matches[live.match.id] = live
        self.seats.add_match(live)
        for observer in self.observers:
            observer.match_opened(live)

    def _end(self, live: LiveMatch) -> None:
        match, ended = live.match, live.match.ended
        assert ended is not None
        del self.matches[match.id]
        log.info("match ended", match=match.id, result=describe_end(match.lineup.bots, ended))
        for observer in self.observers:
            observer.match_ended(live)
        self.seats.match_ended(live)

    # Started bots' processes come and go

    def add_process(self, process: StartedProcess) -> None:
        """Let it connect with its token."""
        self.processes[process.token] = process

    def remove_process(self, token: str, crash: str | None) -> None:
        """That process is gone. If it crashed, say how."""
        self.seats.process_ended(self.processes.pop(token), crash)

    # Time passes

    def _tick(self) -> None:
        if stalled := self.time.tick():
            for observer in self.observers:
                observer.stalled(stalled)

    def _check_clocks(self) -> None:
        now = self.time.now()
        for live in self.matches.values():
            deadline = live.match.deadline
            if deadline is not None and now > deadline:
                live.match.check_time(now, live.stalled_ms(self.time.lost))
                live.queue_events()
        self.warm_ups.check_clocks(now)

    def _close_unread_streams(self) -> None:
        now = self.time.now()
        for stream in self.lobby.streams():
            if stream.writing_since is not None and now - stream.writing_since > UNREAD_LIMIT_MS:
                details = f"the bot has not read its stream for {UNREAD_LIMIT_MS // 1000} s"
                stream.close(CloseReason.TRY_AGAIN, details)


def new_match_id() -> str:
    return "".join(secrets.SystemRandom().choices(_ID_LETTERS, k=12))


def _rejection(answer: play_pb2.Answer, refusal: Refusal) -> play_pb2.Rejection:
    return play_pb2.Rejection(
        match_id=limits.clip(answer.match_id, limits.LABEL_BYTES),
        seq=answer.seq,
        reason=refusal.reason,
        message=refusal.message,
    )
