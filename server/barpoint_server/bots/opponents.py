"""The built-in bots that a server offers as opponents. Each starts when it is first wanted."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection
from pathlib import Path

import structlog

from barpoint_client.builtin import expert
from barpoint_client.specs import BUILT_IN_NAMES, read_spec
from barpoint_referee.errors import InputError
from barpoint_server.bots.registry import ProcessRegistry
from barpoint_server.bots.supervisor import Supervisor
from barpoint_server.live.lobby import Matchmaker, Priority
from barpoint_server.live.referee import Referee
from barpoint_server.support.process import memory_limit, usable_cpus

log = structlog.get_logger()

# Each with the most matches that it plays at once. The others take a process for each.
_MATCHES_ON_ONE_STREAM = {"random": 1024, "greedy": 64}
_SEARCH_BYTES = 24 * 2**20  # of one process. Together they may take half of the memory.
_SEARCH_PROCESSES = max(2, min(4 * usable_cpus(), memory_limit() // 2 // _SEARCH_BYTES))
MOST_MATCHES = {
    **_MATCHES_ON_ONE_STREAM,
    "search": _SEARCH_PROCESSES,
    **dict.fromkeys(expert.LEVEL_NAMES, 2),
    expert.NAME_ON_A_SERVER: max(2, _SEARCH_PROCESSES // 4),  # its processes are larger
}
_RETRY_SECONDS = 5


class BuiltInOpponents(Matchmaker):
    """The processes of `random`, `greedy`, `search` and `expert` on a server."""

    priority = Priority.SOUGHT

    def __init__(self, referee: Referee, log_dir: Path) -> None:
        self._referee = referee
        self._log_dir = log_dir
        self._wanted = {name: asyncio.Event() for name in BUILT_IN_NAMES}
        referee.lobby.add_matchmaker(self)

    def want(self, bot: str) -> None:
        """A match needs this bot, and it has no room."""
        self._wanted[bot].set()

    def offer(self, bots: Collection[str]) -> None:
        for bot in bots:
            if bot in self._wanted and self._referee.seats.is_waiting_for(bot):
                self.want(bot)

    @contextlib.asynccontextmanager
    async def running(self, registry: ProcessRegistry) -> AsyncIterator[None]:
        tasks = [asyncio.create_task(self._supervise(name, registry)) for name in BUILT_IN_NAMES]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _supervise(self, bot: str, registry: ProcessRegistry) -> None:
        while True:
            supervisor = Supervisor(read_spec(bot), registry, self._log_dir)
            try:
                async with supervisor.running():
                    await self._meet_demand(bot, supervisor)
            except InputError as error:
                log.error("a built-in bot failed", bot=bot, cause=str(error))
            await asyncio.sleep(_RETRY_SECONDS)
            self.want(bot)

    async def _meet_demand(self, bot: str, supervisor: Supervisor) -> None:
        while True:
            await self._wanted[bot].wait()
            if not any(stream.room > 0 for stream in self._referee.lobby.streams(bot)):
                one_more = min(supervisor.processes + 1, MOST_MATCHES[bot])
                supervisor.make_room(_MATCHES_ON_ONE_STREAM.get(bot, one_more))
            self._wanted[bot].clear()
            await supervisor.ready()
