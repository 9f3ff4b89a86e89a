"""Telling when bots lose their streams through the referee's fault, so that they do not pay."""

import structlog

from barpoint_server.live.fair_time import FairTime
from barpoint_server.live.lobby import Lobby
from barpoint_server.live.observer import Observer
from barpoint_server.live.seats import Seats
from barpoint_server.live.stream import Stream

log = structlog.get_logger()

_FROZEN_SECONDS = 2  # a shorter stall trips no keep-alive
_NOTICE_MS = 10_000  # a dead stream is noticed within this


class Outages(Observer):
    """The signs of two kinds of outage: the referee was frozen, or nobody could reach it.

    An outage is known only after streams have dropped, so seats are excused from when it began.
    """

    def __init__(self, lobby: Lobby, seats: Seats, time: FairTime) -> None:
        self._lobby = lobby
        self._seats = seats
        self._time = time
        self._frozen_at: int | None = None
        self._reachable_at = 0  # when a remote stream last joined, among those that have gone
        self._last_dropped: dict[str, int] = {}  # the last two bots to leave matches, and when

    def stalled(self, seconds: float) -> None:
        if seconds >= _FROZEN_SECONDS and not self._lobby.closed:  # ending many streams is slow
            log.warning("the referee was frozen, and no bot is charged", seconds=round(seconds, 1))
            self._frozen_at = self._time.stalled_at
            self._seats.excuse(self._seats.left_since(self._frozen_at), self._frozen_at)

    def stream_closed(self, stream: Stream) -> None:
        now = self._time.now()
        if not stream.process:
            self._reachable_at = max(self._reachable_at, stream.joined_at)
        if self._frozen_at is not None and now - self._frozen_at <= _NOTICE_MS:
            self._seats.excuse(self._seats.left_by(stream), self._frozen_at)
        elif not stream.process and self._is_cut_off(stream, now):
            log.warning("every remote bot has gone at once, and their clocks wait for them")
            self._last_dropped.clear()
            since = max(now - _NOTICE_MS, self._reachable_at)
            # Bots that are alone on a server could stage this.
            self._seats.excuse(self._seats.left_since(since), since, doubtful=True)

    def _is_cut_off(self, stream: Stream, now: int) -> bool:
        """Whether this was the last remote stream, and two bots have just left their matches."""
        if any(not live.match.ended for live in stream.matches):
            others = [item for item in self._last_dropped.items() if item[0] != stream.bot]
            self._last_dropped = dict([*others[-1:], (stream.bot, now)])
        recent = sum(now - at <= _NOTICE_MS for at in self._last_dropped.values())
        return recent == 2 and all(other.process for other in self._lobby.streams())
