"""The time that bots are charged by. It stands still whenever the referee does."""

import time
from collections import deque
from collections.abc import Callable

import structlog

from barpoint_server.live.observer import Observer

TICK_SECONDS = 0.01
_LONGEST_STEP_SECONDS = 2 * TICK_SECONDS


log = structlog.get_logger()

_WINDOW_SECONDS = 10
_MOST_SHARE = 0.25
_LONGEST_COUNTED_SECONDS = 2  # one freeze is reported as that, and is no sign of load


class FairTime:
    """A monotonic clock that runs only a little way past its last tick.

    The event loop ticks it. If the loop is busy or the process is frozen, the ticks stop and so
    does this time, and no bot pays for an answer that was waiting to be read.
    """

    def __init__(self, seconds: Callable[[], float] = time.monotonic) -> None:
        self.stalled_at = 0  # the time at which it stood during the last stall
        self._seconds = seconds
        self._began_at = self._ticked_at = seconds()
        self._elapsed = 0.0
        self._stalled = 0.0  # since the last tick
        self._pauses = 0
        self._longest_step = _LONGEST_STEP_SECONDS

    def now(self) -> int:
        """Milliseconds from an arbitrary start."""
        step = min(self._seconds() - self._ticked_at, self._longest_step)
        return int(1000 * (self._elapsed + step))

    @property
    def lost(self) -> float:
        """The seconds for which it has stood still so far."""
        seconds = self._seconds()
        step = min(seconds - self._ticked_at, self._longest_step)
        return seconds - self._began_at - self._elapsed - step

    def tick(self) -> float:
        """Show that the referee is attending. Returns how long it had stalled, in seconds."""
        self._advance()
        stalled, self._stalled = self._stalled, 0.0
        return stalled

    def pause(self) -> None:
        """Stand still until each pause has had its `resume`."""
        self._set_pauses(self._pauses + 1)

    def resume(self) -> None:
        self._set_pauses(self._pauses - 1)

    def _set_pauses(self, pauses: int) -> None:
        self._advance()
        self._pauses = pauses
        self._longest_step = 0.0 if pauses else _LONGEST_STEP_SECONDS

    def _advance(self) -> None:
        seconds = self._seconds()
        step, self._ticked_at = seconds - self._ticked_at, seconds
        self._elapsed += min(step, self._longest_step)
        if not self._stalled and step > _LONGEST_STEP_SECONDS:
            self.stalled_at = int(1000 * self._elapsed)
        self._stalled += max(0.0, step - _LONGEST_STEP_SECONDS)


class Overload(Observer):
    """The sum of the latest stalls: many short ones look harmless, but give bots extra time."""

    def __init__(self, seconds: Callable[[], float] = time.monotonic) -> None:
        self.report = ""  # empty while the clocks keep up
        self._seconds = seconds
        self._stalls: deque[tuple[float, float]] = deque()  # when each ended, and its length

    def stalled(self, seconds: float) -> None:
        self._stalls.append((self._seconds(), min(seconds, _LONGEST_COUNTED_SECONDS)))

    def check(self) -> None:
        """Call about once a second."""
        while self._stalls and self._stalls[0][0] < self._seconds() - _WINDOW_SECONDS:
            self._stalls.popleft()
        share = min(1.0, sum(length for _, length in self._stalls) / _WINDOW_SECONDS)
        # Half the share ends it, so that a load near the line is not reported over and over.
        if share > (_MOST_SHARE / 2 if self.report else _MOST_SHARE):
            if not self.report:
                log.warning(
                    "the referee is overloaded, so bots get more time than their clocks allow",
                    stood_still=f"{share:.0%}",
                )
            self.report = (
                f"the clocks stood still for {share:.0%} of the last {_WINDOW_SECONDS} s, "
                "since the referee is overloaded"
            )
        elif self.report:
            log.warning("the clocks keep up again")
            self.report = ""
