"""One process of a started bot, as the referee knows it."""

import secrets
from collections.abc import Callable
from enum import Enum

from barpoint.v1 import game_pb2
from barpoint_server.live.live_match import LiveMatch


class ProcessEvent(Enum):
    """What a supervisor is told about a process, numbered as the protocol's ProcessNews."""

    CONNECTED = 1
    PLAYED = 2  # it finished a match without crashing
    CRASHED = 3  # it lost a match as CRASHED
    RETIRED = 4  # it gets no more matches, and must be replaced


class StartedProcess:
    """A process that a supervisor has started, with a token that is good for its life."""

    def __init__(
        self, bot: str, variant: str, on_event: Callable[[ProcessEvent], None], digest: str = ""
    ) -> None:
        self.bot = bot
        self.variant = variant  # that it must play; empty for any
        self.digest = digest  # of its code
        self.token = secrets.token_urlsafe(24)
        self.matches: dict[LiveMatch, int] = {}  # the unfinished ones, each with its seat
        self.decisions = 0  # in the finished ones
        self.retired = False
        self._on_event = on_event  # its supervisor's
        self._reported_retired = False

    def connected(self) -> None:
        self._on_event(ProcessEvent.CONNECTED)

    def match_ended(self, live: LiveMatch) -> None:
        """A process that failed, or is still thinking about a finished match, is retired."""
        seat, result = self.matches.pop(live), live.result
        assert result is not None
        self.decisions += result.seats[seat].decisions
        lost = result.winner == 1 - seat
        crashed = lost and result.ending == game_pb2.ENDING_CRASHED
        timed_out = lost and result.ending == game_pb2.ENDING_TIMEOUT
        if not self.retired:
            self._on_event(ProcessEvent.CRASHED if crashed else ProcessEvent.PLAYED)
        if self.retired or crashed or timed_out or live.owes_answer[seat]:
            self.retire()

    def match_dropped(self, live: LiveMatch) -> None:
        """A match has left this referee without an end."""
        self.matches.pop(live, None)
        if self.retired:
            self.retire()

    def retire(self) -> None:
        """It gets no new match, and is replaced once those that it has are played out."""
        self.retired = True
        if not self.matches and not self._reported_retired:
            self._reported_retired = True
            self._on_event(ProcessEvent.RETIRED)
