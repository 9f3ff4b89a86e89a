"""`cmd:` engines: one JSON object a line in, one line back for each prompt."""

import math
import sys

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines import json_lines
from barpoint_client.engines.pipes import LATE_SECONDS, EngineError, Pipes
from barpoint_client.environment import engine_environment
from barpoint_client.processes import shell_command, start_up_seconds
from barpoint_client.program import Bot, Choice, NoAnswerError, Program
from barpoint_referee.variants import VARIANTS
from barpoint_referee.version import __version__

FLUSH_HINT = "an engine must end each line and flush its stdout, as python -u does"
_HINT_SECONDS = 3.0
_EXIT_SECONDS = 1.5  # within the 3 s that a supervisor allows


class CommandProgram(Program):
    """One engine process, which plays one match after another."""

    def __init__(self, command: str, name: str) -> None:
        self.hello = play_pb2.Hello()
        self._command = command
        self._name = name
        self._pipes: Pipes | None = None

    @property
    def prepared(self) -> bool:
        return self._pipes is not None

    def prepare(self) -> None:
        if self._pipes and self._pipes.alive:
            return
        self._discard()
        self._pipes = Pipes(shell_command(self._command), engine_environment())
        try:
            self.hello = self._greet(self._pipes)
        except BaseException:
            self._discard()
            raise

    def close(self) -> bool:
        if self._pipes is None:
            return True
        self._pipes.close_input()
        exited = self._pipes.exits_within(_EXIT_SECONDS)
        self._discard()
        return exited

    def new_bot(self) -> Bot:
        return _EngineBot(self)

    def tell(self, events: list[event_pb2.Event], told: Pipes | None) -> Pipes | None:
        """Send a match's newest event, or all of them if `told` is an engine since replaced."""
        if self._pipes and self.hello.events:
            for event in events[-1:] if told is self._pipes else events:
                self._pipes.write(json_lines.write_message("event", event))
        return self._pipes

    def is_current(self, pipes: Pipes | None) -> bool:
        return pipes is self._pipes

    def ask(self, prompt: play_pb2.Prompt) -> play_pb2.Answer:
        if self._pipes is None:
            raise NoAnswerError
        self._pipes.write(json_lines.write_message("prompt", prompt))
        try:
            line = self._pipes.read(prompt.time_left_ms / 1000 or math.inf)
            if line is None:
                _say(f"no answer within {prompt.time_left_ms} ms: {FLUSH_HINT}")
                line = self._pipes.read(prompt.clock.lag_ms / 1000 + LATE_SECONDS)
        except EngineError as error:
            _say(str(error))
            self._discard()
            return play_pb2.Answer(failure=str(error))
        if line is None:
            self._discard()  # or its late line would answer the next prompt
            raise NoAnswerError
        answer = json_lines.answer_in(line)
        if answer.HasField("failure"):
            self._discard()
        return answer

    def _greet(self, pipes: Pipes) -> play_pb2.Hello:
        hello = play_pb2.Hello(
            name=self._name,
            version=__version__,
            variants=VARIANTS,
            capacity=1,
            detail=play_pb2.DETAIL_ACTIONS,
        )
        pipes.write(json_lines.write_message("hello", hello))
        limit = start_up_seconds()
        line = pipes.read(min(limit, _HINT_SECONDS))
        if line is None:
            _say(f"waiting for the engine to answer the hello with any one line: {FLUSH_HINT}")
            line = pipes.read(limit - _HINT_SECONDS)
        if line is None:
            raise EngineError(
                f"the engine did not answer the hello within {limit:g} s: {FLUSH_HINT}; "
                "if it is only slow to start, raise BARPOINT_START_UP"
            )
        return json_lines.read_hello(line)

    def _discard(self) -> None:
        if self._pipes:
            self._pipes.kill()
            self._pipes = None


class _EngineBot:
    """One match of an engine. It keeps the events, in case the engine is replaced during it."""

    def __init__(self, program: CommandProgram) -> None:
        self._program = program
        self._events: list[event_pb2.Event] = []
        self._told: Pipes | None = None

    def on_event(self, event: event_pb2.Event) -> None:
        self._events.append(event)
        self._told = self._program.tell(self._events, self._told)

    def choose(self, prompt: play_pb2.Prompt) -> Choice:
        if not self._program.is_current(self._told):
            self._told = self._program.tell(self._events, self._told)
        return self._program.ask(prompt)


def _say(text: str) -> None:
    print(f"barpoint: {text}", file=sys.stderr, flush=True)
