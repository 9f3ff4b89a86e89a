"""One running sandbox, held to its limits.

The kernel bounds each of its processes loosely, and its scratch folders. The limits themselves are
on the sum, which is measured from here many times a second: so the one that was passed is known.
"""

import asyncio
import contextlib
import json
import os
import platform
import re
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Self

from barpoint_client.engines.pipes import Log
from barpoint_client.processes import PIPE, Child, Command
from barpoint_referee.tournament.sandbox_limits import write_size
from barpoint_server.bots.output import TAIL_BYTES, last_lines
from barpoint_server.bots.sandbox.bubblewrap import Layout, SandboxError
from barpoint_server.bots.sandbox.meter import CpuTimes, Meter
from barpoint_server.bots.sandbox.system_calls import seccomp_filter
from barpoint_server.support.tasks import until

WATCH_SECONDS = 0.025
_CHUNK_BYTES = 64 * 1024
_OPEN_FILES = 1024
_THREAD_BYTES = 16 * 2**20  # a stack is counted by the kernel, though little of it is used
_OUT_OF_TURN_SECONDS = 0.02  # in a match: a system call that is under way has to end first
_STOPPING_SECONDS = 0.002  # that many threads may need, only to stop
# Say that the sandbox stands, and run nothing of the bot's before it is told to.
_WAIT_THEN_RUN = ("/bin/sh", "-c", 'echo && read -r _ && exec "$@"', "sh")
# How languages say that the kernel, or their own heap's limit, has refused them memory.
_NO_MEMORY = re.compile(
    rb"MemoryError|bad_alloc|out of memory|memory allocation of|Cannot allocate"
)


class Sandbox:
    """All the processes in one sandbox. They are one process group, which none can leave."""

    _group: int
    meter: Meter

    def __init__(self, layout: Layout, command: Command, name: str, log: Log) -> None:
        """Use `open`."""
        self.passed: asyncio.Future[str] = asyncio.Future()  # the limit, once it is killed for one
        self.processes = 0  # when it was last checked
        self.checked_at = 0.0
        self._limits = layout.limits
        self._log = log
        self._loop = asyncio.get_running_loop()
        self._resources = contextlib.ExitStack()
        self._core: int | None = None
        self._watching: asyncio.TimerHandle | None = None
        self._tail = b""
        self._output = 0
        self._paused = False
        self._stopped: CpuTimes | None = None  # once they are measured in this pause
        self._excused = 0.0  # of the CPU that it may yet use in this pause
        self._out_of_turn = 0.0
        with self._resources, contextlib.ExitStack() as theirs:
            self._info, info = _pipe(self._resources, theirs)
            self._stderr, stderr = _pipe(self._resources, theirs)
            seccomp, program = _pipe(theirs, theirs)
            program.write(seccomp_filter(platform.machine()))
            program.close()
            words = ["/bin/sh", "-c", command] if isinstance(command, str) else command
            self.child = Child(
                [*layout.command(info.fileno(), seccomp.fileno()), *_WAIT_THEN_RUN, *words],
                env=layout.variables(name),
                stdin=PIPE,
                stdout=PIPE,
                stderr=stderr,
                pass_fds=(info.fileno(), seccomp.fileno()),
            )
            self._resources = self._resources.pop_all()
        self._resources.callback(self.child.kill)

    @classmethod
    async def open(cls, layout: Layout, command: Command, name: str, log: Log) -> Self:
        """A sandbox that waits for `begin`. Raises SandboxError.

        It dies with the thread that opens it. Its stdin and stdout are the caller's to close.
        """
        sandbox = cls(layout, command, name, log)
        try:
            await sandbox._wait_until_it_stands(layout)
        except BaseException:
            sandbox.close()
            sandbox.close_pipes()
            raise
        return sandbox

    async def _wait_until_it_stands(self, layout: Layout) -> None:
        assert self.child.process.stdout is not None
        os.set_blocking(self._stderr.fileno(), False)
        if await _read(self.child.process.stdout) != b"\n":
            said = last_lines(self._stderr.read(TAIL_BYTES) or b"")
            raise SandboxError(said[-1] if said else "bwrap failed")
        self._group = json.loads(self._info.read())["child-pid"]
        self.meter = Meter(self._group, layout.writable, self._limits.memory)
        self._resources.callback(self.meter.close)
        self._loop.add_reader(self._stderr, self._read_stderr)
        self._resources.callback(self._loop.remove_reader, self._stderr)

    def begin(self) -> None:
        """Run the command."""
        assert self.child.process.stdin is not None
        for pid in self._members():
            self._set_kernel_limits(pid)
        os.write(self.child.process.stdin.fileno(), b"\n")
        self._watching = self._loop.call_later(WATCH_SECONDS, self._watch)

    def kill(self) -> None:
        """End its processes. What they wrote can be read until it is closed."""
        if self._watching:
            self._watching.cancel()
            self._watching = None
            self._signal(signal.SIGKILL)
            self._read_stderr()

    async def emptied(self) -> None:
        """Wait until the last of its processes is gone."""
        await until(self.meter.is_empty, WATCH_SECONDS / 10)  # they are not our children

    def close(self) -> None:
        """Safe to repeat."""
        self.kill()
        self._resources.close()

    def close_pipes(self) -> None:
        for pipe in (self.child.process.stdin, self.child.process.stdout):
            assert pipe is not None
            pipe.close()

    # When and where it runs

    def move_to(self, core: int) -> None:
        if core != self._core:
            self._core, was_paused = core, self._paused
            self.pause()  # or a thread that is just starting would stay behind
            for pid in self._members():
                with contextlib.suppress(OSError):  # it has ended
                    for thread in Path(f"/proc/{pid}/task").iterdir():
                        os.sched_setaffinity(int(thread.name), [core])
            if not was_paused:
                self.resume()

    def pause(self) -> None:
        self._paused = True
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        if self._paused:
            self._count_out_of_turn()
            self._paused, self._stopped = False, None
            self._signal(signal.SIGCONT)

    # Its limits

    def begin_match(self) -> None:
        self._output, self._out_of_turn = 0, 0.0

    def begin_turn(self) -> None:
        self._tail = b""  # what it said earlier explains no failure now
        self.resume()

    def end_turn(self) -> None:
        """A quick answer can overtake what was printed before it, which belongs to this turn."""
        if self._watching:
            self._read_stderr()

    def log(self, output: bytes) -> None:
        """Take what it wrote for its author."""
        self._output += len(output)
        if self._output > self._limits.output:
            if not self.passed.done():
                self._log(b"\n")  # it may be cut off in the middle of a line
            self._fail("output", write_size(self._limits.output))
        else:
            self._tail = (self._tail + output)[-TAIL_BYTES:]
            self._log(output)

    def check(self) -> None:
        """Kill it if it is past a limit."""
        if not self._watching:
            return
        usage, limits = self.meter.read(), self._limits
        self.processes, self.checked_at = usage.processes, time.monotonic()
        if usage.processes > limits.processes:
            self._fail("processes", str(limits.processes))
        elif usage.memory > limits.memory:
            self._fail("memory", write_size(limits.memory))
        elif usage.disk > limits.disk:
            self._fail("disk", write_size(limits.disk))

    def check_after_failure(self) -> None:
        """It may have failed because it was refused something."""
        self.check()
        if self._watching:
            self._read_stderr()
            if _NO_MEMORY.search(self._tail):
                self._fail("memory", write_size(self._limits.memory))

    def _watch(self) -> None:
        self._watching = self._loop.call_later(WATCH_SECONDS, self._watch)
        if self._paused:
            self._check_still()
        else:
            self.check()

    def _check_still(self) -> None:
        """A timer can wake a stopped process. This is quick, since it may be another's turn."""
        if self._stopped is None:
            self._stopped, self._excused = CpuTimes(self._members()), _STOPPING_SECONDS
        elif self._count_out_of_turn():
            self._stopped = CpuTimes(self._members())
            self.pause()

    def _count_out_of_turn(self) -> bool:
        """Returns whether it has run since it was last measured in this pause."""
        used = self._stopped.used() if self._stopped else 0
        self._out_of_turn += max(0, used - self._excused)
        self._excused = max(0, self._excused - used)
        if self._out_of_turn > _OUT_OF_TURN_SECONDS:
            self._fail("CPU out of turn", f"{1000 * _OUT_OF_TURN_SECONDS:g} ms")
        return used > 0

    def _fail(self, limit: str, value: str) -> None:
        if not self.passed.done():
            self.passed.set_result(f"passed the limit on {limit} ({value})")
            self.kill()

    def _set_kernel_limits(self, pid: int) -> None:
        """Well above our own, for while this process is held up."""
        import resource  # not on Windows

        limits = self._limits
        bounds = {
            resource.RLIMIT_DATA: 2 * limits.memory + limits.processes * _THREAD_BYTES + 2**30,
            resource.RLIMIT_NOFILE: _OPEN_FILES,
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_NICE: 0,
            resource.RLIMIT_RTPRIO: 0,
        }
        # Before Linux 5.14, this counted all the processes of the host's user.
        if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] >= [5, 14]:
            bounds[resource.RLIMIT_NPROC] = 4 * limits.processes + 64
        for kind, bound in bounds.items():
            _, hard = resource.getrlimit(kind)
            bound = bound if hard == resource.RLIM_INFINITY else min(bound, hard)
            resource.prlimit(pid, kind, (bound, bound))

    def _read_stderr(self) -> None:
        output = self._stderr.read(_CHUNK_BYTES)
        if output:
            self.log(output)
        elif output is not None:
            self._loop.remove_reader(self._stderr)

    def _members(self) -> Iterator[int]:
        """Its processes, by the numbers that they have outside."""
        for name in filter(str.isdigit, os.listdir("/proc")):  # noqa: PTH208  # a Path for each is slow
            with contextlib.suppress(ProcessLookupError):
                if os.getpgid(int(name)) == self._group:
                    yield int(name)

    def _signal(self, number: int) -> None:
        if self.child.process.returncode is None:  # or its number may be another's by now
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._group, number)


def _pipe(
    for_reader: contextlib.ExitStack, for_writer: contextlib.ExitStack
) -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    reader = for_reader.enter_context(os.fdopen(reading, "rb", buffering=0))
    return reader, for_writer.enter_context(os.fdopen(writing, "wb", buffering=0))


async def _read(pipe: IO[bytes]) -> bytes:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(pipe, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(pipe)
    return os.read(pipe.fileno(), 1)
