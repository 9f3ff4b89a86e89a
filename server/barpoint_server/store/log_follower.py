"""Following logs as they grow, whichever process writes them.

Every watcher looks again on one shared beat, and those that ask the same question share one
query. A watcher holds only its place, so one that stops reading costs no memory.
"""

import asyncio
import itertools
import threading
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from barpoint.v1 import event_pb2
from barpoint_server.store.reader import MatchReader

BEAT_SECONDS = 0.1
_EVENTS_PER_READ = 500

T = TypeVar("T")


class LogFollower:
    """A MatchReader for code on an event loop."""

    def __init__(
        self, reader: MatchReader, stored_seq: Callable[[str], int | None] = lambda _: None
    ) -> None:
        """`stored_seq` says how long a match's log is, if that is known without a query."""
        self.reader = reader
        self._stored_seq = stored_seq
        # Few threads, so that watchers cannot crowd the referee out of the interpreter.
        self._threads = ThreadPoolExecutor(2, "barpoint-read")
        self._reads: dict[Hashable, asyncio.Future[Any]] = {}
        self._beat: asyncio.Future[None] | None = None

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    async def read(self, query: Callable[..., T], *arguments: Any) -> T:
        """Run a blocking query in a thread."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, query, *arguments)

    async def match(
        self, match_id: str, after: int, so_far: bool = False
    ) -> AsyncIterator[list[event_pb2.Event]]:
        """A match's events after a seq, to its end or only `so_far`. Raises NoSuchMatchError."""
        while True:
            events: list[event_pb2.Event] = []
            stored = self._stored_seq(match_id)
            if stored is None or stored > after:
                query = self.reader.public_events
                events, ended = await self.shared(query, match_id, after, _EVENTS_PER_READ)
                if events:
                    after = events[-1].seq
                    yield events
                if ended:
                    return
            if len(events) < _EVENTS_PER_READ:
                if so_far:
                    return
                await self.next_beat()

    async def feed(self, after: int) -> AsyncIterator[tuple[list[event_pb2.Event], int]]:
        """The starts and ends of all matches, each batch with the position that follows it."""
        while True:
            events, after = await self.shared(self.reader.feed, after, _EVENTS_PER_READ)
            if events:
                yield events, after
            if len(events) < _EVENTS_PER_READ:
                await self.next_beat()

    async def shared(self, query: Callable[..., T], *arguments: Hashable) -> T:
        """Read, or join the same read if it is under way."""
        key = (query, arguments)
        if key not in self._reads:
            self._reads[key] = asyncio.ensure_future(self.read(query, *arguments))
            self._reads[key].add_done_callback(lambda _: self._forget(key))
        result: T = await asyncio.shield(self._reads[key])
        return result

    def _forget(self, key: Hashable) -> None:
        read = self._reads.pop(key)
        if not read.cancelled():
            read.exception()  # marks it as seen, in case every watcher has left

    async def next_beat(self) -> None:
        if self._beat is None or self._beat.done():
            loop = asyncio.get_running_loop()
            self._beat = loop.create_future()
            loop.call_later(BEAT_SECONDS, self._beat.set_result, None)
        await asyncio.shield(self._beat)


def follow_log(
    reader: MatchReader, match_id: str, stopped: threading.Event
) -> Iterator[event_pb2.Event]:
    """For code with no event loop: a match's events, until it ends or `stopped` is set."""
    after, ended = 0, False
    while not (ended or stopped.is_set()):
        events, ended = reader.public_events(match_id, after)
        after += len(events)
        yield from itertools.takewhile(lambda _: not stopped.is_set(), events)
        stopped.wait(0 if events else BEAT_SECONDS)
