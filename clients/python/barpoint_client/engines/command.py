"""`cmd:` engines: one JSON object a line in, one line back for each prompt."""

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines import json_lines
from barpoint_client.engines.dialogue import Dialogue, say
from barpoint_client.engines.pipes import EngineError, Pipes
from barpoint_client.processes import engine_environment
from barpoint_client.program import Bot, Choice, NoAnswerError, Program

_EXIT_SECONDS = 1.5  # within the 3 s that a supervisor allows


class CommandProgram(Program):
    """One engine process, which plays one match after another."""

    def __init__(self, command: str, name: str) -> None:
        self.hello = play_pb2.Hello()
        self._command = command
        self._name = name
        self._pipes: Pipes | None = None
        self._dialogue: Dialogue | None = None
        self._events_told = 0  # since the last prompt

    @property
    def prepared(self) -> bool:
        return self._pipes is not None

    def prepare(self) -> None:
        if self._pipes and self._pipes.alive:
            return
        self._discard()
        self._pipes = Pipes(self._command, engine_environment())
        self._dialogue = Dialogue(self._pipes)
        try:
            self.hello = self._dialogue.greet(self._name)
        except BaseException:
            self._discard()
            raise

    def close(self) -> bool:
        if self._pipes is None or self._dialogue is None:
            return True
        self._pipes.close_input()
        exited = self._pipes.exits_within(_EXIT_SECONDS)
        self._dialogue.report_late_line()
        self._discard()
        return exited

    def new_bot(self) -> Bot:
        return _EngineBot(self)

    def tell(self, events: list[event_pb2.Event], told: Pipes | None) -> Pipes | None:
        """Send a match's newest event, or all of them if `told` is an engine since replaced."""
        if self._pipes and self.hello.events:
            for event in events[-1:] if told is self._pipes else events:
                self._pipes.write(json_lines.write_message("event", event))
                self._events_told += 1
        return self._pipes

    def is_current(self, pipes: Pipes | None) -> bool:
        return pipes is self._pipes

    def ask(self, prompt: play_pb2.Prompt) -> play_pb2.Answer:
        if self._dialogue is None:
            raise NoAnswerError
        told, self._events_told = self._events_told, 0
        try:
            answer = self._dialogue.ask(prompt, told)
        except EngineError as error:
            say(str(error))
            answer = play_pb2.Answer(failure=str(error))
        if answer is None:
            self._discard()  # or its late line would answer the next prompt
            raise NoAnswerError
        if answer.HasField("failure"):
            self._discard()
        return answer

    def _discard(self) -> None:
        if self._pipes:
            self._pipes.kill()
            self._pipes = self._dialogue = None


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
