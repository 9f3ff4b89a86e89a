"""Which core each sandbox of this process runs on.

The two sandboxes of a match share one, and take turns on it. One that is starting has a core to
itself, and gives way to a match: it is off the clock, and would slow down a bot that is on it.
"""

import asyncio
import contextlib
import os
import random
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

from barpoint_server.support.cores import claim_core


@dataclass
class _MatchCore:
    number: int
    claim: contextlib.ExitStack
    sandboxes: int = 0


class Cores:
    """The cores that this process may use, and what is on each."""

    def __init__(self) -> None:
        self.only: int | None = None  # the one core to use, where workers have the others
        self._matches: dict[str, _MatchCore] = {}  # by id
        self._starting: dict[int, asyncio.Event] = {}  # each is set once a match wants its core
        self._waiting: list[asyncio.Event] = []

    @contextlib.contextmanager
    def for_match(self, match_id: str, now_on: int) -> Iterator[int]:
        """The core of a match, for one of its sandboxes."""
        core = self._matches.get(match_id) or self._add_match(match_id, now_on)
        core.sandboxes += 1
        try:
            yield core.number
        finally:
            core.sandboxes -= 1
            if not core.sandboxes:
                self._matches.pop(match_id).claim.close()
                self._wake_waiting()

    @contextlib.asynccontextmanager
    async def for_start(self) -> AsyncIterator[tuple[int, asyncio.Event]]:
        """A core with nothing on it, and an event that says when to give it up."""
        while not (free := self._free()):
            self._waiting.append(changed := asyncio.Event())
            await changed.wait()
        with _one_of(free) as number:
            self._starting[number] = wanted = asyncio.Event()
            try:
                yield number, wanted
            finally:
                del self._starting[number]
                self._wake_waiting()

    def confine(self, pid: int) -> None:
        """Keep a new process that has no sandbox off the workers' cores."""
        if self.only is not None:
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(pid, {self.only})

    def _add_match(self, match_id: str, now_on: int) -> _MatchCore:
        load = Counter(core.number for core in self._matches.values())
        every = sorted(self._usable(), key=lambda number: number != now_on)
        least = min(load[number] for number in every)
        claim = contextlib.ExitStack()
        free = sorted(self._free(), key=every.index)
        number = claim.enter_context(_one_of(free or [n for n in every if load[n] == least]))
        if wanted := self._starting.get(number):
            wanted.set()
        self._matches[match_id] = _MatchCore(number, claim)
        return self._matches[match_id]

    def _free(self) -> list[int]:
        in_play = {core.number for core in self._matches.values()}
        return sorted(self._usable() - in_play - self._starting.keys())

    def _usable(self) -> set[int]:
        return os.sched_getaffinity(0) if self.only is None else {self.only}

    def _wake_waiting(self) -> None:
        while self._waiting:
            self._waiting.pop(0).set()


@contextlib.contextmanager
def _one_of(numbers: list[int]) -> Iterator[int]:
    """The first that no other run on this machine has, or else any."""
    with claim_core(numbers) as number:
        yield random.choice(numbers) if number is None else number


CORES = Cores()
