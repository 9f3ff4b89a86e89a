"""What is kept of a finished match for counting: everything that standings need."""

from typing import NamedTuple

from barpoint.v1 import game_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.machine import Match


class SeatResult(NamedTuple):
    """How one bot did in one match."""

    bot: str
    score: int
    decisions: int = 0
    thinking_ms: int = 0
    refusals: int = 0


class MatchResult(NamedTuple):
    """A finished match. It follows from the log alone."""

    match_id: str
    seats: tuple[SeatResult, SeatResult]
    result: game_pb2.Result.ValueType
    ending: game_pb2.Ending.ValueType
    games: int = 1
    round: int = 0
    slot: int = 0
    pair: int = 0

    @property
    def winner(self) -> int | None:
        """The seat that won, if one did."""
        return wire.winner_of(self.result)


def result_of(match: Match) -> MatchResult | None:
    """The match's result, if it has ended."""
    if match.ended is None:
        return None
    lineup = match.lineup
    columns = (lineup.bots, match.score, match.decisions_made, match.thinking_ms, match.refusals)
    first, second = map(SeatResult, *columns)
    return MatchResult(
        match.id,
        (first, second),
        match.ended.result,
        match.ended.ending,
        match.game_number,
        lineup.round,
        lineup.slot,
        lineup.pair,
    )
