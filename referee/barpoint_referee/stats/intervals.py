"""95% intervals of a score and of a mean, from samples that are independent of each other."""

import math
from statistics import NormalDist
from typing import NamedTuple

from barpoint_referee.stats.samples import Samples

Z = NormalDist().inv_cdf(0.975)
UNBOUNDED = 4000.0  # the end of an interval of Elo that the results leave open


class Estimate(NamedTuple):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def within(self, most: float) -> "Estimate":
        """The same, less the part of its interval that lies further than this from 0."""
        return Estimate(self.value, max(self.low, -most), min(self.high, most))

    def widened(self, factor: float) -> "Estimate":
        value, low, high = self
        return Estimate(value, value + factor * (low - value), value + factor * (high - value))


def score_interval(samples: Samples) -> tuple[float, float]:
    """Wilson's interval with continuity correction, for the share of the matches that was won.

    Draws and pairs change the variance, so it counts as many coin tosses as would vary this much.
    """
    total = sum(times * sample.matches for sample, times in samples.items())
    if not total:
        return 0.0, 1.0
    won = sum(times * sample.score for sample, times in samples.items())
    # An imagined sample won and another lost, so that equal results do not claim certainty.
    size = total / samples.total()
    padded = (won + size) / (total + 2 * size)
    squares = (size - padded * size) ** 2 + (padded * size) ** 2
    squares += sum(times * (s.score - padded * s.matches) ** 2 for s, times in samples.items())
    tosses = padded * (1 - padded) * total * (total + 2 * size) / squares
    share = won / total
    return _wilson_low(share, tosses), 1 - _wilson_low(1 - share, tosses)


def _wilson_low(share: float, tosses: float) -> float:
    wins = share * tosses - 0.5
    if wins <= 0:
        return 0.0
    margin = Z * math.sqrt(wins * (1 - wins / tosses) + Z**2 / 4)
    return (wins + Z**2 / 2 - margin) / (tosses + Z**2)


def mean_per_game(samples: Samples) -> Estimate:
    """Student's interval for a ratio of sums. It takes two samples or more."""
    count = samples.total()
    total = sum(times * sample.games for sample, times in samples.items())
    mean = sum(times * sample.lead for sample, times in samples.items()) / total
    squares = {sample: (sample.lead - mean * sample.games) ** 2 for sample in samples}
    seen = sum(times * squares[sample] for sample, times in samples.items())
    # A cube's rare big games are missing from most short runs, so two surprises are imagined:
    # each as big as the biggest so far, and at least a point a game.
    imagined = 2 * max(*squares.values(), (total / count) ** 2)
    error = math.sqrt((seen + imagined) * count / (count - 1)) / total
    margin = student_t(count - 1) * error
    return Estimate(mean, mean - margin, mean + margin)


def student_t(freedom: int) -> float:
    """The 97.5% quantile, within 0.2%. Importing SciPy for it would slow every `match` down."""
    if freedom == 1:
        return math.tan(0.475 * math.pi)
    if freedom == 2:
        return 0.95 * math.sqrt(2 / (1 - 0.95**2))
    terms = (  # the Cornish-Fisher expansion
        Z,
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
