"""Finishing a piece of work before SIGTERM takes effect."""

import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def sigterm_put_off(wind_up: Callable[[], bool]) -> Iterator[None]:
    """SIGTERM calls `wind_up`. If that is true, the signal waits for the end of the block.

    It then goes to the handler that was there before, which may be a bot's own.
    """
    owed = False

    def put_off(*_: object) -> None:
        nonlocal owed
        signal.signal(signal.SIGTERM, usual)
        owed = wind_up()
        if not owed:
            signal.raise_signal(signal.SIGTERM)

    usual = signal.getsignal(signal.SIGTERM)
    signal.signal(signal.SIGTERM, put_off)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is put_off:
            signal.signal(signal.SIGTERM, usual)
        if owed:
            signal.raise_signal(signal.SIGTERM)
