"""An engine's pipes as a connection to a referee in this process, with no process in between."""

import os
from collections.abc import Callable

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_client.engines.engine import Engine, Question, say
from barpoint_client.engines.pipes import EngineError, Log
from barpoint_client.program import answer_with
from barpoint_referee.errors import InputError
from barpoint_referee.match.prompts import time_left_ms
from barpoint_referee.text.narration import printable
from barpoint_referee.text.prompt_json import JsonPrompter
from barpoint_server.live.connection import Connection, next_frame
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import Frame, Stream


class _LiveQuestion:
    """A match's open decision, as a Question."""

    def __init__(self, stream: "_EngineStream", live: LiveMatch, seat: int, now: int) -> None:
        match = live.match
        assert match.decision is not None
        self.match_id, self.seq = match.id, match.decision.seq
        self.action_count = len(match.decision.actions)
        self.time_left_ms = time_left_ms(match, seat, now)
        self.has_bank = match.terms.clock_of(seat).bank_ms > 0
        self._stream, self._live, self._seat, self._now = stream, live, seat, now

    def message(self) -> play_pb2.Prompt:
        if not self._live.match.decision:  # it has ended while the engine thought
            raise InputError("that prompt is no longer open")
        encoded = self._live.prompt_for(self._seat, self._stream.detail, self._now)
        return play_pb2.Prompt.FromString(encoded)

    def json_line(self) -> str:
        return f'{{"prompt":{self._stream.prompter.write(self._live.match, self.time_left_ms)}}}'


class _EngineStream(Stream):
    """Its frames hold no prompt, since the engine says in what form it wants one."""

    def __init__(self, asked: play_pb2.Hello, process: StartedProcess) -> None:
        hello = play_pb2.Hello(
            instance=os.urandom(8).hex(),
            version=asked.version,
            variants=asked.variants,
            detail=asked.detail,
            events=asked.events,
        )
        super().__init__(process.bot, hello, process)
        self.prompter = JsonPrompter(self.detail)
        self.questions: list[_LiveQuestion] = []

    def _add_prompt(self, frame: Frame, live: LiveMatch, seat: int, now: int) -> int:
        self.questions.append(_LiveQuestion(self, live, seat, now))
        return 0


class PipeConnection(Connection):
    """An engine speaks only when it is asked, so one task both asks and takes the answer.

    That never gives up on one. It is for the referee to call time, and to retire the process.
    """

    def __init__(
        self,
        engine: Engine,
        process: StartedProcess,
        log: Log,
        on_question: Callable[[Question], None] = lambda _: None,
    ) -> None:
        """Raises InputError if the engine's hello is refused."""
        self.stream = _EngineStream(engine.hello, process)
        self._engine = engine
        self._log = log
        self._on_question = on_question

    async def carry(self, stream: Stream, referee: Referee, seeks: Seeks | None) -> None:
        time, questions = referee.time, self.stream.questions
        while await stream.has_output.wait():
            if frame := next_frame(stream, referee, time.now()):
                self._tell(frame)
            while questions:
                question = questions.pop()
                self._on_question(question)
                try:
                    answer = await self._engine.ask(question)
                except EngineError as error:
                    say(self._log, str(error))
                    answer = play_pb2.Answer(failure=str(error))
                if answer.comment or not answer.HasField("index"):
                    answer = answer_with(answer, play_pb2.Prompt())  # which cuts it to the limits
                answer.match_id, answer.seq = question.match_id, question.seq
                referee.answer(stream, answer, time.now(), time.lost, may_commit=True)

    def _tell(self, frame: Frame) -> None:
        for event in frame.events:
            self._engine.tell(event_pb2.Event.FromString(event))
        for rejection in frame.head.rejections if frame.head else ():
            if rejection.reason != game_pb2.REJECTION_REASON_STALE:
                message = printable(rejection.message)
                say(self._log, f"match {rejection.match_id}: rejected: {message}")
