"""What others may know of a finished match: its result, and its end without private text."""

import re
from typing import NamedTuple

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.machine import Match

FAULTS = (game_pb2.ENDING_CRASHED, game_pb2.ENDING_ILLEGAL, game_pb2.ENDING_TIMEOUT)
"""The endings that show a fault in the loser's code."""

_CRASHED = " crashed"
_KIND = re.compile(
    r"[A-Z]\w{0,60}(?=:)|[\w.]{0,100}(?:Error|Exception)(?=:|$)"
    r"|(?:its process|the engine) (?:exited with status|was ended by signal) \d+"
    r"(?: \([\w ]{1,40}\))?"
    r"|it passed the limit on [\w ]{1,30} \([\w .]{1,20}\)",
    re.ASCII,
)


class SeatResult(NamedTuple):
    """How one bot did in one match."""

    bot: str
    score: int
    decisions: int = 0
    thinking_ms: int = 0
    refusals: int = 0


class Luck(NamedTuple):
    """What chance gave seat 0 over a whole match, as a judge sees it."""

    points: float
    score: float | None  # in wins of the match; None if the judge gives no chances


class MatchResult(NamedTuple):
    """A finished match. All but its luck follows from the log alone."""

    match_id: str
    seats: tuple[SeatResult, SeatResult]
    result: game_pb2.Result.ValueType
    ending: game_pb2.Ending.ValueType
    games: int = 1
    round: int = 0
    slot: int = 0
    pair: int = 0
    luck: Luck | None = None  # once it is judged, in a run that takes luck out

    @property
    def lacks_luck(self) -> bool:
        """Whether a judge has yet to see it. A match that never began needs none."""
        return self.luck is None and self.games > 0

    @property
    def winner(self) -> int | None:
        """The seat that won, if one did."""
        return wire.winner_of(self.result)


def result_of(match: Match) -> MatchResult | None:
    """The match's result, if it has ended."""
    if (ended := match.ended) is None:
        return None
    lineup = match.lineup
    columns = (lineup.bots, match.score, match.decisions_made, match.thinking_ms, match.refusals)
    first, second = map(SeatResult, *columns)
    return MatchResult(
        match.id,
        (first, second),
        ended.result,
        ended.ending,
        match.game_number,
        lineup.round,
        lineup.slot,
        lineup.pair,
    )


def crashed_seat(ended: event_pb2.MatchEnded) -> int | None:
    """The seat whose private text a match's end may hold."""
    winner = wire.winner_of(ended.result)
    return 1 - winner if ended.ending == game_pb2.ENDING_CRASHED and winner is not None else None


def make_public(ended: event_pb2.MatchEnded) -> None:
    """Cut the private text out of a match's end. Its log still verifies.

    What a bot says of its own failure is for its owner and the host. Others see only its kind.
    """
    if ended.ending != game_pb2.ENDING_CRASHED:
        return
    bot, has_cause, cause = ended.detail.partition(f"{_CRASHED}: ")
    if has_cause:
        kind = kind_of_error(cause)
        ended.detail = f"{bot}{_CRASHED}: {kind}" if kind else bot + _CRASHED


def kind_of_error(cause: str) -> str:
    """The start of a crash's cause, as far as anyone may read it."""
    found = _KIND.match(cause)
    return found[0] if found else ""
