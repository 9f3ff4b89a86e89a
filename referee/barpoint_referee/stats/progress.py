"""How a version's rating came to be, with its opponents taken at the ratings that they have now."""

from collections.abc import Sequence

import numpy as np

from barpoint_referee.stats.bradley_terry import ELO, Vector, expected_score, score_variance
from barpoint_referee.stats.intervals import Estimate, Z
from barpoint_referee.stats.ladder_ratings import PRIOR_DRAWS

_NEWTON_STEPS = 12


def rating_after(
    counts: Sequence[int], opponents: Vector, scores: Vector, now: Estimate
) -> list[Estimate]:
    """Its rating after each of these numbers of matches, of which the last is all of them.

    The ladder's fit also allows for the anchor's uncertainty and the pairs' effects. What those
    add at the end is added throughout, so that the last estimate is the ladder's own.
    """
    own = [_performance(opponents[:count] / ELO, scores[:count]) for count in counts]
    last, last_variance = own[-1]
    variance_now = ((now.high - now.value) / (ELO * Z)) ** 2
    estimates = []
    for strength, variance in own:
        elo = now.value + ELO * (strength - last)
        reach = ELO * Z * max(variance - last_variance + variance_now, variance_now) ** 0.5
        estimates.append(Estimate(elo, elo - reach, elo + reach))
    return estimates


def _performance(opponents: Vector, scores: Vector) -> tuple[float, float]:
    """The likeliest strength, and its variance. A prior keeps it finite after a clean sweep."""
    strength = float(opponents.mean())
    weights = np.append(np.ones(len(scores)), PRIOR_DRAWS)
    opponents, scores = np.append(opponents, strength), np.append(scores, 0.5)
    for _ in range(_NEWTON_STEPS):
        leads = strength - opponents
        information = float(weights @ score_variance(leads))
        strength += np.clip(weights @ (scores - expected_score(leads)) / information, -1, 1)
    return float(strength), 1 / information
