"""Results as independent samples: a match alone, or a pair of matches that share their luck."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from barpoint.v1 import game_pb2
from barpoint_referee.match.results import MatchResult


class Sample(NamedTuple):
    """How a bot did against its opponent."""

    bot: str
    opponent: str
    matches: int
    score: float
    lead: int  # in points
    games: int

    def seen_by(self, bot: str) -> "Sample":
        if bot == self.bot:
            return self
        score = self.matches - self.score
        return Sample(bot, self.bot, self.matches, score, -self.lead, self.games)


Samples = Counter[Sample]
"""How often each occurred. There are few kinds, however many matches there are."""


def was_played(result: MatchResult) -> bool:
    """Whether a match says anything of strength. A crash or a time-out does, and a no-show not."""
    return result.result != game_pb2.RESULT_VOID and result.ending != game_pb2.ENDING_NO_SHOW


def samples_of(results: Iterable[MatchResult]) -> Samples:
    return Counter(map(sample_of, in_samples(results)))


def in_samples(results: Iterable[MatchResult]) -> Iterable[list[MatchResult]]:
    """The matches that were played, each alone or with the other of its pair."""
    together: dict[object, list[MatchResult]] = {}
    for result in filter(was_played, results):
        key = (result.round, result.pair) if result.pair else result.match_id
        together.setdefault(key, []).append(result)
    return together.values()


def seen_by(bot: str, samples: Samples) -> Samples:
    """The samples from a bot's side. They must all be its own."""
    return Counter({sample.seen_by(bot): times for sample, times in samples.items()})


def sample_of(results: Sequence[MatchResult]) -> Sample:
    """A match or a pair, as seen by the bot whose name sorts first."""
    bot, opponent = sorted(seat.bot for seat in results[0].seats)
    lead = games = 0
    for result in results:
        first, second = result.seats
        lead += first.score - second.score if first.bot == bot else second.score - first.score
        games += result.games
    score = sum(score_of(result, bot) for result in results)
    return Sample(bot, opponent, len(results), score, lead, games)


def score_of(result: MatchResult, bot: str) -> float:
    """What a match is worth to one of its bots."""
    if result.result == game_pb2.RESULT_DRAW:
        return 0.5
    winner = result.winner
    return float(winner is not None and result.seats[winner].bot == bot)
