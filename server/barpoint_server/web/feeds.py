"""Server-sent events. All who watch one thing share each message, and none is ever queued."""

import asyncio
import functools
import json
import time
from collections.abc import AsyncIterator, Callable, Hashable

from barpoint.v1 import event_pb2
from barpoint_referee.text.json_form import to_line
from barpoint_server.store.log_follower import LogFollower
from barpoint_server.store.match_counts import MatchCounts
from barpoint_server.store.reader import MatchReader
from barpoint_server.web import documents

_EVENTS_PER_MESSAGE = 100
_ENTRIES_KEPT = 2000
_SNAPSHOT_SECONDS = 0.5
_THINKING_SECONDS = 0.3  # a quicker decision is over before its clock could be shown
QUIET = ""  # yielded when there is nothing to send


class Feeds:
    """The event streams of matches, of the live boards and of standings."""

    def __init__(self, reader: MatchReader, counts: MatchCounts) -> None:
        self.follower = LogFollower(reader)
        self._reader = reader
        self._counts = counts
        self._started = functools.lru_cache(256)(lambda match_id: reader.brief(match_id).started)
        # Watchers at different places in one log would each pay to write the same entries.
        self._entry = functools.lru_cache(_ENTRIES_KEPT)(self._write_entry)

    async def match(self, match_id: str, after: int) -> AsyncIterator[str]:
        """`entries` as they are stored, a `turn` when a bot is thinking, and at last `end`."""
        turn_due_at: float | None = time.monotonic()
        while True:
            message, seq, ended = await self.follower.shared(self._entries, match_id, after)
            if message:
                turn_due_at = time.monotonic() + _THINKING_SECONDS
            elif turn_due_at and time.monotonic() >= turn_due_at:
                message, turn_due_at = await self.follower.shared(self._turn, match_id), None
            yield message
            if ended:
                yield _message("end", "{}")
                return
            if seq - after < _EVENTS_PER_MESSAGE:
                await self.follower.next_beat()
            after = seq

    def live(self) -> AsyncIterator[str]:
        return self._snapshots("live", self._live)

    def standings(self, read: Callable[[str], str], name: str) -> AsyncIterator[str]:
        return self._snapshots("standings", read, name)

    async def _snapshots(
        self, kind: str, read: Callable[..., str], *arguments: Hashable
    ) -> AsyncIterator[str]:
        """A document, and again whenever it has changed. A slow reader skips some."""
        last = None
        while True:
            text = await self.follower.shared(read, *arguments)
            yield QUIET if text == last else _message(kind, text)
            last = text
            # Everyone wakes at the same moment, and so shares the next read.
            await asyncio.sleep(_SNAPSHOT_SECONDS - time.monotonic() % _SNAPSHOT_SECONDS)

    def _entries(self, match_id: str, after: int) -> tuple[str, int, bool]:
        events, ended = documents.events_for_anyone(
            self._reader, match_id, after, _EVENTS_PER_MESSAGE
        )
        if not events:
            return QUIET, after, ended
        text = f"[{','.join(self._entry(event.SerializeToString()) for event in events)}]"
        return f"id: {events[-1].seq}\n{_message('entries', text)}", events[-1].seq, ended

    def _write_entry(self, serialized: bytes) -> str:
        event = event_pb2.Event.FromString(serialized)
        return to_line(documents.entries([event], self._started(event.match_id))[0])

    def _turn(self, match_id: str) -> str:
        return _message("turn", json.dumps(documents.turn(self._reader, match_id)))

    def _live(self) -> str:
        return to_line(documents.live(self._reader, self._counts))


def _message(kind: str, json_line: str) -> str:
    return f"event: {kind}\ndata: {json_line}\n\n"
