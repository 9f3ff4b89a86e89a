"""Bradley-Terry ratings on the Elo scale, and points a game, each with a 95% interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barpoint_referee.tournament.samples import Sample, lead_of, score_of

_ELO = 400 / math.log(10)
_Z = 1.959964
_PRIOR_DRAWS = 1.0  # each bot's, against an average bot: they keep a perfect score finite

Vector = NDArray[np.float64]


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Ratings:
    """Ratings that average 0. Their variance is taken from the samples, so by pair if paired."""

    def __init__(self, bots: Sequence[str], samples: Sequence[Sample]) -> None:
        self._index = {bot: number for number, bot in enumerate(bots)}
        self._first = np.array([self._index[s[0].seats[0].bot] for s in samples], dtype=int)
        self._second = np.array([self._index[s[0].seats[1].bot] for s in samples], dtype=int)
        self._matches = np.array([len(s) for s in samples], dtype=float)
        self._scores = np.array([sum(score_of(r, s[0].seats[0].bot) for r in s) for s in samples])
        self._strengths = np.zeros(len(bots))
        for _ in range(100):
            gradient, information, spread = self._derivatives()
            step = np.linalg.solve(information, gradient)
            self._strengths += np.clip(step, -1, 1)
            if np.abs(step).max() < 1e-9:
                break
        inverse = np.linalg.inv(information)
        self._covariance = inverse @ spread @ inverse

    def of(self, bot: str) -> Estimate:
        contrast = np.full(len(self._index), -1 / len(self._index))
        contrast[self._index[bot]] += 1
        return self._estimate(contrast)

    def difference(self, bot: str, other: str) -> Estimate:
        contrast = np.zeros(len(self._index))
        contrast[[self._index[bot], self._index[other]]] = 1, -1
        return self._estimate(contrast)

    def _estimate(self, contrast: Vector) -> Estimate:
        value = _ELO * float(contrast @ self._strengths)
        margin = _ELO * _Z * math.sqrt(contrast @ self._covariance @ contrast)
        return Estimate(value, value - margin, value + margin)

    def _derivatives(self) -> tuple[Vector, Vector, Vector]:
        count = len(self._index)
        chance = _logistic(self._strengths[self._first] - self._strengths[self._second])
        surprise = self._scores - self._matches * chance
        against_average = _logistic(self._strengths)
        gradient = _PRIOR_DRAWS * (0.5 - against_average)
        gradient += np.bincount(self._first, surprise, count)
        gradient -= np.bincount(self._second, surprise, count)
        prior = np.diag(_PRIOR_DRAWS * against_average * (1 - against_average))
        information = prior + self._over_samples(self._matches * chance * (1 - chance))
        return gradient, information, np.eye(count) * _PRIOR_DRAWS + self._over_samples(surprise**2)

    def _over_samples(self, weights: Vector) -> Vector:
        between = np.zeros((len(self._index), len(self._index)))
        np.add.at(between, (self._first, self._second), weights)
        between += between.T
        return np.asarray(np.diag(between.sum(axis=1)) - between)


def points_per_game(bot: str, samples: Sequence[Sample]) -> Estimate | None:
    """Points won less points lost, over the bot's own samples. One alone gives no interval."""
    from scipy.special import stdtrit  # slow to import

    if len(samples) < 2:
        return None
    leads = np.array([sum(lead_of(result, bot) for result in sample) for sample in samples])
    games = np.array([sum(result.games for result in sample) for sample in samples])
    mean = float(leads.sum() / games.sum())
    # One imagined surprise of a point each way, so that equal results do not claim certainty.
    squares = float(((leads - mean * games) ** 2).sum() + 2 * games.mean() ** 2)
    error = math.sqrt(squares * len(samples) / (len(samples) - 1)) / float(games.sum())
    margin = float(stdtrit(len(samples) - 1, 0.975)) * error
    return Estimate(mean, mean - margin, mean + margin)


def _logistic(x: Vector) -> Vector:
    return np.asarray(1 / (1 + np.exp(-x)))
