"""Running sums over samples, from which a mean and its scatter follow."""

import math
from typing import NamedTuple

from barpoint_referee.stats.intervals import Estimate, student_t


class PairSums(NamedTuple):
    """Sums over the samples so far. A sample's size is its matches or its games, by the metric."""

    next_slot: int = 1  # for an SPRT, whose samples are all pairs
    pairs: int = 0
    gain: float = 0.0  # how far the bot is ahead of an even result
    size: float = 0.0
    gain_squared: float = 0.0
    gain_by_size: float = 0.0
    size_squared: float = 0.0
    biggest_gain: float = 0.0

    def plus(self, gain: float, size: int) -> "PairSums":
        products = gain * gain, gain * size, size * size
        return self.joined(PairSums(1, 1, gain, size, *products, abs(gain)))

    def plus_about_mean(self, gain: float, size: int) -> "PairSums":
        """The same, but `biggest_gain` is measured from the mean so far, and not from 0."""
        surprise = abs(gain - size * self.gain / self.size) if self.size else 0
        return self.plus(gain, size)._replace(biggest_gain=max(self.biggest_gain, surprise))

    def joined(self, other: "PairSums") -> "PairSums":
        added = (ours + theirs for ours, theirs in zip(self[2:-1], other[2:-1], strict=True))
        biggest = max(self.biggest_gain, other.biggest_gain)
        return PairSums._make((self.next_slot, self.pairs + other.pairs, *added, biggest))

    def for_the_opponent(self) -> "PairSums":
        return self._replace(gain=-self.gain, gain_by_size=-self.gain_by_size)

    @property
    def scatter(self) -> float:
        """The samples' squared distances from what their mean predicts."""
        mean = self.gain / self.size
        return max(
            0.0, self.gain_squared - mean * (2 * self.gain_by_size - mean * self.size_squared)
        )

    def imagined_scatter(self, least_surprise: float) -> float:
        """That of two more samples, which keep a run of equal results from looking certain."""
        return 2 * max(self.biggest_gain, least_surprise * self.size / self.pairs) ** 2

    def mean(self, least_surprise: float | None = None) -> Estimate | None:
        """With Student's interval, from two samples on. With no surprise, none are imagined."""
        if self.pairs < 2:
            return None
        scatter = self.scatter + (self.imagined_scatter(least_surprise) if least_surprise else 0)
        error = math.sqrt(scatter * self.pairs / (self.pairs - 1)) / self.size
        mean, margin = self.gain / self.size, student_t(self.pairs - 1) * error
        return Estimate(mean, mean - margin, mean + margin)
