"""A `cmd:` engine: one JSON object a line in, and one line back for each prompt.

One surplus line would make each later answer go to the wrong prompt, so an engine that writes one
cannot go on.
"""

import math
import time

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines import json_lines
from barpoint_client.engines.doubts import QUIET_SECONDS, Doubt, Waits, names_an_action
from barpoint_client.engines.engine import Engine, Question, say
from barpoint_client.engines.pipes import EngineError, Line, Pipes
from barpoint_client.processes import start_up_seconds
from barpoint_referee.errors import quoted
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.version import __version__

FLUSH_HINT = "an engine must end each line and flush its stdout, as python -u does"
SURPLUS_HINT = (
    "stdout takes one line for the hello and one for each prompt, "
    "so write anything else to stderr, or start it with #"
)
SURPLUS = "the engine wrote a line too many"
AFTER_THE_LAST = "after its last answer"
_HINT_SECONDS = 3.0
_FIRST_POLL_SECONDS = 0.005  # an engine that waits for a prompt has read it by then


class SurplusLineError(EngineError):
    """An engine wrote a line that answers nothing."""

    def __init__(self, line: Line, when: str) -> None:
        super().__init__(
            f"the engine wrote {quoted(line.text, 120)} {when}: {SURPLUS_HINT}",
            public=SURPLUS,
        )


class CommandEngine(Engine):
    """What tells which line of an engine answers which message."""

    def __init__(self, pipes: Pipes) -> None:
        super().__init__(pipes)
        self._waits = Waits()
        self._last_text = ""
        self._last_seq: int | None = None
        self._gives_seq = False
        self._last_doubt: Doubt | None = None

    async def _greet(self, name: str) -> play_pb2.Hello:
        hello = play_pb2.Hello(
            name=name,
            version=__version__,
            variants=VARIANTS,
            capacity=1,
            detail=play_pb2.DETAIL_ACTIONS,
        )
        self.pipes.write(json_lines.write_message("hello", hello))
        limit = start_up_seconds()
        give_up_at = time.monotonic() + limit
        line = await self.pipes.read(min(limit, _HINT_SECONDS))
        if line is None:
            self._say(f"waiting for the engine to answer the hello with any one line: {FLUSH_HINT}")
            line = await self.pipes.read(limit - _HINT_SECONDS)
        if line is None:
            raise EngineError(
                f"the engine did not answer the hello within {limit:g} s: {FLUSH_HINT}; "
                "if it is only slow to start, raise BARPOINT_START_UP"
            )
        # A line from before the hello was read is a banner only if another follows it.
        while not self.pipes.exited.done() and time.monotonic() < give_up_at:
            was_loading = self.pipes.last_line_is_unread()
            await self._expect_nothing_after(line, QUIET_SECONDS, "as it started")
            if not (was_loading or self.pipes.last_line_is_unread()):
                break
        self._last_text = line.text
        return json_lines.read_hello(line.text)

    def tell(self, event: event_pb2.Event) -> None:
        if self.hello.events:
            self.pipes.write(json_lines.write_message("event", event))

    async def ask(self, prompt: Question) -> play_pb2.Answer:
        message = prompt.json_line()
        earliest_place = self.pipes.bytes_from_engine()
        self.pipes.write(message)
        asked_at, was_busy = time.monotonic(), False
        due_at = asked_at + (prompt.time_left_ms / 1000 or math.inf)
        if (line := self.pipes.read_at_once()) is None:
            line, was_busy = await self._wait_for_line(due_at, prompt)
        answer, named = json_lines.read_answer(line.text)
        if answer.HasField("failure"):
            return answer
        if line.place < earliest_place or self.pipes.last_line_is_unread():
            when = f"before it had read the prompt, and after {quoted(self._last_text, 120)}"
            raise SurplusLineError(line, when)
        doubt = self._doubt_about(line, answer, named, prompt, was_busy)
        seconds = self._waits.allow(doubt, asked_at, due_at, prompt.has_bank)
        if seconds or self.pipes.has_line:
            when = f"for one prompt, after {quoted(self._last_text, 120)}"  # perhaps the stray one
            await self._expect_nothing_after(line, seconds, when)
        if doubt is Doubt.NO_ACTION and seconds:
            shown = quoted(line.text, 120)
            self._say(f"{shown} is no legal action; if it is no answer, {SURPLUS_HINT}")
        self._last_text, self._last_seq, self._last_doubt = line.text, prompt.seq, doubt
        return answer

    async def finish(self) -> bool:
        """Once it has been told to exit, a surplus line can only be pointed out."""
        exited = await super().finish()
        if line := await self.pipes.read_if_any(QUIET_SECONDS):
            self._say(str(SurplusLineError(line, f"{AFTER_THE_LAST}, {quoted(self._last_text)}")))
        return exited

    async def _wait_for_line(self, due_at: float, prompt: Question) -> tuple[Line, bool]:
        """The next line, and whether the prompt was still unread when last looked at."""
        pause, was_busy = _FIRST_POLL_SECONDS, False
        while (left := due_at - time.monotonic()) > 0:
            if line := await self.pipes.read(min(pause, left)):
                return line, was_busy
            was_busy = self.pipes.last_line_is_unread()
            pause = 2 * pause if was_busy else math.inf
        self._say(f"no answer within {prompt.time_left_ms} ms: {FLUSH_HINT}")
        line = await self.pipes.read()
        assert line is not None
        return line, was_busy

    def _doubt_about(
        self,
        line: Line,
        answer: play_pb2.Answer,
        named: dict[str, str],
        prompt: Question,
        was_busy: bool,
    ) -> Doubt | None:
        """Why a line may not be the answer. Raises SurplusLineError if it says that it is not."""
        for key, given in named.items():
            if given != (wanted := str(getattr(prompt, key))):
                raise SurplusLineError(line, f"when the prompt's {key} was {wanted}")
        if "seq" in named:
            self._gives_seq = True
            # One match can end at the seq where the next one starts.
            if prompt.seq != self._last_seq or "match_id" in named:
                return Doubt.FIRST if self._last_seq is None else None
        if not names_an_action(answer, prompt):
            return Doubt.NO_ACTION
        if self._last_doubt is Doubt.NO_ACTION:
            return Doubt.BEHIND
        if was_busy:
            return Doubt.BUSY
        if self._gives_seq:
            return Doubt.UNNAMED
        return Doubt.FIRST if self._last_seq is None else None

    async def _expect_nothing_after(self, line: Line, seconds: float, when: str) -> None:
        if second := await self.pipes.read_if_any(seconds):
            raise SurplusLineError(line, f"and then {quoted(second.text, 120)} {when}")

    def _say(self, text: str) -> None:
        say(self.pipes.log, text)
