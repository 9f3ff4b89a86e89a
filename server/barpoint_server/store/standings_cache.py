"""Standings for many readers. They are worked out again only when something has changed."""

import contextlib
import json
import threading
import time
from typing import NamedTuple

from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.tournaments import Tournaments

_REST_FOR_WORK = 10  # a busy tournament's standings take at most a tenth of the referee's time
_QUICK_SECONDS = 0.02  # less work than this needs no rest
_SLOW_SECONDS = 0.3


class _Cached(NamedTuple):
    """One tournament's standings, and how long they may be used."""

    version: tuple[int, ...]
    good_until: float
    text: str
    is_slow: bool  # to work out


class StandingsCache:
    """The latest standings of each tournament that has been asked for."""

    def __init__(self, database: Database) -> None:
        self.tournaments = Tournaments(database)
        self._cached: dict[str, _Cached] = {}
        self._lock = threading.Lock()

    def without_waiting(self, name: str) -> str:
        """For a page, which asks again: slow ones are given as they were, and renewed meanwhile."""
        cached = self._cached.get(name)
        if cached and cached.is_slow:
            if not self._lock.locked():
                threading.Thread(target=self._renew, args=[name], daemon=True).start()
            return cached.text
        return self.standings(name)

    def _renew(self, name: str) -> None:
        with contextlib.suppress(StoreError):  # the next reader tries again
            self.standings(name)

    def standings(self, name: str) -> str:
        """The JSON document. It blocks, and any thread may call it."""
        from barpoint_referee.text.standings_json import standings

        with self._lock:
            version, cached = self.tournaments.version(name), self._cached.get(name)
            if cached:
                no_new_ruling = cached.version[0] == version[0]
                if cached.version == version or (
                    no_new_ruling and time.monotonic() < cached.good_until
                ):
                    return cached.text
            began_at = time.thread_time()
            document = standings(self.tournaments.ledger(name))
            # Without spaces or escapes, more of them fit the 4 MiB that gRPC's clients take.
            text = json.dumps(document, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
            work = time.thread_time() - began_at
            rest = _REST_FOR_WORK * work if cached and work > _QUICK_SECONDS else 0
            self._cached[name] = _Cached(
                version, time.monotonic() + rest, text, work > _SLOW_SECONDS
            )
            return text
