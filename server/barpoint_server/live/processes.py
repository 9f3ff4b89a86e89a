"""A ticket admits one process of a started bot, and tells its supervisor how that is doing."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from enum import Enum
from typing import TYPE_CHECKING

from barpoint.v1 import game_pb2
from barpoint_referee.match.results import MatchResult

if TYPE_CHECKING:
    from barpoint_server.live.live_match import Seat


class ProcessEvent(Enum):
    """What a supervisor hears about a process, numbered as the protocol's ProcessNews."""

    CONNECTED = 1
    PLAYED = 2  # it finished a match without crashing
    CRASHED = 3  # it lost a match as CRASHED
    RETIRED = 4  # it gets no more matches, and must be replaced


class StartedProcess:
    """A token that is good for the life of one process."""

    def __init__(
        self, bot: str, variant: str, listener: Callable[[ProcessEvent], None], digest: str = ""
    ) -> None:
        self.bot = bot
        self.variant = variant  # that it must play; empty for any
        self.digest = digest  # of the process's code
        self.decisions = 0  # in the matches that it has finished
        self.token = secrets.token_urlsafe(24)
        self.seats: dict[Seat, None] = {}
        self.retired = False
        self._listener = listener
        self._reported = False

    def connected(self) -> None:
        self._listener(ProcessEvent.CONNECTED)

    def match_ended(self, seat: Seat, result: MatchResult) -> None:
        """A process that failed, or is still thinking about a finished match, is retired."""
        del self.seats[seat]
        self.decisions += result.seats[seat.number].decisions
        lost = result.winner == 1 - seat.number
        crashed = lost and result.ending == game_pb2.ENDING_CRASHED
        timed_out = lost and result.ending == game_pb2.ENDING_TIMEOUT
        if not self.retired:
            self._listener(ProcessEvent.CRASHED if crashed else ProcessEvent.PLAYED)
        if self.retired or crashed or timed_out or seat.owes_answer:
            self.retire()

    def release(self, seat: Seat) -> None:
        """A match has left this referee without an end."""
        self.seats.pop(seat, None)
        if self.retired:
            self.retire()

    def retire(self) -> None:
        """It gets no new match, and is replaced once those that it has are played out."""
        self.retired = True
        if not self.seats and not self._reported:
            self._reported = True
            self._listener(ProcessEvent.RETIRED)
