"""A generalised sequential probability ratio test on pairs of matches, with a normal model."""

import math
import re
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.match.results import MatchResult
from barpoint_referee.stats.samples import Sample, sample_of, was_played

ERROR_RATE = 0.05  # of each kind
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
WINS, POINTS = "wins", "points"
_LARGEST = {WINS: 1000, POINTS: 100}
# The least that an imagined pair lies from the mean: in score, and in points a game.
_LEAST_SURPRISE = {WINS: 0.5, POINTS: 1.0}
_FEWEST_PAIRS = 8


class Hypotheses(NamedTuple):
    """How much stronger the first bot is: in logistic Elo, or in points a game."""

    low: float
    high: float
    metric: str = WINS


def read_hypotheses(text: str, metric: str = "") -> Hypotheses:
    metric = metric.strip().lower() or WINS
    if metric not in _LARGEST:
        raise unknown("metric", metric, _LARGEST)
    number = r"\s*([-+]?(?:\d+\.?\d*|\.\d+))\s*"
    found = re.fullmatch(f"{number},{number}", text, re.ASCII)
    if not found:
        raise InputError(f"cannot read the SPRT {quoted(text)}: write two numbers, as in 0,10")
    low, high = float(found[1]), float(found[2])
    if not -_LARGEST[metric] <= low < high <= _LARGEST[metric]:
        raise InputError(
            f"the SPRT {quoted(text)} needs E0 below E1, and both within {_LARGEST[metric]} of 0"
        )
    return Hypotheses(low, high, metric)


class PairSums(NamedTuple):
    """Sums over the pairs so far. A pair's size is its matches or its games, by the metric."""

    next_slot: int = 1
    pairs: int = 0
    gain: float = 0.0  # how far the bot is ahead of an even result
    size: float = 0.0
    gain_squared: float = 0.0
    gain_by_size: float = 0.0
    size_squared: float = 0.0
    biggest_gain: float = 0.0

    def plus(self, gain: float, size: int) -> "PairSums":
        return self._replace(
            pairs=self.pairs + 1,
            gain=self.gain + gain,
            size=self.size + size,
            gain_squared=self.gain_squared + gain * gain,
            gain_by_size=self.gain_by_size + gain * size,
            size_squared=self.size_squared + size * size,
            biggest_gain=max(self.biggest_gain, abs(gain)),
        )


class Sprt:
    """One test. It takes pairs in the order of the schedule, so quick matches cannot bias it."""

    def __init__(self, hypotheses: Hypotheses, bot: str, sums: PairSums | None = None) -> None:
        self.hypotheses = hypotheses
        self.sums = sums or PairSums()
        self._bot = bot
        self._waiting: dict[int, MatchResult] = {}

    @property
    def pairs(self) -> int:
        return self.sums.pairs

    @property
    def llr(self) -> float:
        if not self.pairs:
            return 0.0
        low, high, _ = self.hypotheses
        return self.pairs / 2 * math.log(self._squares_about(low) / self._squares_about(high))

    @property
    def verdict(self) -> str:
        """Empty, or "H0" or "H1", which are final."""
        if self.pairs < _FEWEST_PAIRS or abs(llr := self.llr) < BOUND:
            return ""
        return "H1" if llr > 0 else "H0"

    def add(self, result: MatchResult) -> None:
        self._waiting[result.slot] = result
        while {slot := self.sums.next_slot, slot + 1} <= self._waiting.keys() and not self.verdict:
            pair = [self._waiting.pop(slot), self._waiting.pop(slot + 1)]
            self.sums = self.sums._replace(next_slot=slot + 2)
            if all(map(was_played, pair)):
                self._observe(sample_of(pair).seen_by(self._bot))

    def _observe(self, pair: Sample) -> None:
        if self.hypotheses.metric == WINS:
            self.sums = self.sums.plus(pair.score - pair.matches / 2, pair.matches)
        elif pair.games:  # both matches may have been forfeited before they began
            self.sums = self.sums.plus(pair.lead, pair.games)

    def _squares_about(self, lead: float) -> float:
        """The pairs' squared distances from what this lead predicts."""
        metric, sums = self.hypotheses.metric, self.sums
        mean = 1 / (1 + 10 ** (-lead / 400)) - 0.5 if metric == WINS else lead
        ratio = sums.gain / sums.size
        scatter = sums.gain_squared - ratio * (2 * sums.gain_by_size - ratio * sums.size_squared)
        offset = (sums.gain - mean * sums.size) ** 2 / sums.pairs
        # Two imagined pairs keep a run of equal results from looking like certainty.
        imagined = max(sums.biggest_gain, _LEAST_SURPRISE[metric] * sums.size / sums.pairs)
        return scatter + offset + 2 * imagined**2
