"""An engine's pipes as a connection to a referee in this process, with no process in between."""

import asyncio
import os

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_client.engines.engine import Engine, say
from barpoint_client.engines.pipes import EngineError, Log
from barpoint_client.program import answer_with
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import printable
from barpoint_server.bots.output import BotLog
from barpoint_server.live.connection import Connection, next_frame, play
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.live.stream import Frame, Stream
from barpoint_server.support.tasks import first_of


class PipeConnection(Connection):
    """An engine speaks only when it is asked, so one task both asks and takes the answer.

    That never gives up on one. It is for the referee to call time, and to retire the process.
    """

    def __init__(self, engine: Engine, log: Log) -> None:
        self._engine = engine
        self._log = log

    async def carry(self, stream: Stream, referee: Referee, seeks: Seeks | None) -> None:
        time = referee.time
        while await stream.has_output.wait():
            if not (frame := next_frame(stream, referee, time.now())):
                continue
            if frame.events or frame.head:
                self._tell(frame)
            for prompt in map(play_pb2.Prompt.FromString, frame.prompts):
                try:
                    answer = await self._engine.ask(prompt)
                except EngineError as error:
                    say(self._log, str(error))
                    answer = play_pb2.Answer(failure=str(error))
                if answer.comment or not answer.HasField("index"):
                    answer = answer_with(answer, prompt)  # which cuts it to the limits
                answer.match_id, answer.seq = prompt.match_id, prompt.seq
                referee.answer(stream, answer, time.now(), time.lost, may_commit=True)

    def _tell(self, frame: Frame) -> None:
        for event in frame.events:
            self._engine.tell(event_pb2.Event.FromString(event))
        for rejection in frame.head.rejections if frame.head else ():
            if rejection.reason != game_pb2.REJECTION_REASON_STALE:
                message = printable(rejection.message)
                say(self._log, f"match {rejection.match_id}: rejected: {message}")


class PipedProcess:
    """One process of an engine, from its start to its end."""

    def __init__(
        self, spec: BotSpec, process: StartedProcess, referee: Referee, output: BotLog
    ) -> None:
        self._output = output
        self._engine: Engine | None = None
        self._playing: asyncio.Task[object] | None = None
        self.ended = asyncio.create_task(self._run(spec, process, referee))

    async def ask_to_exit(self) -> None:
        if self._engine and self._playing:
            self._playing.cancel()
            await asyncio.wait([self._playing])  # so that nothing else reads its lines
            await self._engine.finish()

    def kill(self) -> None:
        self.ended.cancel()
        if self._playing:
            self._playing.cancel()
        if self._engine:
            self._engine.kill()

    async def _run(self, spec: BotSpec, process: StartedProcess, referee: Referee) -> str | None:
        """Returns how it failed, in words that anyone may read, or None if it did not."""
        log = self._output.write
        try:
            self._engine = engine = await spec.start_engine(spec.name, log, self._output.file)
        except EngineError as error:
            say(log, str(error))
            return error.public
        try:
            stream = Stream(spec.name, _hello_for(engine), process)
        except InputError as error:
            say(log, str(error))
            return f"its hello is refused: {error}"
        self._playing = asyncio.create_task(play(PipeConnection(engine, log), stream, referee))
        await first_of(asyncio.shield(self._playing), asyncio.shield(engine.ended_for))
        if engine.ended_for.done():
            say(log, engine.ended_for.result())
            return engine.ended_for.result()
        return None


def _hello_for(engine: Engine) -> play_pb2.Hello:
    asked = engine.hello
    return play_pb2.Hello(
        instance=os.urandom(8).hex(),
        version=asked.version,
        variants=asked.variants,
        detail=asked.detail,
        events=asked.events,
    )
