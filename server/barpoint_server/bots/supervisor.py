"""Starting a bot's processes, and replacing each one that crashes or runs out of time."""

import asyncio
import contextlib
import errno
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import structlog

from barpoint_client.channel import RefereeError
from barpoint_client.engines.command import AFTER_THE_LAST, SURPLUS_HINT
from barpoint_client.specs import BotSpec, code_digest
from barpoint_referee.text.narration import printable
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.builds import entrant_of_folder
from barpoint_server.bots.decision_log import DecisionLog
from barpoint_server.bots.launcher import GrpcProcess, launch
from barpoint_server.bots.output import BotError, BotLog, kind_of_crash
from barpoint_server.bots.piped_process import PipedProcess
from barpoint_server.bots.registry import LocalRegistry, ProcessRegistry
from barpoint_server.bots.sandbox.bubblewrap import SandboxError
from barpoint_server.bots.sandbox.cores import CORES
from barpoint_server.live.processes import ProcessEvent
from barpoint_server.support.tasks import background, every, first_of

log = structlog.get_logger()

CRASHES_IN_A_ROW = 5
_SLOW_START_SECONDS = 6
_TRIM_SECONDS = 0.25
_FILES_NAMED = 8


@dataclass
class _Place:
    """A place for one process, and then for each that replaces it."""

    capacity: int
    log: BotLog
    connected: asyncio.Event = field(default_factory=asyncio.Event)
    processes: int = 0


@dataclass
class _Process:
    """One process."""

    place: _Place
    retired: asyncio.Event = field(default_factory=asyncio.Event)
    crash: str | None = None
    crash_counted: bool = False


class Supervisor:
    """All the processes of one started bot."""

    def __init__(
        self, spec: BotSpec, registry: ProcessRegistry, log_dir: Path, plan: Plan | None = None
    ) -> None:
        self.spec = spec
        self.failure: BotError | None = None
        self.failed = asyncio.Event()
        self.started_before = False  # under another supervisor of the same run
        self.marks_decisions = False  # in the output of an engine on pipes
        self._registry = registry
        self._log_dir = log_dir
        self._variant = plan.terms.variant.name if plan else ""
        self._digest = plan.digests.get(spec.name, "") if plan else ""
        self._files = spec.files() if self._digest else []  # not those that the bot goes on to make
        self._files_digest = code_digest(self._files) if spec.folder else self._digest
        self._code_may_change = not (plan and plan.name)
        self._piped = spec.is_engine and isinstance(registry, LocalRegistry)
        self._start_up = None if self._piped else spec.start_up_seconds  # an engine times itself
        self._places: list[_Place] = []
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
        for place in self._places:
            await first_of(place.connected.wait(), self.failed.wait())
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
            for place in reversed(self._places):
                self._report_surplus_line(place)
                place.log.close()

    def stop(self) -> None:
        """Ask every process to exit, without waiting for any."""
        if not self._stopping:  # to cancel twice would cut their time short
            self._stopping = True
            for task in self._tasks:
                task.cancel()

    def _report_surplus_line(self, place: _Place) -> None:
        """It is the only sign of an engine that was one answer behind."""
        for line in place.log.tail():
            if AFTER_THE_LAST in line and line.endswith(SURPLUS_HINT):
                log.warning(
                    "an engine wrote a line too many, so its answers may have gone to the wrong "
                    "prompts",
                    bot=self.spec.name,
                    cause=line.removeprefix("barpoint: "),
                )

    def _trim_logs(self) -> None:
        for place in self._places:
            place.log.trim()

    def _add_process(self, capacity: int) -> None:
        place = _Place(capacity, BotLog(self._log_dir, self.spec.name, self.processes + 1))
        self._places.append(place)
        self._tasks.append(asyncio.create_task(self._keep_running(place)))

    async def _keep_running(self, place: _Place) -> None:
        try:
            while not self.failure:
                await self._run_once(place)
                await self._check_code(place)
        except (RefereeError, SandboxError) as error:
            self._fail(f"cannot be started: {error}", place.log, its_fault=False)
        except OSError as error:
            cause = ": ".join(str(part) for part in (error.filename, error.strerror) if part)
            if error.errno == errno.EMFILE:
                cause += ": raise the hard limit (ulimit -Hn), or lower the concurrency"
            self._fail(f"cannot be started: {cause}", place.log, its_fault=bool(error.filename))
        except Exception as error:  # or the run would wait for this bot for ever
            log.exception("a bot's supervisor failed", bot=self.spec.name)
            self._fail(f"met a fault in Barpoint: {error!r}", place.log, its_fault=False)

    async def _check_code(self, place: _Place) -> None:
        """The next process would read the files again, and one result would be of two programs."""
        if not self._files:
            return
        digest = await asyncio.to_thread(code_digest, self._files)
        if digest == self._files_digest:
            return
        files = ", ".join(path.name for path in self._files[:_FILES_NAMED])
        files += ", …" if self._files[_FILES_NAMED:] else ""
        if self._code_may_change:
            log.warning("a bot's code has changed in mid-run", bot=self.spec.name, files=files)
            self._files_digest = digest
            if self.spec.folder:
                digest = (await asyncio.to_thread(entrant_of_folder, self.spec)).digest
            self._digest = digest
        else:
            what = f"needs a new process, but its code has changed since the run began ({files})"
            self._fail(printable(what), place.log, its_fault=False)

    async def _run_once(self, place: _Place) -> None:
        process = _Process(place)
        place.processes += 1
        place.connected.clear()
        on_event = partial(self._note, process)
        token = await self._registry.admit(self.spec, self._variant, on_event, self._digest)
        try:
            async with self._launched(token, place) as ended:
                await self._wait_for_hello(process, ended)
                if place.connected.is_set():
                    await first_of(process.retired.wait(), asyncio.shield(ended))
                if process.retired.is_set():  # it holds no match, or its referee has restarted
                    return
                if ended.done():
                    process.crash = ended.result()
                elif not place.connected.is_set():
                    process.crash = (
                        f"it did not say hello within {self._start_up:g} s (BARPOINT_START_UP)"
                    )
        finally:
            self._registry.dismiss(token, process.crash)
        if place.processes == 1 and not (place.connected.is_set() or self.started_before):
            self._fail(f"did not start: {process.crash}", place.log)
        elif process.crash:
            self._note(process, ProcessEvent.CRASHED)

    async def _wait_for_hello(self, process: _Process, ended: asyncio.Task[str | None]) -> None:
        place = process.place

        def warn() -> None:
            if not self.spec.sandboxed:  # which may only be waiting for a core
                said = place.log.tail()[-1:]
                log.warning("still waiting for a bot to start", bot=self.spec.name, output=said)

        warning = asyncio.get_running_loop().call_later(_SLOW_START_SECONDS, warn)
        try:
            ends = place.connected.wait(), process.retired.wait(), asyncio.shield(ended)
            await first_of(*ends, seconds=self._start_up)
        finally:
            warning.cancel()

    def _note(self, process: _Process, event: ProcessEvent) -> None:
        if event is ProcessEvent.CONNECTED:
            process.place.connected.set()
        elif event is ProcessEvent.RETIRED:
            process.retired.set()
        elif event is ProcessEvent.PLAYED:
            self._crashes = 0
        elif not process.crash_counted:
            process.crash_counted = True
            self._crashes += 1
            self._report_crash(process)
            if self._crashes == CRASHES_IN_A_ROW:
                bot_log = process.place.log
                cause = f": {process.crash}" if process.crash else kind_of_crash(bot_log.tail())
                self._fail(f"crashed {CRASHES_IN_A_ROW} times in a row{cause}", bot_log)

    def _report_crash(self, process: _Process) -> None:
        """The results would only count it. The first is enough to say where to look."""
        if not self._has_crashed:
            self._has_crashed = True
            bot_log = process.place.log
            cause = next(reversed(bot_log.tail()), process.crash)
            log.warning("a bot crashed", bot=self.spec.name, said=cause, output=str(bot_log.path))

    @contextlib.asynccontextmanager
    async def _launched(self, token: str, place: _Place) -> AsyncIterator[asyncio.Task[str | None]]:
        """A task that ends with the process, and says how that crashed."""
        place.log.mark()
        running = self._launch(token, place)
        try:
            yield running.ended
        except asyncio.CancelledError:  # the run is over, so there is time to ask first
            await running.ask_to_exit()
            raise
        finally:
            running.kill()

    def _launch(self, token: str, place: _Place) -> GrpcProcess | PipedProcess:
        if self._piped:
            assert isinstance(self._registry, LocalRegistry)
            referee = self._registry.referee
            output = DecisionLog(place.log, marks=self.marks_decisions)
            return PipedProcess(self.spec, referee.processes[token], referee, output)
        endpoint = replace(self._registry.endpoint, token=token)
        child = launch(self.spec, endpoint, capacity=place.capacity, output=place.log.file)
        CORES.confine(child.process.pid)
        return GrpcProcess(child)

    def _fail(self, what: str, bot_log: BotLog, *, its_fault: bool = True) -> None:
        if not self.failure:
            what = printable(f"{self.spec.name} {what}")
            to_mend = self.spec.name if its_fault else ""
            self.failure = BotError(what, bot_log.tail(), bot_log.path, to_mend)
            self.failed.set()
