"""Ratings and points a game with the luck taken out, from the sums of each tie."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import reduce

from barpoint_referee.stats import luck
from barpoint_referee.stats.intervals import Estimate
from barpoint_referee.stats.ratings import Ratings
from barpoint_referee.stats.samples import Sample, Samples
from barpoint_referee.stats.sums import PairSums


class AdjustedRatings(Ratings):
    """They have no Elo if the judge gives no chances."""

    def __init__(
        self, bots: Sequence[str], ties: Iterable[tuple[Sequence[str], luck.Adjusted]]
    ) -> None:
        self._scores_of: dict[str, list[PairSums]] = defaultdict(list)
        self._points_of: dict[str, list[PairSums]] = defaultdict(list)
        samples: Samples = Counter()
        lacks_score = False
        for tie, (score, points, lacks) in ties:
            first, second = sorted(tie)
            for by_bot, sums in ((self._scores_of, score), (self._points_of, points)):
                by_bot[first].append(sums.adjusted)
                by_bot[second].append(sums.adjusted.for_the_opponent())
            samples.update(_stand_ins(first, second, score.adjusted))
            lacks_score |= lacks
        super().__init__(bots, Counter() if lacks_score else samples)

    def points_per_game(self, bot: str, most_points: int) -> Estimate | None:
        mean = _total(self._points_of[bot]).mean(luck.LEAST_SURPRISE_IN_POINTS)
        return mean and Estimate(*(max(-most_points, min(end, most_points)) for end in mean))

    def _score_interval(self, bot: str) -> tuple[float, float]:
        lead = _total(self._scores_of[bot]).mean(luck.LEAST_SURPRISE_IN_SCORE)
        if lead is None:
            return 0.0, 1.0
        margin, share = lead.high - lead.value, min(max(0.5 + lead.value, 0), 1)
        return share - margin, share + margin


def _total(ties: Iterable[PairSums]) -> PairSums:
    return reduce(PairSums.joined, ties, PairSums())


def _stand_ins(bot: str, opponent: str, sums: PairSums) -> Samples:
    """Samples of at most three kinds, with the tie's number, mean and scatter.

    No rating can explain a mean beyond all wins or all losses, so it stops there.
    """
    samples: Samples = Counter()
    if sums.pairs:
        matches, (halves, odd) = round(sums.size / sums.pairs), divmod(sums.pairs, 2)
        mean = matches * min(max(0.5 + sums.gain / sums.size, 0), 1)
        spread = math.sqrt(sums.scatter / max(2 * halves, 1))
        for score, times in ((mean - spread, halves), (mean + spread, halves), (mean, odd)):
            samples[Sample(bot, opponent, matches, score, 0, 0)] += times
    return +samples
