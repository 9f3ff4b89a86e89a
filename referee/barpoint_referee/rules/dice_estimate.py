"""A quick judgement of a race with hitting. Every term is in pips.

Searching a side with the methods of bytes, and not with loops, saves a fifth of greedy's decision.
"""

import math
from operator import mul

from barpoint_referee.rules.position import BAR, OFF, RESERVE, Position, Side

_HALF_A_ROLL = 4
# The pips that a checker at each place still needs, with what it will waste in bearing off.
_PIPS = (0, 3.2, 3.6, 4.2, 5, 5.9, 6.8, *(point + 1.0 for point in range(7, 25)), 26, 26)
# With the exact die, a checker on a low point waits for one number.
_EXACT_PIPS = (0, 16, 13, 11, 9.6, 8.8, 8.6, *(point + 3.5 for point in range(7, 25)), 28.5, 28.5)
# What holding each point is worth while an opposing checker has yet to pass it.
_HOLDING = (
    *(0, 2, 3, 4.5, 6.5, 8, 8),  # off, then home
    *(6, 4.5, 3.5, 2.5, 2, 1.5),
    *(2, 1, 1, 1, 1.5, 3),
    *(3, 4, 3.5, 2.5, 1.5, 1),  # the opponent's home
)
_BESIDE_ANOTHER = 2
# How many of the 36 rolls reach each distance, if nothing is in the way.
_SHOTS = (0, 11, 12, 14, 15, 15, 17, 6, 6, 5, 3, 2, 3)
_COST_OF_ENTERING = 5


def estimate_chances(position: Position, *, exact_bear_off: bool) -> float:
    """The chances of `you` from -1 to 1, with the opponent to roll."""
    you, opponent = position
    pips = _EXACT_PIPS if exact_bear_off else _PIPS
    yours, theirs = sum(map(mul, you, pips)), sum(map(mul, opponent, pips))
    lead = theirs - yours - _HALF_A_ROLL
    spread = 2.0 * math.sqrt(yours + theirs)
    your_last, their_last = _last_checker(you), _last_checker(opponent)
    if your_last + their_last > 25:
        lead += _blockade(you, 25 - their_last) - _blockade(opponent, 25 - your_last)
        lead += opponent[BAR] * _cost_of_the_bar(you) - you[BAR] * _cost_of_the_bar(opponent)
        lead -= _exposure(you, opponent, 25 - their_last)
        spread += 25  # one hit can undo a lead
    return math.tanh(lead / spread)


def in_contact(position: Position) -> bool:
    """Whether any checker has yet to pass an opposing one."""
    return _last_checker(position.you) + _last_checker(position.opponent) > 25


def _last_checker(side: Side) -> int:
    """The place of the checker that has farthest to go."""
    return min(len(side[: RESERVE + 1].rstrip(b"\0")) - 1, BAR)


def _blockade(side: Side, last_opponent: int) -> float:
    worth = 0.0
    for point in range(last_opponent + 1, BAR):
        count = side[point]
        if count >= 2:
            worth += _HOLDING[point] - 0.5 * max(0, count - 3)
            if point - 1 != OFF and side[point - 1] >= 2:
                worth += _BESIDE_ANOTHER
    return worth


def _cost_of_the_bar(home_side: Side) -> float:
    closed = 6 - home_side.count(0, 1, 7) - home_side.count(1, 1, 7)
    return _COST_OF_ENTERING + 0.5 * closed * closed


def _exposure(you: Side, opponent: Side, last_opponent: int) -> float:
    """The pips that your lone checkers stand to lose to the opponent's next roll."""
    entering = opponent[BAR] or opponent[RESERVE]
    cost = _cost_of_the_bar(opponent) + _HALF_A_ROLL
    risk = 0.0
    for point in range(last_opponent + 1, BAR):
        if you[point] != 1:
            continue
        misses = 1 - _SHOTS[point] / 36 if entering and point < len(_SHOTS) else 1.0
        for distance in range(1, min(point, len(_SHOTS))):
            if opponent[25 - point + distance]:
                misses *= 1 - _SHOTS[distance] / 36
        risk += (1 - misses) * (25 - point + cost)
    return 0.7 * risk
