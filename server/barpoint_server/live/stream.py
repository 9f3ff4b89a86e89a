"""One bot's stream, as the referee sees it: the matches that it holds, and what it is yet to hear.

Nothing is queued but rejections and notices. Each frame is built, when the connection is ready to
take one, from how far each match has been sent. So a match never waits for a stream, and a stream
that stops reading holds no more than its capacity.
"""

import asyncio
import time
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from barpoint.v1 import play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, unknown
from barpoint_referee.match.encoding import encode_frame
from barpoint_referee.rules.variants import VARIANTS
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.processes import StartedProcess

MOST_VARIANTS = 256
_FULL_FRAME_BYTES = 1024 * 1024  # one more prompt on top is still far below a receiver's 4 MiB
_REJECTIONS_PER_FRAME = 256
_MOST_NOTICES = 16

# A stream may send this many useless messages at once. It earns more with time and with each
# prompt, so a bot that sends every answer several times is safe.
MOST_USELESS = 5000
_USELESS_PER_SECOND = 100
_USELESS_PER_PROMPT = 4


class CloseReason(Enum):
    """Why a stream ends. Each kind of connection has its own way to tell the bot."""

    FINISHED = auto()  # the bot closed its half
    CUT = auto()  # the connection is gone
    TRY_AGAIN = auto()
    REPLACED = auto()  # by a newer stream of the same bot and instance
    NOT_ALLOWED = auto()
    BAD_INPUT = auto()
    PAST_A_LIMIT = auto()


class StreamEnd(NamedTuple):
    """How a stream ended, with words for the bot's author."""

    reason: CloseReason
    details: str = ""


class Frame(NamedTuple):
    """What is sent to a bot at once: a PlayResponse in parts."""

    head: play_pb2.PlayResponse | None  # the welcome, rejections and notices, if there are any
    events: list[bytes]  # each an Event
    prompts: list[bytes]  # each a Prompt

    def encode(self) -> bytes:
        """The whole PlayResponse."""
        return encode_frame(*self)


@dataclass(slots=True)
class SendState:
    """How far one match has been sent to the stream that has this seat."""

    seat: int
    sent_seq: int = 0
    prompted_seq: int = 0


class Stream:
    """One connection of one bot, from its hello until it is closed. `Seats` gives it matches."""

    def __init__(
        self, bot: str, hello: play_pb2.Hello, process: StartedProcess | None = None
    ) -> None:
        """Raises InputError if the hello is past a limit."""
        check_hello(hello)
        self.bot = bot
        self.process = process  # if the bot is a started one
        self.instance = hello.instance
        self.version = hello.version
        self.capacity = hello.capacity or 1
        self.variants = variants_of(hello)
        self.all_events = hello.events
        self.detail = hello.detail
        self.wants_warm_up = hello.warm_up
        if process and process.variant and process.variant not in self.variants:
            played = ", ".join(sorted(self.variants))
            raise InputError(f"the bot plays {played}, and was started for {process.variant}")

        self.matches: dict[LiveMatch, SendState] = {}  # each until its end is sent
        self.has_output = asyncio.Event()
        self.closed: asyncio.Future[StreamEnd] = asyncio.get_running_loop().create_future()
        self.leaving = False  # the bot has closed its half
        self.cooling_off = False  # it has just lost on time
        self.joined_at = 0
        self.writing_since: int | None = None

        self._welcome: play_pb2.Welcome | None = None
        self._warm_up: SendState | None = None
        self._unsent: dict[LiveMatch, SendState] = {}
        self._rejections: deque[play_pb2.Rejection] = deque()
        self._notices: deque[str] = deque(maxlen=_MOST_NOTICES)
        self._useless = 0.0
        self._useless_at = 0.0

    @property
    def warming(self) -> bool:
        return self._warm_up is not None

    @property
    def unused_capacity(self) -> int:
        return 0 if self.closed.done() or self.leaving else self.capacity - len(self.matches)

    @property
    def room(self) -> int:
        """How many new matches it can take."""
        is_taken = self.process and (self.process.retired or self.process.is_private)
        return 0 if self.warming or self.cooling_off or is_taken else self.unused_capacity

    # What there is to send

    def welcome(self, welcome: play_pb2.Welcome) -> None:
        self._welcome = welcome
        self.has_output.set()

    def add_match(self, live: LiveMatch, seat: int) -> None:
        """Send a match from its first event."""
        self.matches[live] = self._unsent[live] = SendState(seat)
        self.has_output.set()

    def remove_match(self, live: LiveMatch) -> None:
        self.matches.pop(live, None)
        self._unsent.pop(live, None)

    def match_changed(self, live: LiveMatch) -> None:
        """One of its matches has stored more events. Not waking for nothing saves 3%."""
        state, decision = self.matches[live], live.match.decision
        to_act = decision is not None and decision.seat == state.seat
        if to_act or self.all_events or live.result or not state.sent_seq:
            self._unsent[live] = state
            self.has_output.set()

    def send_warm_up(self, live: LiveMatch) -> None:
        """Send the start, or the end, of a throwaway match. It takes none of the capacity."""
        self._unsent[live] = state = self._warm_up or SendState(seat=0)
        self._warm_up = None if live.result else state
        self.has_output.set()

    def reject(self, rejection: play_pb2.Rejection) -> None:
        self._rejections.append(rejection)
        self.has_output.set()

    def notify(self, notice: str) -> None:
        """Send words for the bot's author."""
        self._notices.append(notice)
        self.has_output.set()

    def next_frame(self, now: int) -> Frame | None:
        """All that is ready, up to the size of a frame. A match is removed once its end is in."""
        frame, size = Frame(self._take_head(), [], []), 0
        for live, state in list(self._unsent.items()):
            if self.all_events or live.result or not state.sent_seq:
                size += self._add_events(frame, live, state, _FULL_FRAME_BYTES - size)
            if size >= _FULL_FRAME_BYTES:
                break
            del self._unsent[live]
            if live.result:
                self.remove_match(live)
            elif (seq := live.prompt_seq(state.seat)) and seq != state.prompted_seq:
                state.prompted_seq = seq
                live.owes_answer[state.seat] = True
                size += self._add_prompt(frame, live, state.seat, now)
                self._useless -= _USELESS_PER_PROMPT
        if not self._unsent and not self._rejections:
            self.has_output.clear()
        return frame if size or frame.head else None

    # Its end

    def count_useless_message(self) -> None:
        """A message changed nothing. A stream that floods is closed."""
        now = time.monotonic()
        self._useless = max(0.0, self._useless - _USELESS_PER_SECOND * (now - self._useless_at)) + 1
        self._useless_at = now
        if self._useless > MOST_USELESS:
            details = (
                f"over {MOST_USELESS:,} answers or seeks were rejected: answer each prompt once"
            )
            self.close(CloseReason.PAST_A_LIMIT, details)

    def close(self, reason: CloseReason, details: str = "") -> None:
        """The first reason stands."""
        if not self.closed.done():
            self.closed.set_result(StreamEnd(reason, details))

    def _take_head(self) -> play_pb2.PlayResponse | None:
        if not (self._welcome or self._rejections or self._notices):
            return None
        count = min(len(self._rejections), _REJECTIONS_PER_FRAME)
        rejections = [self._rejections.popleft() for _ in range(count)]
        head = play_pb2.PlayResponse(
            welcome=self._welcome, rejections=rejections, notices=self._notices
        )
        self._welcome = None
        self._notices.clear()
        return head

    def _add_prompt(self, frame: Frame, live: LiveMatch, seat: int, now: int) -> int:
        """Returns its bytes."""
        frame.prompts.append(live.prompt_for(seat, self.detail, now))
        return len(frame.prompts[-1])

    def _add_events(self, frame: Frame, live: LiveMatch, state: SendState, space: int) -> int:
        """A bot that did not ask for all gets the first and the last. Returns their bytes."""
        size = 0
        while state.sent_seq < live.stored_seq and size < space:
            if self.all_events or not state.sent_seq:
                state.sent_seq += 1
            elif live.result:
                state.sent_seq = live.stored_seq
            else:
                break
            frame.events.append(live.event_for(state.seat, state.sent_seq))
            size += len(frame.events[-1])
        return size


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
