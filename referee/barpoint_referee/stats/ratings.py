"""Bradley-Terry ratings on the Elo scale, and points a game, each with a 95% interval."""

import math
from collections.abc import Sequence

import numpy as np

from barpoint_referee.stats.bradley_terry import (
    ELO,
    Information,
    Matrix,
    Pairs,
    Vector,
    expected_score,
    fit,
)
from barpoint_referee.stats.intervals import UNBOUNDED, Estimate, Z, mean_per_game, score_interval
from barpoint_referee.stats.samples import Samples, seen_by

_PRIOR_DRAWS = 1.0  # each bot's, against an average bot: they keep a perfect score finite


class Ratings:
    """The ratings of the bots that have played, which average 0.

    Their variance is taken from the samples, so by pair if paired.
    """

    def __init__(self, bots: Sequence[str], samples: Samples) -> None:
        played = {bot for sample in samples for bot in (sample.bot, sample.opponent)}
        rated = [bot for bot in bots if bot in played]
        self._index = {bot: number for number, bot in enumerate(rated)}
        self._samples = samples
        self._first = np.array([self._index[sample.bot] for sample in samples], dtype=int)
        self._second = np.array([self._index[sample.opponent] for sample in samples], dtype=int)
        self._matches = np.array([sample.matches for sample in samples], dtype=float)
        self._scores = np.array([sample.score for sample in samples], dtype=float)
        self._times = np.array(list(samples.values()), dtype=float)
        matches, scores = self._times * self._matches, self._times * self._scores
        pairs = Pairs(len(rated), self._first, self._second, matches, scores)
        self._strengths = fit(pairs, _PRIOR_DRAWS)
        everyone = np.arange(len(rated))
        information = Information(pairs, self._strengths, _PRIOR_DRAWS).matrix(everyone)
        covariance = self._sandwich(np.asarray(np.linalg.inv(information), dtype=float))
        less_mean = np.eye(len(rated)) - 1 / max(len(rated), 1)
        self._elos = ELO * less_mean @ self._strengths
        self._margins = ELO * Z * np.sqrt(np.diag(less_mean @ covariance @ less_mean))

    def of(self, bot: str) -> Estimate | None:
        if bot not in self._index:
            return None
        if lead := self.head_to_head(bot):
            return Estimate(*(elo / 2 for elo in lead))
        value, margin = float(self._elos[self._index[bot]]), float(self._margins[self._index[bot]])
        return Estimate(value, value - margin, value + margin)

    def head_to_head(self, bot: str) -> Estimate | None:
        """A bot's lead, if just two have played. The score gives its lopsided interval."""
        if len(self._index) != 2:
            return None
        low, high = map(_elo_of, self._score_interval(bot))
        own = self._index[bot]
        return Estimate(ELO * float(self._strengths[own] - self._strengths[1 - own]), low, high)

    def _score_interval(self, bot: str) -> tuple[float, float]:
        return score_interval(seen_by(bot, self._samples))

    def _residuals(self) -> tuple[Vector, Vector]:
        """Each sample's score less the expected one, and its weight in the fit."""
        chance = expected_score(self._strengths[self._first] - self._strengths[self._second])
        return self._scores - self._matches * chance, self._matches * chance * (1 - chance)

    def _sandwich(self, inverse: Matrix) -> Matrix:
        """The covariance, from the surprises that were seen rather than those of the model."""
        surprise, weights = self._residuals()
        first, second = self._first, self._second
        # The fit leans towards each sample by its leverage, and so hides part of its surprise.
        leverage = weights * (
            inverse[first, first] + inverse[second, second] - 2 * inverse[first, second]
        )
        seen = self._over_samples(surprise**2 / (1 - leverage))
        # Imagined surprises, so that equal results do not claim certainty. A pair's are bigger.
        imagined = np.eye(len(self._index)) * self._matches.max(initial=1) / 2
        return np.asarray(inverse @ (seen + imagined) @ inverse)

    def _over_samples(self, weights: Vector) -> Matrix:
        between = np.zeros((len(self._index), len(self._index)))
        np.add.at(between, (self._first, self._second), self._times * weights)
        between += between.T
        return np.asarray(np.diag(between.sum(axis=1)) - between)


def points_per_game(bot: str, samples: Samples, most_points: int) -> Estimate | None:
    """Points won less points lost, over the bot's own samples. One alone gives no interval."""
    if samples.total() < 2 or not any(sample.games for sample in samples):
        return None
    return mean_per_game(seen_by(bot, samples)).within(most_points)


def _elo_of(score: float) -> float:
    if 0 < score < 1:
        return ELO * math.log(score / (1 - score))
    return math.copysign(UNBOUNDED, score - 0.5)
