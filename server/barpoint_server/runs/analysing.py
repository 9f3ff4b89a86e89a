"""Analysing many matches on workers. Each is stored once it is judged, so a stop loses little."""

import asyncio
import hashlib
from collections.abc import Iterable, Sequence

from barpoint.v1 import event_pb2
from barpoint_client.specs import BotSpec
from barpoint_referee.version import __version__
from barpoint_server.analysis.summary import Summary
from barpoint_server.bots.builds import entrant_of
from barpoint_server.scheduling.batch import Workers
from barpoint_server.scheduling.judging import Judging
from barpoint_server.store.analysis import Analyses
from barpoint_server.support.tasks import background

Events = Sequence[event_pb2.Event]

_EVENTS_A_CLUSTERS_BATCH = 3000  # there, each batch starts a process. A local one has one match
_COUNT_SECONDS = 0.5


class Analysis:
    """One pass over some logs, into a summary."""

    def __init__(
        self,
        logs: Iterable[Events],
        judge: BotSpec,
        store: Analyses,
        summary: Summary,
        *,
        stored_with_logs: bool,
    ) -> None:
        self.already_stored = 0
        self.unfinished = 0
        self._logs = iter(logs)
        self._seen: set[str] = set()
        self._judge, self._entrant = judge, entrant_of(judge, sandboxed=False)
        self._key = f"{judge.text} {self._entrant.digest[:12] or __version__}"
        self._store = store
        self._summary = summary
        self._stored_with_logs = stored_with_logs

    async def run(self, workers: Workers) -> None:
        """Raises InputError."""
        judging = Judging(self._judge, self._entrant, workers)
        busy: set[asyncio.Task[None]] = set()
        async with background() as group:
            while logs := await self._unjudged(1 if workers.is_local else _EVENTS_A_CLUSTERS_BATCH):
                busy.add(group.create_task(self._judge_and_store(judging, logs)))
                while len(busy) >= max(workers.count, 1):  # which changes, in a cluster
                    _, busy = await asyncio.wait(
                        busy, timeout=_COUNT_SECONDS, return_when=asyncio.FIRST_COMPLETED
                    )

    async def _unjudged(self, events: int) -> list[Events]:
        """The next logs to judge, with this many events or more. The others are counted."""
        logs: list[Events] = []
        while events > 0 and (log := await asyncio.to_thread(next, self._logs, None)):
            if log[0].match_id in self._seen:  # a file may have it twice
                continue
            self._seen.add(log[0].match_id)
            if not log[-1].HasField("match_ended"):
                self.unfinished += 1
            elif stored := await asyncio.to_thread(self._store.load, self._name(log), self._key):
                self.already_stored += 1
                self._summary.add(log, stored)
            else:
                logs.append(log)
                events -= len(log)
        return logs

    async def _judge_and_store(self, judging: Judging, logs: list[Events]) -> None:
        found = await judging.findings(list(map(_encoded, logs)), with_errors=True)
        by_match = dict(zip(map(self._name, logs), found, strict=True))
        await asyncio.to_thread(self._store.save, self._key, by_match)
        for log, findings in zip(logs, found, strict=True):
            self._summary.add(log, findings)

    def _name(self, log: Events) -> str:
        """In the store. A file's match may have any id, so that goes by its content."""
        if self._stored_with_logs:
            return log[0].match_id
        return hashlib.sha256(b"".join(_encoded(log))).hexdigest()


def _encoded(log: Events) -> list[bytes]:
    return [event.SerializeToString(deterministic=True) for event in log]
