"""The time that bots are charged by. It stands still whenever the referee does."""

import time
from collections.abc import Callable

TICK_SECONDS = 0.01
_LONGEST_STEP_SECONDS = 2 * TICK_SECONDS


class FairTime:
    """A monotonic clock that runs only a little way past its last tick.

    The event loop ticks it. If the loop is busy or the process is frozen, the ticks stop and so
    does this time, and no bot pays for an answer that was waiting to be read.
    """

    def __init__(self, seconds: Callable[[], float] = time.monotonic) -> None:
        self._seconds = seconds
        self._ticked_at = seconds()
        self._elapsed = 0.0
        self._longest_step = _LONGEST_STEP_SECONDS

    def now(self) -> int:
        """Milliseconds from an arbitrary start."""
        step = min(self._seconds() - self._ticked_at, self._longest_step)
        return int(1000 * (self._elapsed + step))

    def tick(self) -> float:
        """Show that the referee is attending. Returns how long it had stalled, in seconds."""
        seconds = self._seconds()
        step, self._ticked_at = seconds - self._ticked_at, seconds
        self._elapsed += min(step, self._longest_step)
        return max(0.0, step - _LONGEST_STEP_SECONDS)

    def pause(self) -> None:
        self.tick()
        self._longest_step = 0.0

    def resume(self) -> None:
        self.tick()
        self._longest_step = _LONGEST_STEP_SECONDS
