"""One process of an engine that plays on a referee in this process."""

import asyncio

from barpoint_client.engines.engine import Engine, say
from barpoint_client.engines.pipes import EngineError
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_server.bots.decision_log import DecisionLog
from barpoint_server.bots.pipe_connection import PipeConnection
from barpoint_server.live.connection import play
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.referee import Referee
from barpoint_server.support.tasks import first_of


class PipedProcess:
    """From its start to its end, as its supervisor holds it."""

    def __init__(
        self, spec: BotSpec, process: StartedProcess, referee: Referee, output: DecisionLog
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
            connection = PipeConnection(engine, process, log, self._output.begin)
        except InputError as error:
            say(log, str(error))
            return f"its hello is refused: {error}"
        self._playing = asyncio.create_task(play(connection, connection.stream, referee))
        await first_of(asyncio.shield(self._playing), asyncio.shield(engine.ended_for))
        if engine.ended_for.done():
            say(log, engine.ended_for.result())
            return engine.ended_for.result()
        return None
