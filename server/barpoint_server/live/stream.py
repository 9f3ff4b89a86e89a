"""One bot's stream."""

import asyncio
import time
from collections import deque
from typing import NamedTuple

import grpc

from barpoint.v1 import play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, unknown
from barpoint_referee.match.encoding import field
from barpoint_referee.rules.variants import VARIANTS
from barpoint_server.live.live_match import Seat
from barpoint_server.live.processes import StartedProcess

_FULL_FRAME_BYTES = 1024 * 1024  # one more prompt on top is still far below a receiver's 4 MiB
_REJECTIONS_PER_FRAME = 256
_MOST_NOTICES = 16
_EVENTS = play_pb2.PlayResponse.EVENTS_FIELD_NUMBER
_PROMPTS = play_pb2.PlayResponse.PROMPTS_FIELD_NUMBER

# A stream may waste this many messages at once. It earns more with time and with each prompt, so
# a bot that sends every answer several times is safe.
WASTE_LIMIT = 5000
_WASTE_PER_SECOND = 100
_WASTE_PER_PROMPT = 4


class StreamEnd(NamedTuple):
    """How a stream ends."""

    code: grpc.StatusCode
    details: str = ""


class Stream:
    def __init__(
        self, bot: str, hello: play_pb2.Hello, ticket: StartedProcess | None = None
    ) -> None:
        """Raises InputError if the hello is past a limit."""
        check_hello(hello)
        self.bot = bot
        self.ticket = ticket
        self.instance = hello.instance
        self.version = hello.version
        self.capacity = hello.capacity or 1
        self.variants = variants_of(hello)
        if ticket and ticket.variant and ticket.variant not in self.variants:
            played = ", ".join(sorted(self.variants))
            raise InputError(f"the bot plays {played}, and was started for {ticket.variant}")
        self.seats: dict[Seat, None] = {}
        self.welcome: play_pb2.Welcome | None = None
        self.has_news = asyncio.Event()
        self.closed: asyncio.Future[StreamEnd] = asyncio.get_running_loop().create_future()
        self.leaving = False  # the bot has closed its half
        self.wants_warm_up = hello.warm_up
        self.warming = False
        self.held = False  # it has just lost on time
        self.joined_at = 0
        self.writing_since: int | None = None
        self._detail = hello.detail
        self.all_events = hello.events
        self._untold: dict[Seat, None] = {}
        self._rejections: deque[play_pb2.Rejection] = deque()
        self._notices: deque[str] = deque(maxlen=_MOST_NOTICES)
        self._wasted = 0.0
        self._wasted_at = 0.0

    @property
    def room(self) -> int:
        """How many more matches it can take."""
        retired = self.ticket and self.ticket.retired
        return 0 if self.warming or self.held or retired else self._free

    @property
    def _free(self) -> int:
        return 0 if self.closed.done() or self.leaving else self.capacity - len(self.seats)

    def can_resume(self, seat: Seat) -> bool:
        """Whether a match under way can move here. A retired process still finishes its own."""
        if seat.live.match.terms.variant.name not in self.variants:
            return False
        if seat.ticket:
            return seat.ticket is self.ticket and self._free > 0
        return self._free > 0 and not (self.ticket and self.ticket.retired)

    def take(self, seat: Seat) -> None:
        """Hold a seat, and tell its match from the first event."""
        seat.stream, seat.instance = self, self.instance
        seat.sent_seq = seat.prompted_seq = 0
        self.seats[seat] = self._untold[seat] = None
        self.has_news.set()

    def give_up(self, seat: Seat) -> None:
        seat.stream = None
        self.seats.pop(seat, None)
        self._untold.pop(seat, None)

    def warm_up(self, seat: Seat) -> None:
        """Tell of a throwaway match, which takes none of its capacity."""
        self.warming, seat.stream = True, self
        self.notify(seat)

    def notify(self, seat: Seat) -> None:
        """A seat's match has stored more events."""
        live = seat.live
        decision = live.match.decision
        to_act = decision is not None and decision.seat == seat.number
        if to_act or self.all_events or live.result or not seat.sent_seq:
            self._untold[seat] = None
            self.has_news.set()

    def reject(self, rejection: play_pb2.Rejection) -> None:
        self._rejections.append(rejection)
        self.has_news.set()

    def tell(self, notice: str) -> None:
        """Send words for the bot's author."""
        self._notices.append(notice)
        self.has_news.set()

    def waste(self) -> None:
        """Count a message that changed nothing, and close the stream if it floods."""
        now = time.monotonic()
        self._wasted = max(0.0, self._wasted - _WASTE_PER_SECOND * (now - self._wasted_at)) + 1
        self._wasted_at = now
        if self._wasted > WASTE_LIMIT:
            details = (
                f"over {WASTE_LIMIT:,} answers or seeks were rejected: answer each prompt once"
            )
            self.close(grpc.StatusCode.RESOURCE_EXHAUSTED, details)

    def close(self, code: grpc.StatusCode, details: str = "") -> None:
        if not self.closed.done():
            self.closed.set_result(StreamEnd(code, details))

    def next_frame(self, now: int) -> bytearray:
        """All that is ready, up to the size of a frame, as an encoded PlayResponse.

        A seat is given up once told its end.
        """
        frame = bytearray()
        if self.welcome or self._rejections or self._notices:
            count = min(len(self._rejections), _REJECTIONS_PER_FRAME)
            rejections = [self._rejections.popleft() for _ in range(count)]
            frame += play_pb2.PlayResponse(
                welcome=self.welcome, rejections=rejections, notices=self._notices
            ).SerializeToString()
            self.welcome = None
            self._notices.clear()
        for seat in list(self._untold):
            live = seat.live
            if self.all_events or live.result or not seat.sent_seq:
                self._add_events(frame, seat)
            if len(frame) >= _FULL_FRAME_BYTES:
                break
            del self._untold[seat]
            if live.result:
                self.give_up(seat)
            else:
                self._add_prompt(frame, seat, now)
        if not self._untold and not self._rejections:
            self.has_news.clear()
        return frame

    def _add_events(self, frame: bytearray, seat: Seat) -> None:
        live = seat.live
        while seat.sent_seq < live.stored_seq and len(frame) < _FULL_FRAME_BYTES:
            if self.all_events or not seat.sent_seq:
                seat.sent_seq += 1
            elif live.result:
                seat.sent_seq = live.stored_seq
            else:
                break
            frame += field(_EVENTS, live.body(seat.sent_seq, seat.number))

    def _add_prompt(self, frame: bytearray, seat: Seat, now: int) -> None:
        match = seat.live.match
        decision = match.decision
        if decision is None or decision.seat != seat.number or decision.seq == seat.prompted_seq:
            return
        if match.clocks[seat.number].running_since is None:
            return  # what leads up to it is not stored yet
        seat.prompted_seq, seat.owes_answer = decision.seq, True
        self._wasted -= _WASTE_PER_PROMPT
        frame += field(_PROMPTS, seat.prompter.encode(self._detail, now))


MOST_VARIANTS = 256


def check_hello(hello: play_pb2.Hello) -> None:
    """Raise InputError unless it keeps to the limits, and has a variant that is played here."""
    limits.check_label(hello.instance, "the instance")
    limits.check_label(hello.version, "the version")
    limits.check_range(hello.capacity or 1, "the capacity", 1, limits.CAPACITY)
    if hello.detail not in play_pb2.Detail.values():
        raise InputError(f"there is no detail {hello.detail}")
    if len(hello.variants) > MOST_VARIANTS:
        raise InputError(f"a hello may list {MOST_VARIANTS} variants, not {len(hello.variants):,}")
    for name in hello.variants:
        limits.check_label(name, "a variant's name")
    if not variants_of(hello):
        raise unknown("variant", hello.variants[0], VARIANTS)


def variants_of(hello: play_pb2.Hello) -> list[str]:
    """Unknown ones are let pass, so that a bot for a later referee can play on this one."""
    named = dict.fromkeys(name.strip().lower() for name in hello.variants or VARIANTS)
    return [name for name in named if name in VARIANTS]
