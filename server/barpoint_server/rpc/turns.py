"""Sharing the event loop among callers whose messages are costly.

Such work is done in short turns. Each caller has one place in the queue, however many calls it
makes, and all the turns together leave most of the time to the matches.
"""

import asyncio
import contextlib
import time
import weakref
from collections.abc import AsyncIterator, Hashable

BYTES_PER_TURN = 64 * 1024
_SHARE_OF_THE_LOOP = 0.25
_UNBROKEN_SECONDS = 0.0025  # of turns, after a quiet time
_SECONDS_PER_BYTE = 0.0125 / 2**20  # to copy a long text a few times, and check it


class Turns:
    """The queue for turns."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._next_at = 0.0
        self._callers = weakref.WeakValueDictionary[Hashable, "Caller"]()

    def caller(self, name: Hashable) -> "Caller":
        """It is forgotten with its last call."""
        return self._callers.setdefault(name, Caller(self))

    @contextlib.asynccontextmanager
    async def take(self, extra_seconds: float = 0) -> AsyncIterator[None]:
        async with self._lock:
            if (wait := self._next_at - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            earliest = time.monotonic() - _UNBROKEN_SECONDS / _SHARE_OF_THE_LOOP
            began_at = time.thread_time()  # by the wall clock, a freeze would count as work
            try:
                yield
            finally:
                work = time.thread_time() - began_at + extra_seconds
                self._next_at = max(self._next_at, earliest) + work / _SHARE_OF_THE_LOOP


class Caller:
    """What the calls of one caller have in common."""

    def __init__(self, turns: Turns) -> None:
        self.held_bytes = 0
        self._turns = turns
        self._lock = asyncio.Lock()

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """For a short block that awaits nothing."""
        async with self._lock, self._turns.take():
            yield

    async def wait(self, size: int) -> None:
        """Spend turns on what a message of this size costs outside them."""
        async with self._lock:  # throughout, or a caller's messages would all be ready together
            for left in range(size, 0, -BYTES_PER_TURN):
                async with self._turns.take(min(left, BYTES_PER_TURN) * _SECONDS_PER_BYTE):
                    pass
