"""The bots that one run starts."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import NoReturn

from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.schedule import Format
from barpoint_server.bots.output import BotError
from barpoint_server.bots.registry import ProcessRegistry
from barpoint_server.bots.supervisor import Supervisor
from barpoint_server.support.process import usable_cpus
from barpoint_server.support.tasks import background

_SHARED_STREAM_MATCHES = 16  # for a bot that does not think, in a run with no limit
_STARTS_A_CPU = 8  # at one time, so that a crowd does not make a good bot's hello late


def _stop(error: BotError, _: str = "") -> NoReturn:
    raise error


class StartedBots:
    """A supervisor for each bot of a plan that is not remote."""

    def __init__(
        self,
        plan: Plan,
        specs: Sequence[BotSpec],
        registry: ProcessRegistry,
        log_dir: Path,
        *,
        marks_decisions: bool = False,
    ) -> None:
        """If it `marks_decisions`, a bot's output says during which decision each part came."""
        self._plan = plan
        started = (spec for spec in specs if spec.kind is not Kind.REMOTE)
        self._supervisors = [Supervisor(spec, registry, log_dir, plan) for spec in started]
        for supervisor in self._supervisors:
            supervisor.marks_decisions = marks_decisions
        self._reported: set[Supervisor] = set()  # as having failed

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

    async def start(
        self, on_failure: Callable[[BotError], object] = _stop, *, again: bool = False
    ) -> None:
        """Start them, and wait until each has said hello or has been given to `on_failure`.

        If they are started `again` in one run, a failed start counts as one crash.
        """
        room = asyncio.Semaphore(_STARTS_A_CPU * usable_cpus())

        async def start_one(supervisor: Supervisor) -> None:
            supervisor.started_before = again
            async with room:
                supervisor.make_room(matches_at_once(self._plan, supervisor.spec))
                with contextlib.suppress(BotError):  # it is reported in the order of the plan
                    await supervisor.ready()
            tried[supervisor].set()

        tried = {supervisor: asyncio.Event() for supervisor in self._supervisors}
        async with background(*map(start_one, self._supervisors)):
            for supervisor in self._supervisors:
                await tried[supervisor].wait()
                if supervisor.failure:
                    self._reported.add(supervisor)
                    on_failure(supervisor.failure)

    async def play_until(
        self,
        over: Awaitable[object],
        on_failure: Callable[[BotError, str], Awaitable[object]] = _stop,
    ) -> None:
        """Each bot that fails for good by then is given to `on_failure`, with its name."""

        async def report_failure(supervisor: Supervisor) -> None:
            await supervisor.failed.wait()
            if supervisor.failure and supervisor not in self._reported:
                await on_failure(supervisor.failure, supervisor.spec.name)
                self._reported.add(supervisor)

        async with background(*map(report_failure, self._supervisors)):
            await over
        for supervisor in self._supervisors:
            if supervisor.failure:
                await report_failure(supervisor)


def matches_at_once(plan: Plan, spec: BotSpec) -> int:
    """A bot's share of the run's concurrency, so that many bots need few processes each."""
    concurrency = plan.message.concurrency
    if not concurrency:
        return 1 if spec.thinks else _SHARED_STREAM_MATCHES
    share = 2 / len(plan.bots)
    if not spec.thinks or (plan.format is Format.GAUNTLET and spec.name == plan.bots[0]):
        share = 1
    return min(math.ceil(concurrency * share), plan.scheduled)


def thinking_at_once(plan: Plan, specs: Sequence[BotSpec], referees: int = 1) -> int:
    """The most started bots that can think at one time, which is one in each match."""
    thinking = [s for s in specs if s.thinks and s.kind not in (Kind.REMOTE, Kind.HUMAN)]
    processes = sum(matches_at_once(plan, spec) for spec in thinking)
    matches = plan.message.concurrency or (len(plan.bots) if plan.remote else len(plan.bots) // 2)
    return min(referees * min(processes, matches), plan.scheduled)
