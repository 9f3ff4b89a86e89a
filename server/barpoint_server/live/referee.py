"""The running referee: it opens matches, passes them the answers, and watches their clocks."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable

import grpc
import structlog

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee import limits
from barpoint_referee.match.answers import Refusal
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.match.terms import Lineup, Terms, announcement
from barpoint_referee.text.narration import describe_end
from barpoint_server.live.fair_time import TICK_SECONDS, FairTime, Overload
from barpoint_server.live.journal import LOOK_SECONDS, Journal
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Lobby
from barpoint_server.live.outages import Outages
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.stream import Stream
from barpoint_server.live.warm_ups import WarmUps
from barpoint_server.store.claims import Claims
from barpoint_server.store.database import Database
from barpoint_server.store.leases import RENEW_SECONDS
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.writer import NewMatch, Writer
from barpoint_server.support.tasks import background, every

log = structlog.get_logger()

UNREAD_LIMIT_MS = 30_000
_SWEEP_SECONDS = 0.05
_LAST_COMMIT_SECONDS = 3
_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"  # none that look alike
_NOT_RUNNING = Refusal(game_pb2.REJECTION_REASON_STALE, "that match is not running")
_NOT_SEATED = Refusal(game_pb2.REJECTION_REASON_NOT_YOUR_TURN, "you have no seat in that match")


class Referee:
    def __init__(self, database: Database, *, served: bool, time: FairTime | None = None) -> None:
        """A `served` referee's matches are carried on by the next `serve`."""
        self.time = time or FairTime()
        self.database = database
        self.reader = MatchReader(database)
        self.lobby = Lobby(self.time)
        self.matches: dict[str, LiveMatch] = {}
        outages = Outages(self.lobby, self.time, self.matches)
        self.warm_ups = WarmUps(self.lobby, self.time)
        self._overload = Overload()
        self.lobby.join_listeners.append(self.warm_ups.joined)
        self.lobby.part_listeners += [outages.parted, self.warm_ups.parted]
        self.open_listeners: list[Callable[[LiveMatch], None]] = []
        self.end_listeners: list[Callable[[LiveMatch], None]] = []
        self.loss_listeners: list[Callable[[LiveMatch], None]] = []
        self.stall_listeners: list[Callable[[float], None]] = [
            outages.stalled,
            self._overload.stalled,
        ]
        writer = Writer(database, served=served)
        self.lease = writer.lease
        self.claims = Claims(database, self.lease)
        inline = not served and database.path is not None  # no wait for a disk or a network
        self.journal = Journal(
            writer, self.time, on_end=self._ended, on_loss=self.lose, inline=inline
        )

    @property
    def overload(self) -> str:
        """How far the clocks fall behind, in words. It is empty while they keep up."""
        return self._overload.report

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Referee for the length of a block. Unfinished matches are then left in the store."""
        chores = (
            self.journal.run(),
            every(TICK_SECONDS, self._tick),
            every(LOOK_SECONDS, self.journal.look_for_hang),
            every(_SWEEP_SECONDS, self._check_clocks),
            every(RENEW_SECONDS, self.journal.wake),
            every(1, self._overload.check),
            every(1, self._close_unread_streams),
        )
        try:
            async with background(*chores):
                try:
                    await self.journal.drain()  # the lease is stored before any match is taken
                    yield
                finally:
                    await self.stop_play()
        finally:
            self.journal.close()

    async def stop_play(self) -> None:
        """Stop the clocks, and store what has been recorded if the database allows."""
        self.lobby.close()
        self.time.pause()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(0 if self.journal.fault else _LAST_COMMIT_SECONDS):
                await self.journal.drain()

    def create(
        self,
        terms: Terms,
        lineup: Lineup,
        secret: bytes | None = None,
        request_id: str = "",
        *,
        seed_secret: bytes = b"",
    ) -> LiveMatch:
        """Announce a match. The caller has the lobby seat it."""
        match_id = "".join(secrets.choice(_ID_LETTERS) for _ in range(12))
        chance = Chance(secret or secrets.token_bytes(SECRET_BYTES), seed_secret)
        new = NewMatch(announcement(terms, lineup, ""), chance.secret, request_id, seed_secret)
        live = LiveMatch(Match(match_id, terms, lineup, chance), self.journal.add, new=new)
        self._open(live)
        live.record()
        log.info("match started", match=match_id, variant=terms.variant.name, bots=lineup.bots)
        return live

    def seat_when_ready(self, live: LiveMatch) -> None:
        """Begin a match that the host has created, once both bots have room."""
        if live.match.id in self.matches and not live.match.ended:
            self.lobby.wait_for_bots(live)

    def matches_of(self, tournament: str) -> list[LiveMatch]:
        return [
            live for live in self.matches.values() if live.match.lineup.tournament == tournament
        ]

    async def carry_on(self, tournament: str) -> None:
        """Take up the claimed matches of a tournament, or of none, that are not running here."""
        await self.journal.flush()  # the last events of one that was dropped may be on their way
        resumed = []
        for match_id in await asyncio.to_thread(self.claims.unfinished, tournament):
            if match_id not in self.matches and (live := await self._load(match_id)):
                resumed.append(live)
        for live in resumed:  # only now, so that no bot's minute passes while others load
            self._open(live)
            live.match.restart()
            live.record()
            self.lobby.wait_for_bots(live)
            log.info("match carried on", match=live.match.id)

    async def _load(self, match_id: str) -> LiveMatch | None:
        def load() -> LiveMatch | None:
            stored = self.reader.load(match_id)
            match = replay(stored.events, stored.secret, stored.seed_secret)
            return None if match.ended else LiveMatch(match, self.journal.add, stored=stored.events)

        try:
            return await asyncio.to_thread(load)
        except LogError as error:
            log.error(
                "a match cannot be carried on, and is aborted", match=match_id, cause=str(error)
            )
            reason = f"its log could not be carried on from event {error.seq}"
            await asyncio.to_thread(self.claims.call_off, match_id, reason)
            return None

    def answer(self, stream: Stream, answer: play_pb2.Answer, now: int) -> None:
        """Take an answer that was read at `now`, from any of its bot's streams."""
        live = self.matches.get(answer.match_id)
        if live is None or stream.bot not in live.match.lineup.bots:
            if not self.warm_ups.take_answer(stream, answer):
                stream.reject(_rejection(answer, _NOT_SEATED if live else _NOT_RUNNING))
                stream.waste()
            return
        seat = live.seats[live.match.lineup.bots.index(stream.bot)]
        refusal = live.match.answer(seat.number, answer, now, live.stalled_ms(self.time.lost))
        if live.record():
            seat.owes_answer = False
            if refusal:
                live.when_stored(lambda: stream.reject(_rejection(answer, refusal)))
        elif refusal:
            stream.reject(_rejection(answer, refusal))
            stream.waste()

    def abort(self, live: LiveMatch, reason: str) -> None:
        if not live.match.ended:
            live.match.abort(reason)
            live.record()

    def withdraw_ticket(self, ticket: StartedProcess, crash: str | None) -> None:
        """A started bot's process is gone. If it crashed, it loses the matches that it held."""
        ticket.retired = True
        for seat in list(ticket.seats):
            if crash is None:
                seat.ticket = None
                del ticket.seats[seat]
            elif not seat.live.match.ended and not seat.live.match.check_time(self.time.now()):
                seat.live.match.crash(seat.number, crash)
            seat.live.record()
        for stream in self.lobby.streams(ticket.bot):
            if stream.ticket is ticket:
                stream.close(grpc.StatusCode.UNAUTHENTICATED, "this process has been replaced")

    def lose(self, live: LiveMatch) -> None:
        """A match turns out to have been taken."""
        log.error("another referee has taken over a match", match=live.match.id)
        self.drop(live)
        for listener in list(self.loss_listeners):
            listener(live)

    def drop(self, live: LiveMatch) -> None:
        """Forget a match that is another referee's. Its bots connect again, perhaps to that one."""
        del self.matches[live.match.id]
        self.journal.forget(live)
        self.lobby.match_left(live)
        live.abandon()
        for seat in live.seats:
            if seat.ticket:
                seat.ticket.release(seat)
            if stream := seat.stream:
                stream.give_up(seat)
                stream.close(grpc.StatusCode.UNAVAILABLE, "another referee has taken over a match")

    def stored_seq(self, match_id: str) -> int | None:
        """How many events of a match are stored, if it is running here."""
        live = self.matches.get(match_id)
        return live.stored_seq if live else None

    def _open(self, live: LiveMatch) -> None:
        self.matches[live.match.id] = live
        for listener in self.open_listeners:
            listener(live)

    def _tick(self) -> None:
        if stalled := self.time.tick():
            for listener in self.stall_listeners:
                listener(stalled)

    def _check_clocks(self) -> None:
        now = self.time.now()
        for live in self.matches.values():
            deadline = live.match.deadline
            if deadline is not None and now > deadline:
                live.match.check_time(now, live.stalled_ms(self.time.lost))
                live.record()
        self.warm_ups.check_clocks(now)

    def _close_unread_streams(self) -> None:
        now = self.time.now()
        for stream in self.lobby.streams():
            if stream.writing_since is not None and now - stream.writing_since > UNREAD_LIMIT_MS:
                details = f"the bot has not read its stream for {UNREAD_LIMIT_MS // 1000} s"
                stream.close(grpc.StatusCode.UNAVAILABLE, details)

    def _ended(self, live: LiveMatch) -> None:
        match = live.match
        assert live.result is not None
        assert match.ended is not None
        del self.matches[match.id]
        log.info("match ended", match=match.id, result=describe_end(match.lineup.bots, match.ended))
        self.warm_ups.match_ended(live)
        for seat in live.seats:
            # Retiring kills a process. At the end of a run each is asked to exit instead.
            if seat.ticket and not self.lobby.closed:
                seat.ticket.match_ended(seat, live.result)
        self.lobby.match_left(live)
        for listener in list(self.end_listeners):
            listener(live)


def _rejection(answer: play_pb2.Answer, refusal: Refusal) -> play_pb2.Rejection:
    return play_pb2.Rejection(
        match_id=limits.clip(answer.match_id, limits.LABEL_BYTES),
        seq=answer.seq,
        reason=refusal.reason,
        message=refusal.message,
    )
