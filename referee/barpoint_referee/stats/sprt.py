"""A generalised sequential probability ratio test on pairs of matches, with a normal model."""

import math
import re
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.match.results import Luck, MatchResult
from barpoint_referee.stats.luck import LEAST_SURPRISE_IN_POINTS, LEAST_SURPRISE_IN_SCORE, Adjusted
from barpoint_referee.stats.samples import Sample, sample_of, was_played
from barpoint_referee.stats.sums import PairSums

ERROR_RATE = 0.05  # of each kind
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
WINS, POINTS = "wins", "points"
_LARGEST = {WINS: 1000, POINTS: 100}
_LEAST_SURPRISE = {WINS: LEAST_SURPRISE_IN_SCORE, POINTS: LEAST_SURPRISE_IN_POINTS}
_FEWEST_PAIRS = 8


class Hypotheses(NamedTuple):
    """How much stronger the first bot is: in logistic Elo, or in points a game."""

    low: float
    high: float
    metric: str = WINS


def read_metric(text: str) -> str:
    if (metric := text.strip().lower() or WINS) not in _LARGEST:
        raise unknown("metric", metric, _LARGEST)
    return metric


def read_hypotheses(text: str, metric: str = "") -> Hypotheses:
    metric = read_metric(metric)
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


class Sprt:
    """One test. It takes pairs in the order of the schedule, so quick matches cannot bias it."""

    def __init__(
        self,
        hypotheses: Hypotheses,
        bot: str,
        sums: PairSums | None = None,
        adjusted: Adjusted | None = None,
    ) -> None:
        """Given the tie's `adjusted` sums over the same pairs, it takes the luck out."""
        self.adjusted = adjusted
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
        if self.adjusted and result.lacks_luck:
            return
        self._waiting[result.slot] = result
        while {slot := self.sums.next_slot, slot + 1} <= self._waiting.keys() and not self.verdict:
            pair = [self._waiting.pop(slot), self._waiting.pop(slot + 1)]
            self.sums = self.sums._replace(next_slot=slot + 2)
            if all(map(was_played, pair)):
                self._observe(sample_of(pair).seen_by(self._bot), self._luck_in(pair))
            self.adjusted = self.adjusted and self.adjusted.after(pair)

    def _luck_in(self, pair: list[MatchResult]) -> Luck:
        return self.adjusted.weighted_luck(self._bot, pair) if self.adjusted else Luck(0, 0)

    def _observe(self, pair: Sample, luck: Luck) -> None:
        if self.hypotheses.metric == WINS:
            gain = pair.score - pair.matches / 2 - (luck.score or 0)
            self.sums = self.sums.plus(gain, pair.matches)
        elif pair.games:  # both matches may have been forfeited before they began
            self.sums = self.sums.plus(pair.lead - luck.points, pair.games)

    def _squares_about(self, lead: float) -> float:
        """The pairs' squared distances from what this lead predicts."""
        metric, sums = self.hypotheses.metric, self.sums
        mean = 1 / (1 + 10 ** (-lead / 400)) - 0.5 if metric == WINS else lead
        offset = (sums.gain - mean * sums.size) ** 2 / sums.pairs
        return sums.scatter + offset + sums.imagined_scatter(_LEAST_SURPRISE[metric])
