"""A generalised sequential probability ratio test on pairs of matches, with a normal model."""

import math
import re
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.results import MatchResult
from barpoint_referee.tournament.samples import Sample, games_in, lead_of, score_of, was_played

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
        # Sums over the pairs. A pair's size is its matches or its games, by the metric.
        self._gain = self._size = 0.0
        self._gain_squared = self._gain_by_size = self._size_squared = 0.0
        self._biggest_gain = 0.0

    def add(self, result: MatchResult) -> None:
        self._waiting[result.slot] = result
        while not self.verdict and {self._next_slot, self._next_slot + 1} <= self._waiting.keys():
            pair = [self._waiting.pop(self._next_slot + half) for half in (0, 1)]
            self._next_slot += 2
            if all(map(was_played, pair)):
                self._observe(*self._gain_and_size(pair))

    def _gain_and_size(self, pair: Sample) -> tuple[float, int]:
        """How far the bot is ahead of an even result, and over how many matches or games."""
        if self.hypotheses.metric == WINS:
            return sum(score_of(result, self._bot) - 0.5 for result in pair), len(pair)
        return sum(lead_of(result, self._bot) for result in pair), games_in(pair)

    def _squares_about(self, lead: float) -> float:
        """The pairs' squared distances from what this lead predicts."""
        metric = self.hypotheses.metric
        mean = 1 / (1 + 10 ** (-lead / 400)) - 0.5 if metric == WINS else lead
        ratio = self._gain / self._size
        scatter = self._gain_squared - ratio * (2 * self._gain_by_size - ratio * self._size_squared)
        offset = (self._gain - mean * self._size) ** 2 / self.pairs
        # Two imagined pairs keep a run of equal results from looking like certainty.
        imagined = max(self._biggest_gain, _LEAST_SURPRISE[metric] * self._size / self.pairs)
        return scatter + offset + 2 * imagined**2

    def _observe(self, gain: float, size: int) -> None:
        self.pairs += 1
        self._gain += gain
        self._size += size
        self._gain_squared += gain * gain
        self._gain_by_size += gain * size
        self._size_squared += size * size
        self._biggest_gain = max(self._biggest_gain, abs(gain))
        low, high, _ = self.hypotheses
        self.llr = self.pairs / 2 * math.log(self._squares_about(low) / self._squares_about(high))
        if self.pairs >= _FEWEST_PAIRS and abs(self.llr) >= BOUND:
            self.verdict = "H1" if self.llr > 0 else "H0"
