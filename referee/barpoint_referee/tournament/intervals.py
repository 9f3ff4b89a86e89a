"""95% intervals of a score and of a mean, from samples that are independent of each other."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def score_interval(scores: Sequence[float], matches: Sequence[float]) -> tuple[float, float]:
    """Wilson's interval with continuity correction, for the share of the matches that was won.

    Draws and pairs change the variance, so it counts as many coin tosses as would vary this much.
    """
    total = sum(matches)
    if not total:
        return 0.0, 1.0
    # An imagined sample won and another lost, so that equal results do not claim certainty.
    size = total / len(matches)
    samples = [*zip(scores, matches, strict=True), (size, size), (0.0, size)]
    padded = (sum(scores) + size) / (total + 2 * size)
    squares = sum((score - padded * count) ** 2 for score, count in samples)
    tosses = padded * (1 - padded) * total * (total + 2 * size) / squares
    share = sum(scores) / total
    return _wilson_low(share, tosses), 1 - _wilson_low(1 - share, tosses)


def _wilson_low(share: float, tosses: float) -> float:
    wins = share * tosses - 0.5
    if wins <= 0:
        return 0.0
    margin = Z * math.sqrt(wins * (1 - wins / tosses) + Z**2 / 4)
    return (wins + Z**2 / 2 - margin) / (tosses + Z**2)


def mean_per_game(leads: Sequence[int], games: Sequence[int]) -> Estimate:
    """Student's interval for a ratio of sums. It takes two samples or more."""
    count, total = len(games), sum(games)
    mean = sum(leads) / total
    squares = [(lead - mean * played) ** 2 for lead, played in zip(leads, games, strict=True)]
    # A cube's rare big games are missing from most short runs, so two surprises are imagined:
    # each as big as the biggest so far, and at least a point a game.
    imagined = 2 * max(*squares, (total / count) ** 2)
    error = math.sqrt((sum(squares) + imagined) * count / (count - 1)) / total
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
