"""Whether the figures without luck keep their word, in seeded simulations."""

import random
from itertools import product
from statistics import fmean

from tests.support import simulated_luck
from tests.support.simulated_luck import good, wrong

RUNS = 1000
BOUNDS = 0, 50


def measure():
    for judge in (good, wrong):
        chance, who = random.Random(1), f"the {judge.__name__} judge"
        for matches, (score, paired) in product((20, 100, 500), ((0.5, True), (0.75, False))):
            runs = [
                simulated_luck.holds_the_truth(score, judge, chance, matches, paired=paired)
                for _ in range(RUNS)
            ]
            shares = "{:.1%} and {:.1%}".format(*map(fmean, zip(*runs, strict=True)))
            yield f"Elo and points hold, {matches} matches at a score of {score}, {who}", shares
        elos = {"a": 120, "b": 20, "c": -40, "d": -100}
        held = (simulated_luck.ratings_hold(elos, judge, chance, 50) for _ in range(RUNS // 2))
        yield f"Ratings hold, 4 bots and 50 matches a tie, {who}", f"{fmean(map(fmean, held)):.1%}"
        for metric, (elo, right) in product(
            ("wins", "points"), zip(BOUNDS, ("H0", "H1"), strict=True)
        ):
            tests = [simulated_luck.tested(elo, BOUNDS, metric, judge, chance) for _ in range(RUNS)]
            errors, pairs = fmean(t.verdict != right for t in tests), fmean(t.pairs for t in tests)
            yield (
                f"Wrong verdicts on {metric} at {elo} Elo, {who}",
                f"{errors:.1%}, after {pairs:.0f} pairs",
            )
