"""Results with the luck taken out.

A match's luck has a mean of 0, whatever its judge thinks. So a result less any multiple of it has
the mean of the result, provided that the multiple does not depend on that match. The multiple, its
*weight*, is the one that would have left the least scatter in the tie's earlier samples.

`verify` compares stored sums with a recount, bit for bit. So they use only + - * and /, in order.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from barpoint_referee.match.results import Luck, MatchResult
from barpoint_referee.stats.samples import in_samples, sample_of
from barpoint_referee.stats.sums import PairSums

LEAST_SURPRISE_IN_SCORE, LEAST_SURPRISE_IN_POINTS = 0.5, 1.0  # for a match, and for a game
_FAITH = 2  # the weight starts at 1, as if this many samples had borne the judge out


class Adjustment(NamedTuple):
    """One figure of one tie: the sums that fit its weight, and those of the adjusted samples."""

    plain: PairSums = PairSums()
    adjusted: PairSums = PairSums()
    luck: float = 0.0
    luck_squared: float = 0.0
    gain_by_luck: float = 0.0

    def weight(self, least_surprise: float) -> float:
        plain = self.plain
        if not plain.pairs:
            return 1.0
        faith = _FAITH * (plain.gain_squared + least_surprise**2) / (plain.pairs + 1)
        together = self.gain_by_luck - plain.gain * self.luck / plain.pairs
        spread = self.luck_squared - self.luck * self.luck / (plain.pairs + 1)
        return (together + faith) / (spread + faith)

    def plus(self, gain: float, size: int, luck: float, least_surprise: float) -> "Adjustment":
        if not size:  # its matches were forfeited before they began
            return self
        return Adjustment(
            self.plain.plus(gain, size),
            self.adjusted.plus_about_mean(gain - self.weight(least_surprise) * luck, size),
            self.luck + luck,
            self.luck_squared + luck * luck,
            self.gain_by_luck + gain * luck,
        )


class Adjusted(NamedTuple):
    """A tie's samples so far, as the bot whose name sorts first sees them."""

    score: Adjustment = Adjustment()
    points: Adjustment = Adjustment()
    lacks_score: bool = False  # the judge gives no chances, so only the points are adjusted

    def plus(self, results: Sequence[MatchResult]) -> "Adjusted":
        """With one more sample. Its matches must have been judged."""
        sample = sample_of(results)
        (in_points, in_score), lead = (
            _luck_of(sample.bot, results),
            sample.score - sample.matches / 2,
        )
        return Adjusted(
            self.score.plus(lead, sample.matches, in_score, LEAST_SURPRISE_IN_SCORE),
            self.points.plus(sample.lead, sample.games, in_points, LEAST_SURPRISE_IN_POINTS),
            self.lacks_score
            or any(result.luck and result.luck.score is None for result in results),
        )

    def weighted_luck(self, bot: str, results: Sequence[MatchResult]) -> Luck:
        """What is to be taken out of a bot's next sample."""
        in_points, in_score = _luck_of(bot, results)
        return Luck(
            in_points * self.points.weight(LEAST_SURPRISE_IN_POINTS),
            in_score * self.score.weight(LEAST_SURPRISE_IN_SCORE),
        )

    def after(self, results: Iterable[MatchResult]) -> "Adjusted":
        """With later results, in the order of the schedule. Any that await their judge wait."""
        adjusted = self
        for sample in in_samples(sorted(results, key=lambda result: result.slot)):
            if not any(result.lacks_luck for result in sample):
                adjusted = adjusted.plus(sample)
        return adjusted


def variance_left(ties: Iterable[Adjustment]) -> float | None:
    """As a share of that of the plain results."""
    sampled = [tie for tie in ties if tie.plain.pairs > 1]
    plain = sum(tie.plain.scatter for tie in sampled)
    return sum(tie.adjusted.scatter for tie in sampled) / plain if plain > 1e-9 else None


def _luck_of(bot: str, results: Iterable[MatchResult]) -> tuple[float, float]:
    """In points, and in score."""
    points = score = 0.0
    for result in results:
        if luck := result.luck:
            sign = 1 if result.seats[0].bot == bot else -1
            points, score = points + sign * luck.points, score + sign * (luck.score or 0)
    return points, score
