"""Bounding how often a caller tries something that costs the server, or that could be guessed."""

import time
from collections import deque

from barpoint_referee.errors import QuotaError

_MOST_CALLERS = 10_000


class Attempts:
    """Each caller's recent attempts. A restart forgets them."""

    def __init__(self, what: str, seconds: int) -> None:
        self._what = what
        self._seconds = seconds
        self._times: dict[str, deque[float]] = {}  # the longest idle caller first

    def check(self, caller: str, most: int) -> None:
        """Raise QuotaError if it has made this many."""
        times, now = self._times.get(caller, deque()), time.monotonic()
        while times and times[0] < now - self._seconds:
            times.popleft()
        if len(times) >= most:
            wait = times[0] + self._seconds - now
            raise QuotaError(f"there were too many {self._what}: try again in {wait + 1:.0f} s")

    def add(self, caller: str) -> None:
        self._times[caller] = times = self._times.pop(caller, deque())
        times.append(time.monotonic())
        if len(self._times) > _MOST_CALLERS:
            del self._times[next(iter(self._times))]
