"""Results as independent samples: a match alone, or a pair of matches that share their luck."""

from collections.abc import Iterable

from barpoint.v1 import game_pb2
from barpoint_referee.results import MatchResult

Sample = list[MatchResult]


def was_played(result: MatchResult) -> bool:
    """Whether a match says anything of strength. A crash or a time-out does, and a no-show not."""
    return result.result != game_pb2.RESULT_VOID and result.ending != game_pb2.ENDING_NO_SHOW


def samples_of(results: Iterable[MatchResult]) -> list[Sample]:
    samples: dict[object, Sample] = {}
    for result in filter(was_played, results):
        key = (result.round, result.pair) if result.pair else result.match_id
        samples.setdefault(key, []).append(result)
    return list(samples.values())


def score_of(result: MatchResult, bot: str) -> float:
    """What a match is worth to one of its bots."""
    if result.result == game_pb2.RESULT_DRAW:
        return 0.5
    winner = result.winner
    return float(winner is not None and result.seats[winner].bot == bot)


def lead_of(result: MatchResult, bot: str) -> int:
    """A bot's points in a match, less its opponent's."""
    first, second = result.seats
    return first.score - second.score if first.bot == bot else second.score - first.score


def games_in(sample: Sample) -> int:
    return sum(result.games for result in sample)
