"""A match in play. It lets out only what the store has committed."""

import asyncio
import time
from collections.abc import Callable, Sequence

from barpoint.v1 import event_pb2, play_pb2
from barpoint_referee.match.machine import Match
from barpoint_referee.match.notes import hide_notes
from barpoint_referee.match.prompts import Prompter
from barpoint_referee.match.results import MatchResult, crashed_seat, make_public, result_of
from barpoint_server.store.writer import LogUpdate, NewMatch


class LiveMatch:
    """A match's machine, with its log. Each event is queued, then taken, and then stored."""

    def __init__(
        self,
        match: Match,
        on_queued: Callable[["LiveMatch"], None] = lambda _: None,
        *,
        new: NewMatch | None = None,
        stored: Sequence[event_pb2.Event] = (),
    ) -> None:
        """Give a match that has just been made `new`, and one that is resumed what is `stored`."""
        self.match = match
        self.result: MatchResult | None = None  # once the end is stored
        self.abandoned = False
        self.held = False  # its next decision is not put, so no clock runs once this one is made
        self.stored_seq = len(stored)
        self.owes_answer = [False, False]  # for each seat: it was prompted, and has not answered
        self._prompters = Prompter(match, 0), Prompter(match, 1)
        self._lost_at_prompt = 0.0
        self._on_queued = on_queued
        self._new = new
        self._bodies = [event.SerializeToString() for event in stored]
        self._without_notes: dict[int, tuple[int, bytes]] = {}  # by seq, with the seat that acted
        self._taken_seq = len(stored)
        self._waiting: list[tuple[int, Callable[[], None]]] = []
        if match.has_notes:
            self._keep_without_notes(self._bodies)

    @property
    def is_over(self) -> bool:
        """Whether this referee has no more to do with it."""
        return bool(self.result) or self.abandoned

    # On the way to the store

    def queue_events(self) -> bool:
        """Call after each input to the machine. Returns whether that made any events."""
        if made_any := self.collect_events():
            self._on_queued(self)
        return made_any

    def collect_events(self) -> bool:
        """The same, for a caller that goes on to take them itself."""
        bodies = self.match.take_encoded_events(time.time_ns() // 1_000_000)
        self._bodies += bodies
        if self.match.has_notes:  # not parsing the others saves 4% of a decision or more
            self._keep_without_notes(bodies)
        return bool(bodies)

    def take_update(self) -> LogUpdate:
        """The queued events, to be committed."""
        taken, self._taken_seq = self._taken_seq, len(self._bodies)
        new, self._new = self._new, None
        return LogUpdate(self.match.id, taken + 1, self._bodies[taken:], new, result_of(self.match))

    def put_back(self, update: LogUpdate) -> None:
        """Queue again what was taken last."""
        self._taken_seq, self._new = update.first_seq - 1, update.new
        self._on_queued(self)

    def mark_stored(self, update: LogUpdate, now: int, lost_time: float) -> None:
        """These events are committed: they may be sent, and the next seat's clock starts."""
        self.stored_seq = update.last_seq
        self.result = update.result
        self.start_clock(now, lost_time)
        self._release_waiting(self.stored_seq)

    def start_clock(self, now: int, lost_time: float) -> None:
        """That of the open decision, if all that leads to it is stored."""
        decision = None if self.held else self.match.decision
        if decision and decision.seq <= self.stored_seq and self.match.start_clock(now):
            self._lost_at_prompt = lost_time

    def abandon(self) -> None:
        """Another referee has the match, so nothing more of it will be stored from here."""
        self.abandoned = True
        self._on_queued = lambda _: None
        self._release_waiting(self.match.seq)

    def when_stored(self, callback: Callable[[], None]) -> None:
        """Call back once all its events so far are stored, or never will be."""
        if self.abandoned or self.stored_seq == self.match.seq:
            callback()
        else:
            self._waiting.append((self.match.seq, callback))

    async def stored(self) -> None:
        done = asyncio.Event()
        self.when_stored(done.set)
        await done.wait()

    # On the way to the bots

    def event_for(self, seat: int, seq: int) -> bytes:
        """A stored Event, as a seat may see it.

        That is without the opponent's notes until the end, and never with its private text.
        """
        if not self.result:
            hidden = self._without_notes.get(seq)
            return hidden[1] if hidden and hidden[0] != seat else self._bodies[seq - 1]
        ended = self.match.ended if seq == self.stored_seq else None
        if ended and crashed_seat(ended) == 1 - seat:
            end = event_pb2.Event.FromString(self._bodies[-1])
            make_public(end.match_ended)
            return end.SerializeToString()
        return self._bodies[seq - 1]

    def prompt_seq(self, seat: int) -> int | None:
        """The seq of the prompt that a seat is to answer, once all that leads to it is stored."""
        decision = self.match.decision
        if decision and decision.seat == seat and self.match.clocks[seat].running_since is not None:
            return decision.seq
        return None

    def prompt_for(self, seat: int, detail: play_pb2.Detail.ValueType, now: int) -> bytes:
        """That Prompt, to be sent."""
        return self._prompters[seat].encode(detail, now)

    def stalled_ms(self, lost_time: float) -> int:
        """How long the clock of the open decision has stood still, given `FairTime.lost`."""
        return int(1000 * (lost_time - self._lost_at_prompt))

    def whole_log(self) -> list[bytes]:
        """The stored events, as the host may see them."""
        return self._bodies[: self.stored_seq]

    def _keep_without_notes(self, bodies: list[bytes]) -> None:
        for event in map(event_pb2.Event.FromString, bodies):
            if hide_notes(event):
                self._without_notes[event.seq] = event.acted.seat, event.SerializeToString()

    def _release_waiting(self, up_to: int) -> None:
        while self._waiting and self._waiting[0][0] <= up_to:
            self._waiting.pop(0)[1]()
