"""How long one tie plays on before the others catch up with it."""

from bisect import bisect_right
from collections.abc import Sequence

from barpoint_referee.tournament.plan import MOST_MATCHES, Plan
from barpoint_referee.tournament.schedule import Format

_A_PAIR = 2
_SHORTEST_IN_A_GAUNTLET = 4
_SHORTEST_OTHERWISE = 20  # there may be thousands of ties
_GROWTH = 5  # a turn is this part of the matches before it


class Turns:
    """A tie's matches, cut into turns. No tie begins a turn while another has an earlier one due.

    Where a change of opponent means starting bots, turns grow longer, so that there are few.
    """

    def __init__(self, plan: Plan, *, restarts_bots: bool) -> None:
        self._starts: Sequence[int] = range(0, 2 * MOST_MATCHES, _A_PAIR)
        if restarts_bots:
            shortest = _SHORTEST_OTHERWISE
            if plan.format is Format.GAUNTLET:
                shortest = _SHORTEST_IN_A_GAUNTLET
            self._starts = _growing(max(shortest, _A_PAIR * plan.message.concurrency))

    def around(self, number: int) -> range:
        """The turn that has a tie's match of this number."""
        following = bisect_right(self._starts, number)
        return range(self._starts[following - 1], self._starts[following])


def _growing(shortest: int) -> list[int]:
    starts = [0]
    while (last := starts[-1]) < 2 * MOST_MATCHES:
        starts.append(last + max(shortest, last // _GROWTH // _A_PAIR * _A_PAIR))
    return starts
