"""How a bot's process takes SIGTERM."""

import math
import os
import signal
import sys
import time
from collections.abc import Callable

_LONGEST_WAIT_SECONDS = 1  # which leaves time to clean up before a supervisor kills
_exiting_since = -math.inf


def exit_on_sigterm() -> None:
    """Exit in good order when asked to, so that the bot's own clean-up runs."""
    signal.signal(signal.SIGTERM, _exit)
    if hasattr(os, "register_at_fork"):
        # Python loses a signal that reaches a handler just after a fork, and a Pool then hangs.
        os.register_at_fork(before=_block, after_in_parent=_unblock, after_in_child=_reset_in_child)


class DeferredSigterm:
    """A block in which SIGTERM calls `finish_early`, and if that is true waits a little.

    It then goes to the handler that was there before, which may be a bot's own.
    """

    def __init__(self, finish_early: Callable[[], bool]) -> None:
        self.usual = signal.getsignal(signal.SIGTERM)
        self._finish_early = finish_early
        self._pending = False

    def __enter__(self) -> None:
        signal.signal(signal.SIGTERM, self)

    def __exit__(self, *_: object) -> None:
        if isinstance(signal.getsignal(signal.SIGTERM), DeferredSigterm):  # not a newer handler
            signal.signal(signal.SIGTERM, self.usual)
        self._deliver()

    def __call__(self, *_: object) -> None:
        signal.signal(signal.SIGTERM, self.usual)
        if self._finish_early():
            self._pending = True
            signal.signal(signal.SIGALRM, self._deliver)
            signal.alarm(_LONGEST_WAIT_SECONDS)
        else:
            signal.raise_signal(signal.SIGTERM)

    def _deliver(self, *_: object) -> None:
        if self._pending:
            self._pending = False
            signal.alarm(0)
            signal.raise_signal(signal.SIGTERM)


def exit_from_handler(status: int) -> None:
    """Unless an exit has just begun: `timeout` signals twice, and gRPC hangs if it is cut short."""
    global _exiting_since
    if time.monotonic() > _exiting_since + _LONGEST_WAIT_SECONDS:
        _exiting_since = time.monotonic()
        sys.exit(status)


def _exit(number: int, _: object) -> None:
    exit_from_handler(128 + number)


def _block() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])


def _unblock() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


def _reset_in_child() -> None:
    """A process that the bot forks takes SIGTERM as it would without Barpoint."""
    handler = signal.getsignal(signal.SIGTERM)
    if isinstance(handler, DeferredSigterm):
        handler = handler.usual
    signal.signal(signal.SIGTERM, signal.SIG_DFL if handler is _exit else handler)
    _unblock()
