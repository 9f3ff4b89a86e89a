"""An engine in a sandbox. It runs on one core, and only on its own turn."""

import asyncio
import contextlib
import time

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines.engine import Engine, Question
from barpoint_client.engines.pipes import EngineError, Log, Pipes
from barpoint_client.processes import Command
from barpoint_server.bots.sandbox.bubblewrap import Layout
from barpoint_server.bots.sandbox.cores import CORES
from barpoint_server.bots.sandbox.process import WATCH_SECONDS, Sandbox
from barpoint_server.support.tasks import first_of

# A turn this short is not worth a measurement, nor the signals that stop and wake one thread.
_SHORT_TURN_SECONDS = 0.002
# A match that waits for a bot must not hold the core that this bot needs, to start.
_IDLE_CORE_SECONDS = 1


async def start_in_sandbox(
    kind: type[Engine], layout: Layout, command: Command, name: str, log: Log
) -> Engine:
    """A greeted engine. Raises EngineError, or SandboxError if the fault is not the bot's."""
    while True:  # a start leaves nothing behind, so one that has to give way is made again
        async with CORES.for_start() as (core, wanted):
            sandbox = await Sandbox.open(layout, command, name, log)
            with contextlib.ExitStack() as unless_ready:
                unless_ready.callback(sandbox.close)
                pipes = await Pipes.open(sandbox.child, sandbox.log, kind.WHO)
                unless_ready.callback(pipes.kill)
                engine = _SandboxedEngine(kind(pipes), sandbox, core)
                await first_of(greeting := asyncio.create_task(engine.greeted(name)), wanted.wait())
                if greeting.done():
                    unless_ready.pop_all()
                    return engine


class _SandboxedEngine(Engine):
    def __init__(self, inner: Engine, sandbox: Sandbox, core: int) -> None:
        super().__init__(inner.pipes)
        self._inner = inner
        self._sandbox = sandbox
        self._core = core
        self._claim = contextlib.ExitStack()  # on its match's core
        self._leaving_core: asyncio.TimerHandle | None = None  # while it has that claim
        self._loop = asyncio.get_running_loop()
        self._pausing: asyncio.TimerHandle | None = None
        self._idle_since: float | None = None
        sandbox.passed.add_done_callback(lambda _: self.ended_for.set_result(self._limit_passed()))

    async def _greet(self, name: str) -> play_pb2.Hello:
        self._sandbox.move_to(self._core)
        self._sandbox.begin()
        try:
            self._inner.hello = await self._inner._greet(name)
        except EngineError:
            self._check(failed=True)
            raise
        self._check()
        self._sandbox.pause()
        return self._inner.hello

    def tell(self, event: event_pb2.Event) -> None:
        if event.HasField("match_started"):
            self._idle_since = time.monotonic()
            self._take_core(event.match_id)
            self._sandbox.begin_match()
        elif event.HasField("match_ended"):
            self._leave_core()
        self._inner.tell(event)

    async def ask(self, prompt: Question) -> play_pb2.Answer:
        asked_at, self._idle_since = time.monotonic(), None
        if not self._leaving_core:
            self._take_core(prompt.match_id)
        self._sandbox.begin_turn()
        try:
            answer = await self._inner.ask(prompt)
        except EngineError:
            self._check(failed=True)
            raise
        self._sandbox.end_turn()
        self._idle_since = now = time.monotonic()
        if self._sandbox.processes > 1:
            self._sandbox.pause()
        elif not self._pausing:
            self._pause_if_idle()
        # Now, so that it is not on the opponent's clock.
        check_at = min(asked_at + _SHORT_TURN_SECONDS, self._sandbox.checked_at + WATCH_SECONDS)
        if (failed := answer.HasField("failure")) or now > check_at:
            self._check(failed=failed)
        return answer

    async def finish(self) -> bool:
        self._idle_since = None
        self._sandbox.resume()
        return await self._inner.finish()

    def kill(self) -> None:
        self._idle_since = None
        self._sandbox.close()
        self._inner.kill()
        self._leave_core()

    def _take_core(self, match_id: str) -> None:
        self._leave_core()
        self._core = self._claim.enter_context(CORES.for_match(match_id, self._core))
        self._sandbox.move_to(self._core)
        self._leaving_core = self._loop.call_later(_IDLE_CORE_SECONDS, self._leave_core_if_idle)

    def _leave_core_if_idle(self) -> None:
        """An opponent in a sandbox keeps the core for both, while it thinks."""
        if self._idle_since and time.monotonic() - self._idle_since > _IDLE_CORE_SECONDS:
            self._leave_core()
        else:
            self._leaving_core = self._loop.call_later(_IDLE_CORE_SECONDS, self._leave_core_if_idle)

    def _leave_core(self) -> None:
        if self._leaving_core:
            self._leaving_core.cancel()
            self._leaving_core = None
        self._claim.close()

    def _pause_if_idle(self) -> None:
        self._pausing = None
        if self._idle_since is not None:
            if (left := self._idle_since + _SHORT_TURN_SECONDS - time.monotonic()) > 0:
                self._pausing = self._loop.call_later(left, self._pause_if_idle)
            else:
                self._sandbox.pause()

    def _check(self, *, failed: bool = False) -> None:
        """A limit that it has passed is the cause, whatever else has gone wrong."""
        if failed:
            self._sandbox.check_after_failure()
        else:
            self._sandbox.check()
        if self._sandbox.passed.done():
            raise EngineError(self._limit_passed()) from None

    def _limit_passed(self) -> str:
        return f"it {self._sandbox.passed.result()}"
