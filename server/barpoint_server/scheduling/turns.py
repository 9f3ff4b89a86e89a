"""How long one tie plays on before the others catch up with it."""

from bisect import bisect_right
from collections.abc import Sequence

from barpoint_referee.tournament.plan import MOST_MATCHES, Plan
from barpoint_referee.tournament.schedule import Format

_PAIR = 2
_BEYOND_ALL = 2 * MOST_MATCHES
_SHORTEST_IN_A_GAUNTLET = 4
_SHORTEST_OTHERWISE = 20  # there may be thousands of ties
_GROWTH = 5  # a turn is this part of the matches before it


class Turns:
    """A tie's matches, cut into turns. The ties that are in the earliest turn go first."""

    def __init__(self, starts: Sequence[int]) -> None:
        self._starts = starts

    def around(self, number: int) -> range:
        """The turn that has a tie's match of this number."""
        following = bisect_right(self._starts, number)
        return range(self._starts[following - 1], self._starts[following])


PAIRS = Turns(range(0, _BEYOND_ALL, _PAIR))
WHOLE_TIES = Turns((0, _BEYOND_ALL))


def growing_turns(plan: Plan) -> Turns:
    """For where a change of opponent means starting bots, so that there should be few."""
    shortest = _SHORTEST_IN_A_GAUNTLET if plan.format is Format.GAUNTLET else _SHORTEST_OTHERWISE
    shortest = max(shortest, _PAIR * plan.message.concurrency)
    starts = [0]
    while (last := starts[-1]) < _BEYOND_ALL:
        starts.append(last + max(shortest, last // _GROWTH // _PAIR * _PAIR))
    return Turns(starts)
