"""A sequential probability ratio test on pairs of matches, in its normal approximation."""

import math
import re
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.results import MatchResult
from barpoint_referee.tournament.samples import lead_of, score_of, was_played

ERROR_RATE = 0.05  # of each kind
BOUND = math.log((1 - ERROR_RATE) / ERROR_RATE)
WINS, POINTS = "wins", "points"
_LARGEST = {WINS: 1000, POINTS: 100}
# Two imagined pairs with this variance keep a run of equal results from looking like certainty.
_PRIOR_PAIRS = 2
_PRIOR_VARIANCE = {WINS: 0.125, POINTS: 1.0}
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


class Sprt:
    """Pairs are taken in the order of the schedule, so that quick matches cannot bias it."""

    def __init__(self, hypotheses: Hypotheses, bot: str) -> None:
        self.hypotheses = hypotheses
        self.pairs = 0
        self.llr = 0.0
        self.verdict = ""  # "H0" or "H1", and then final
        self._bot = bot
        self._waiting: dict[int, MatchResult] = {}
        self._next_slot = 1
        self._sum = self._sum_of_squares = 0.0

    def add(self, result: MatchResult) -> None:
        self._waiting[result.slot] = result
        while not self.verdict and {self._next_slot, self._next_slot + 1} <= self._waiting.keys():
            pair = [self._waiting.pop(self._next_slot + half) for half in (0, 1)]
            self._next_slot += 2
            if all(map(was_played, pair)):
                self._observe(self._value(pair))

    def _value(self, pair: list[MatchResult]) -> float:
        if self.hypotheses.metric == WINS:
            return sum(score_of(result, self._bot) for result in pair) / 2
        return sum(lead_of(r, self._bot) for r in pair) / sum(r.games for r in pair)

    def _observe(self, value: float) -> None:
        self.pairs += 1
        self._sum += value
        self._sum_of_squares += value * value
        low, high, metric = self.hypotheses
        if metric == WINS:
            low, high = (1 / (1 + 10 ** (-elo / 400)) for elo in (low, high))
        mean = self._sum / self.pairs
        spread = self._sum_of_squares - self._sum * mean + _PRIOR_PAIRS * _PRIOR_VARIANCE[metric]
        variance = spread / (self.pairs - 1 + _PRIOR_PAIRS)
        self.llr = self.pairs * (high - low) * (mean - (low + high) / 2) / variance
        if self.pairs >= _FEWEST_PAIRS and abs(self.llr) >= BOUND:
            self.verdict = "H1" if self.llr > 0 else "H0"
