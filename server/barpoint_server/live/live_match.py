"""A match in play. It lets out only what the store has committed."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from barpoint.v1 import event_pb2
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import Prompter
from barpoint_referee.match.results import MatchResult, crashed_seat, make_public, result_of
from barpoint_server.store.writer import Entry, NewMatch

if TYPE_CHECKING:
    from barpoint_server.live.processes import StartedProcess
    from barpoint_server.live.stream import Stream


class Seat:
    """One side of a live match. It belongs to a bot, and is lent to one stream at a time."""

    def __init__(self, live: LiveMatch, number: int) -> None:
        self.live = live
        self.number = number
        self.bot = live.match.lineup.bots[number]
        self.prompter = Prompter(live.match, number)
        self.stream: Stream | None = None
        self.instance = ""  # of the last stream that had it
        self.ticket: StartedProcess | None = None  # a started bot's seat stays with its process
        self.sent_seq = 0  # how far into the log the stream has been told
        self.prompted_seq = 0  # of the last prompt that the stream was sent
        self.owes_answer = False
        self.left_at: int | None = None  # when it last lost a stream
        self.excuses = 0  # for outages that bots could have staged


class LiveMatch:
    """The machine, its stored log, and the events that are on their way to the store."""

    def __init__(
        self,
        match: Match,
        on_change: Callable[[LiveMatch], None],
        *,
        new: NewMatch | None = None,
        stored: Sequence[event_pb2.Event] = (),
    ) -> None:
        self.match = match
        self.seats = (Seat(self, 0), Seat(self, 1))
        self.result: MatchResult | None = None  # once the end is stored
        self.abandoned = False
        self.stored_seq = len(stored)
        self._lost_at_prompt = 0.0
        self._on_change = on_change
        self._new = new
        self._bodies = [event.SerializeToString() for event in stored]
        self._uncommented: dict[int, tuple[int, bytes]] = {}
        self._taken_seq = len(stored)
        self._waiting: list[tuple[int, Callable[[], None]]] = []
        if match.events.has_comments:
            self._note_comments(self._bodies)

    def record(self) -> bool:
        """Call after each input to the machine. Returns whether it made any events."""
        bodies = self.match.events.take(time.time_ns() // 1_000_000)
        if not bodies:
            return False
        self._bodies += bodies
        if self.match.events.has_comments:
            self._note_comments(bodies)
        self._on_change(self)
        return True

    def take_entry(self) -> Entry:
        """What has been recorded since the last entry."""
        taken, self._taken_seq = self._taken_seq, len(self._bodies)
        new, self._new = self._new, None
        return Entry(self.match.id, taken + 1, self._bodies[taken:], new, result_of(self.match))

    def publish(self, entry: Entry, now: int, lost_time: float) -> None:
        """An entry has been committed: tell the bots, and start the clock of the one to act."""
        self.stored_seq = entry.last_seq
        self.result = entry.result
        decision = self.match.decision
        if decision and decision.seq <= self.stored_seq and self.match.start_clock(now):
            self._lost_at_prompt = lost_time
        if self._waiting:
            self._release_waiting(self.stored_seq)
        for seat in self.seats:
            if seat.stream:
                seat.stream.notify(seat)

    def stalled_ms(self, lost_time: float) -> int:
        """How long the clock of the open decision has stood still, given `FairTime.lost`."""
        return int(1000 * (lost_time - self._lost_at_prompt))

    def abandon(self) -> None:
        """Another referee has the match, so nothing more of it will be stored from here."""
        self.abandoned = True
        self._on_change = lambda _: None
        self._release_waiting(self.match.seq)

    def when_stored(self, callback: Callable[[], None]) -> None:
        """Call back once all that has been recorded so far is stored, or never will be."""
        if self.abandoned or self.stored_seq == self.match.seq:
            callback()
        else:
            self._waiting.append((self.match.seq, callback))

    async def stored(self) -> None:
        done = asyncio.Event()
        self.when_stored(done.set)
        await done.wait()

    def body(self, seq: int, seat: int) -> bytes:
        """A stored event, as a seat may see it.

        That is without the opponent's comments until the end, and never with its private text.
        """
        if not self.result:
            hidden = self._uncommented.get(seq)
            return hidden[1] if hidden and hidden[0] != seat else self._bodies[seq - 1]
        if (
            seq == self.stored_seq
            and self.match.ended
            and crashed_seat(self.match.ended) == 1 - seat
        ):
            end = event_pb2.Event.FromString(self._bodies[-1])
            make_public(end.match_ended)
            return end.SerializeToString()
        return self._bodies[seq - 1]

    def whole_log(self) -> list[bytes]:
        """The stored events, as the host may see them."""
        return self._bodies[: self.stored_seq]

    def _note_comments(self, bodies: list[bytes]) -> None:
        for event in map(event_pb2.Event.FromString, bodies):
            if event.acted.comment:
                event.acted.ClearField("comment")
                self._uncommented[event.seq] = event.acted.seat, event.SerializeToString()

    def _release_waiting(self, up_to: int) -> None:
        while self._waiting and self._waiting[0][0] <= up_to:
            self._waiting.pop(0)[1]()
