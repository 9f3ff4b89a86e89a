"""Slows down a bot that reconnects in a loop.

Each stream that ends adds presence events to its matches, and the next has their logs sent again.
So a bot is charged for each, and earns that back with time.
"""

from itertools import takewhile

import grpc

from barpoint_referee import limits
from barpoint_server.live.stream import Stream
from barpoint_server.services.errors import CallError

_MS_PER_CHARGE = 1000 // limits.RECONNECTIONS_PER_SECOND
_EVENTS_PER_CHARGE = 1000
_FLOOD_CHARGE = 500  # or each new stream would bring a new allowance of rejected answers
_LONGEST_WAIT_MS = 5000  # within the default `away`, so that a bad network alone loses no match


class Comebacks:
    def __init__(self) -> None:
        self._repaid_at: dict[str, int] = {}  # the bot charged longest ago comes first

    def check(self, stream: Stream, now: int) -> None:
        """Raise CallError if this stream's bot has to wait."""
        wait = self._repaid_at.get(_payer(stream), now) - now - _allowance_ms()
        if wait > 0:
            details = f"this bot reconnects too often: wait {wait} ms"
            raise CallError(grpc.StatusCode.UNAVAILABLE, details)

    def charge(self, stream: Stream, now: int) -> None:
        """A stream has ended."""
        charge = sum(1 + seat.live.stored_seq // _EVENTS_PER_CHARGE for seat in stream.seats) or 1
        if stream.closed.result().code == grpc.StatusCode.RESOURCE_EXHAUSTED:
            charge += _FLOOD_CHARGE
        debts = self._repaid_at
        for repaid in list(takewhile(lambda payer: debts[payer] <= now, debts)):
            del debts[repaid]
        repaid_at = max(debts.pop(_payer(stream), now), now) + charge * _MS_PER_CHARGE
        debts[_payer(stream)] = min(repaid_at, now + _allowance_ms() + _LONGEST_WAIT_MS)


def _allowance_ms() -> int:
    return limits.RECONNECTIONS * _MS_PER_CHARGE


def _payer(stream: Stream) -> str:
    """Each process of a started bot pays for itself."""
    return stream.ticket.token if stream.ticket else stream.bot
