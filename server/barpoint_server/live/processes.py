"""One process of a started bot, as the referee knows it."""

import secrets
from collections.abc import Callable, Sequence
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
        self,
        bot: str,
        variant: str,
        on_event: Callable[[ProcessEvent], None],
        digest: str = "",
        *,
        sandboxed: bool = False,
    ) -> None:
        self.bot = bot
        self.variant = variant  # that it must play; empty for any
        self.digest = digest  # of its code
        self.token = secrets.token_urlsafe(24)
        self.matches: dict[LiveMatch, int] = {}  # the unfinished ones, each with its seat
        self.decisions = 0  # in the finished ones
        self.retired = False
        self.is_private = False  # it is kept for one match, and offered for no other
        self._on_event = on_event  # its supervisor's
        self._reported_retired = False
        self._sandboxed = sandboxed
        self._opponent = ""  # in a sandbox: the only one that it may meet
        self._secrets: set[bytes] = set()  # in a sandbox: of the dice that it has seen

    def connected(self) -> None:
        self._on_event(ProcessEvent.CONNECTED)

    def may_play(self, bots: Sequence[str], secret: bytes | None) -> bool:
        """A sandbox meets one opponent, and sees no dice twice. Fresh dice have no secret yet."""
        return self._opponent in ("", *bots) and secret not in self._secrets

    def match_began(self, live: LiveMatch, seat: int) -> None:
        self.matches[live] = seat
        if self._sandboxed:
            self._opponent = live.match.lineup.bots[1 - seat]
            self._secrets.add(live.match.chance.secret)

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
