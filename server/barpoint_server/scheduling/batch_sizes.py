"""How many matches go in a batch."""

import math

from barpoint_referee.tournament.schedule import Tie
from barpoint_server.scheduling.batch import Report

_FIRST_MATCHES = 4  # for each match at once, until the bots' pace is known
_MOST_MATCHES = 500
_LOCAL_SECONDS = 1  # such a worker keeps its bots running, so a batch costs next to nothing
_CLUSTER_SECONDS = 10
_PLAY_FOR_START_UP = 10  # there, a batch lasts at least this many times as long as its start


class BatchSizes:
    """Batches last a set time, and shrink near the end so that all workers finish together."""

    def __init__(self, concurrency: int, *, is_local: bool) -> None:
        self._concurrency = concurrency
        self._is_local = is_local
        self._ranges: dict[Tie, tuple[float, float]] = {}  # the least and the most

    def note(self, tie: Tie, report: Report) -> None:
        if not (report.seconds and report.logs):
            return
        start_up = 0 if self._is_local else report.start_up_seconds
        usual = _LOCAL_SECONDS if self._is_local else _CLUSTER_SECONDS
        pace = len(report.logs) / report.seconds
        self._ranges[tie] = pace * start_up, pace * max(usual, _PLAY_FOR_START_UP * start_up)

    def of(self, tie: Tie, share: float) -> int:
        """`share` is one worker's part of all the matches that are due."""
        least, most = self._ranges.get(tie, (0, _FIRST_MATCHES * self._concurrency))
        return max(math.ceil(min(max(share, least), most, _MOST_MATCHES)), self._concurrency)
