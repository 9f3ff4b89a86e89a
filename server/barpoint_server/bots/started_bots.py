"""The bots that one run starts."""

import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from pathlib import Path

from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.schedule import Format
from barpoint_server.bots.registry import ProcessRegistry
from barpoint_server.bots.supervisor import Supervisor
from barpoint_server.support.tasks import background

_SHARED_STREAM_MATCHES = 16  # for a bot that does not think, in a run with no limit


class StartedBots:
    """A supervisor for each bot of a plan that is not remote."""

    def __init__(
        self, plan: Plan, specs: Sequence[BotSpec], registry: ProcessRegistry, log_dir: Path
    ) -> None:
        self._plan = plan
        started = (spec for spec in specs if spec.kind is not Kind.REMOTE)
        self._supervisors = [Supervisor(spec, registry, log_dir, plan) for spec in started]

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """No process outlives the block."""
        async with contextlib.AsyncExitStack() as stack:
            for supervisor in self._supervisors:
                await stack.enter_async_context(supervisor.running())
            try:
                yield
            finally:
                for supervisor in self._supervisors:  # all at once, since each may take seconds
                    supervisor.stop()

    async def start(self, withdrawn: Collection[str] = ()) -> None:
        """Start all but the withdrawn, and wait for each process's hello. Raises BotError."""
        for supervisor in self._supervisors:
            if supervisor.spec.name not in withdrawn:
                supervisor.make_room(self._matches_at_once(supervisor.spec))
        for supervisor in self._supervisors:
            await supervisor.ready()

    async def play_until(
        self,
        over: Awaitable[object],
        withdrawn: Callable[[], Awaitable[Collection[str]]] | None = None,
    ) -> None:
        """Raises BotError if a bot has failed for good by then, and is not among the withdrawn."""

        async def report_failure(supervisor: Supervisor) -> None:
            await supervisor.failed.wait()
            if not withdrawn or supervisor.spec.name not in await withdrawn():
                supervisor.check()

        async with background(*map(report_failure, self._supervisors)):
            await over
        for supervisor in self._supervisors:
            if supervisor.failure:
                await report_failure(supervisor)

    def _matches_at_once(self, spec: BotSpec) -> int:
        """A bot's share of the run's concurrency, so that many bots need few processes each."""
        plan, concurrency = self._plan, self._plan.message.concurrency
        if not concurrency:
            return 1 if spec.thinks else _SHARED_STREAM_MATCHES
        share = 2 / len(plan.bots)
        if not spec.thinks or (plan.format is Format.GAUNTLET and spec.name == plan.bots[0]):
            share = 1
        return min(math.ceil(concurrency * share), plan.scheduled)
