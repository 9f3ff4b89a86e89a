"""Finishing a piece of work before SIGTERM takes effect."""

import contextlib
import os
import signal
from collections.abc import Callable, Iterator

_LONGEST_SECONDS = 1  # which leaves time to clean up before a supervisor kills


@contextlib.contextmanager
def sigterm_put_off(wind_up: Callable[[], bool]) -> Iterator[None]:
    """SIGTERM calls `wind_up`. If that is true, the signal waits a little for the block to end.

    It then goes to the handler that was there before, which may be a bot's own.
    """
    usual, pid = signal.getsignal(signal.SIGTERM), os.getpid()
    owed = False

    def put_off(*_: object) -> None:
        nonlocal owed
        signal.signal(signal.SIGTERM, usual)
        if os.getpid() == pid and wind_up():  # a forked child has this handler, but not the block
            owed = True
            signal.signal(signal.SIGALRM, deliver)
            signal.alarm(_LONGEST_SECONDS)
        else:
            signal.raise_signal(signal.SIGTERM)

    def deliver(*_: object) -> None:
        nonlocal owed
        if owed:
            owed = False
            signal.alarm(0)
            signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGTERM, put_off)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is put_off:
            signal.signal(signal.SIGTERM, usual)
        deliver()
