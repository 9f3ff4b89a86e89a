"""Starting a bot's processes, and replacing each one that crashes or runs out of time."""

import asyncio
import contextlib
import errno
import sys
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import structlog

from barpoint_client.channel import Endpoint, RefereeError
from barpoint_client.engines.dialogue import AFTER_THE_LAST, SURPLUS_HINT
from barpoint_client.processes import Child, bot_environment, describe_exit
from barpoint_client.specs import BotSpec, Kind, code_digest
from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import printable
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.output import BotLog
from barpoint_server.live.processes import ProcessEvent
from barpoint_server.support.tasks import background, every, exit_of, first_of

log = structlog.get_logger()

CRASHES_IN_A_ROW = 5
_SLOW_START_SECONDS = 6
_EXIT_SECONDS = 3.0
_TRIM_SECONDS = 0.25
_FILES_NAMED = 8


class ProcessRegistry(Protocol):
    """The referee, as a supervisor needs it."""

    @property
    def endpoint(self) -> Endpoint: ...

    async def admit(
        self, bot: str, variant: str, listener: Callable[[ProcessEvent], None], digest: str
    ) -> str: ...

    def dismiss(self, token: str, crash: str | None) -> None: ...


class BotError(InputError):
    """A started bot cannot play. `output` is the end of what it wrote."""

    def __init__(self, what: str, output: list[str], path: Path, to_mend: str = "") -> None:
        """`to_mend` is the bot's name, if the fault may lie in its code."""
        super().__init__(what + (printable(f"; its output is in {path}") if output else ""))
        self.what = what
        self.output = output
        self.to_mend = to_mend


@dataclass
class _Slot:
    """A place for one process, and then for each that replaces it."""

    capacity: int
    log: BotLog
    connected: asyncio.Event = field(default_factory=asyncio.Event)
    lives: int = 0


@dataclass
class _Life:
    """One process."""

    slot: _Slot
    retired: asyncio.Event = field(default_factory=asyncio.Event)
    crash: str | None = None
    crash_counted: bool = False


class Supervisor:
    """All the processes of one started bot."""

    def __init__(
        self, spec: BotSpec, desk: ProcessRegistry, log_dir: Path, plan: Plan | None = None
    ) -> None:
        self.spec = spec
        self.failure: BotError | None = None
        self.failed = asyncio.Event()
        self._desk = desk
        self._log_dir = log_dir
        self._variant = plan.terms.variant.name if plan else ""
        self._digest = plan.digests.get(spec.name, "") if plan else ""
        self._files = spec.files() if self._digest else []  # not those that the bot goes on to make
        self._code_may_change = not (plan and plan.name)
        self._start_up = spec.start_up_seconds
        self._slots: list[_Slot] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._crashes = 0  # in a row
        self._has_crashed = False
        self._stopping = False

    @property
    def processes(self) -> int:
        return len(self._tasks)

    def make_room(self, matches: int) -> None:
        """Start what it takes to play this many matches at once."""
        if self.spec.thinks:
            for _ in range(matches - self.processes):
                self._add_process(1)
        elif not self.processes:
            self._add_process(matches)

    async def ready(self) -> None:
        """Wait until every process has said hello. Raises BotError."""
        for slot in self._slots:
            await first_of(slot.connected.wait(), self.failed.wait())
        self.check()

    def check(self) -> None:
        if self.failure:
            raise self.failure

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """No process outlives the block."""
        try:
            async with background(every(_TRIM_SECONDS, self._trim_logs)):
                yield
        finally:
            self.stop()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            for slot in reversed(self._slots):
                self._report_last_words(slot)
                slot.log.close()

    def stop(self) -> None:
        """Ask every process to exit, without waiting for any."""
        if not self._stopping:  # to cancel twice would cut their time short
            self._stopping = True
            for task in self._tasks:
                task.cancel()

    def _report_last_words(self, slot: _Slot) -> None:
        """It is the only sign of an engine that was one answer behind."""
        for line in slot.log.tail():
            if AFTER_THE_LAST in line and line.endswith(SURPLUS_HINT):
                log.warning(
                    "an engine wrote a line too many, so its answers may have gone to the wrong "
                    "prompts",
                    bot=self.spec.name,
                    cause=line.removeprefix("barpoint: "),
                )

    def _trim_logs(self) -> None:
        for slot in self._slots:
            slot.log.trim()

    def _add_process(self, capacity: int) -> None:
        slot = _Slot(capacity, BotLog(self._log_dir, self.spec.name, self.processes + 1))
        self._slots.append(slot)
        self._tasks.append(asyncio.create_task(self._keep_running(slot)))

    async def _keep_running(self, slot: _Slot) -> None:
        try:
            while not self.failure:
                await self._run_once(slot)
                await self._check_code(slot)
        except RefereeError as error:
            self._fail(f"cannot be started: {error}", slot.log, its_fault=False)
        except OSError as error:
            cause = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
            if error.errno == errno.EMFILE:
                cause += ": raise the hard limit (ulimit -Hn), or lower the concurrency"
            self._fail(f"cannot be started: {cause}", slot.log, its_fault=bool(error.filename))

    async def _check_code(self, slot: _Slot) -> None:
        """The next process would read the files again, and one result would be of two programs."""
        if not self._files:
            return
        digest = await asyncio.to_thread(code_digest, self._files)
        if digest == self._digest:
            return
        files = ", ".join(path.name for path in self._files[:_FILES_NAMED])
        files += ", …" if self._files[_FILES_NAMED:] else ""
        if self._code_may_change:
            log.warning("a bot's code has changed in mid-run", bot=self.spec.name, files=files)
            self._digest = digest
        else:
            what = f"needs a new process, but its code has changed since the run began ({files})"
            self._fail(printable(what), slot.log, its_fault=False)

    async def _run_once(self, slot: _Slot) -> None:
        life = _Life(slot)
        slot.lives += 1
        slot.connected.clear()
        listener = partial(self._hear, life)
        token = await self._desk.admit(self.spec.name, self._variant, listener, self._digest)
        try:
            async with self._process(token, slot) as exited:
                await self._wait_for_hello(life, exited)
                if slot.connected.is_set():
                    await first_of(life.retired.wait(), asyncio.shield(exited))
                if life.retired.is_set():  # it holds no match, or its referee has restarted
                    return
                if exited.done():
                    life.crash = f"its process {describe_exit(exited.result())}"
                elif not slot.connected.is_set():
                    life.crash = (
                        f"it did not say hello within {self._start_up:g} s (BARPOINT_START_UP)"
                    )
        finally:
            self._desk.dismiss(token, life.crash)
        if slot.lives == 1 and not slot.connected.is_set():
            self._fail(f"did not start: {life.crash}", slot.log)
        elif life.crash:
            self._hear(life, ProcessEvent.CRASHED)

    async def _wait_for_hello(self, life: _Life, exited: asyncio.Future[int]) -> None:
        slot = life.slot

        def warn() -> None:
            log.warning(
                "still waiting for a bot to start", bot=self.spec.name, output=slot.log.tail()[-1:]
            )

        warning = asyncio.get_running_loop().call_later(_SLOW_START_SECONDS, warn)
        try:
            ends = slot.connected.wait(), life.retired.wait(), asyncio.shield(exited)
            await first_of(*ends, seconds=self._start_up)
        finally:
            warning.cancel()

    def _hear(self, life: _Life, news: ProcessEvent) -> None:
        if news is ProcessEvent.CONNECTED:
            life.slot.connected.set()
        elif news is ProcessEvent.RETIRED:
            life.retired.set()
        elif news is ProcessEvent.PLAYED:
            self._crashes = 0
        elif not life.crash_counted:
            life.crash_counted = True
            self._crashes += 1
            self._report_crash(life)
            if self._crashes == CRASHES_IN_A_ROW:
                self._fail(f"crashed {CRASHES_IN_A_ROW} times in a row", life.slot.log)

    def _report_crash(self, life: _Life) -> None:
        """The results would only count it. The first is enough to say where to look."""
        if not self._has_crashed:
            self._has_crashed = True
            bot_log = life.slot.log
            cause = next(reversed(bot_log.tail()), life.crash)
            log.warning("a bot crashed", bot=self.spec.name, said=cause, output=str(bot_log.path))

    @contextlib.asynccontextmanager
    async def _process(self, token: str, slot: _Slot) -> AsyncIterator[asyncio.Future[int]]:
        endpoint = replace(self._desk.endpoint, token=token)
        environment = bot_environment(endpoint.variables(self.spec.name))
        command, output = self.spec.command(slot.capacity), slot.log.file
        slot.log.mark()
        if self.spec.kind is Kind.HUMAN:  # stdout is kept for the result
            terminal = sys.stderr.fileno()
            child = Child(
                command, env=environment, stdin=None, stdout=terminal, needs_terminal=True
            )
        else:
            child = Child(command, env=environment, stdout=output, stderr=output)
        exited = exit_of(child.process)
        try:
            yield exited
        except asyncio.CancelledError:  # the run is over, so there is time to ask first
            child.terminate()
            await asyncio.wait([exited], timeout=_EXIT_SECONDS)
            raise
        finally:
            child.kill()

    def _fail(self, what: str, bot_log: BotLog, *, its_fault: bool = True) -> None:
        if not self.failure:
            what = printable(f"{self.spec.name} {what}")
            to_mend = self.spec.name if its_fault else ""
            self.failure = BotError(what, bot_log.tail(), bot_log.path, to_mend)
            self.failed.set()
