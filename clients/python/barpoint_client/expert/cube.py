"""What a game with a doubling cube is worth, given its chances without one.

If the chances moved smoothly, each seat would double just where the other must drop, and the worth
would run in straight lines between those points. They jump, so the truth lies between that *live*
cube and a *dead* one that is never turned. This is Janowski's model, with a match's payoffs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from barpoint_client.expert.network import Chances
from barpoint_referee.rules.game import Cube, Stakes
from barpoint_referee.rules.variants.backgammon import may_double

Worths = NDArray[np.float64]
"""A row for each position or result. Its columns are these:"""

UTILITY, POINTS, SCORE = range(3)  # what the seat plays for; the game's points; its win, or half

_LIFE = 0.68  # the share of a live cube's worth that a real one has
_TINY = 1e-9


class _Point(NamedTuple):
    """The worth at one chance of winning the game, for each position."""

    chance: NDArray[np.float64]  # a column
    worth: Worths


class CubeModel:
    """Some positions as one seat sees them. It takes their shares of gammons to be fixed."""

    def __init__(self, chances: Chances, seat: int, payoffs: Callable[[int], Worths]) -> None:
        """`payoffs` gives the worth of each result, at a value of the cube."""
        self._chances, self._seat, self._payoffs = chances, seat, payoffs
        self._draw = chances.shape[1] // 2
        wins, losses = chances[:, self._draw + 1 :] + _TINY, chances[:, : self._draw] + _TINY
        won, lost = wins.sum(axis=1, keepdims=True), losses.sum(axis=1, keepdims=True)
        self._chance, self._wins, self._losses = won / (won + lost), wins / won, losses / lost
        self._cash_points: dict[tuple[int, int], _Point] = {}

    def before_cube_action(self, stakes: Stakes, on_roll: int) -> Worths:
        """With that seat still free to double, if it may."""
        held = self._holding(stakes)
        if not may_double(stakes, on_roll):
            return held
        taken, dropped = self._holding(doubled(stakes, on_roll)), self._dropped(stakes, on_roll)
        return best_cube_action(held, taken, dropped, 1 if on_roll == self._seat else -1)

    def _holding(self, stakes: Stakes) -> Worths:
        """With the cube left alone for this turn."""
        assert stakes.cube is not None
        seats = 1 - self._seat, self._seat
        lost, won = (self._certain(stakes, winner) for winner in seats)
        low, high = (self._end_of_line(stakes, winner) for winner in seats)
        chance = self._chance
        live = np.where(chance < low.chance, _along(lost, low, chance), _along(low, high, chance))
        live = np.where(chance > high.chance, _along(high, won, chance), live)
        return _LIFE * live + (1 - _LIFE) * (self._chances @ self._payoffs(stakes.cube.value))

    def _end_of_line(self, stakes: Stakes, winner: int) -> _Point:
        """Where that seat ends the game: by a double that is dropped, or else by winning."""
        assert stakes.cube is not None
        if not may_double(stakes, winner):
            return self._certain(stakes, winner)
        if (key := (stakes.cube.value, winner)) not in self._cash_points:
            taken, dropped = doubled(stakes, winner), self._dropped(stakes, winner)
            start, end = self._end_of_line(taken, 1 - winner), self._certain(taken, winner)
            share = _ratio((dropped - start.worth)[:, :1], (end.worth - start.worth)[:, :1])
            chance = start.chance + share.clip(0, 1) * (end.chance - start.chance)
            self._cash_points[key] = _Point(chance, dropped)
        return self._cash_points[key]

    def _certain(self, stakes: Stakes, winner: int) -> _Point:
        assert stakes.cube is not None
        payoffs = self._payoffs(stakes.cube.value)
        if winner == self._seat:
            return _Point(np.ones((1, 1)), self._wins @ payoffs[self._draw + 1 :])
        return _Point(np.zeros((1, 1)), self._losses @ payoffs[: self._draw])

    def _dropped(self, stakes: Stakes, doubler: int) -> Worths:
        assert stakes.cube is not None
        result = self._draw + (1 if doubler == self._seat else -1)
        return self._payoffs(stakes.cube.value)[result : result + 1]


def doubled(stakes: Stakes, doubler: int) -> Stakes:
    """The stakes once the other seat has taken."""
    assert stakes.cube is not None
    return stakes._replace(cube=Cube(2 * stakes.cube.value, 1 - doubler))


def best_cube_action(held: Worths, taken: Worths, dropped: Worths, sign: int = 1) -> Worths:
    """With both seats deciding rightly. `sign` is -1 if the worths are not the doubler's."""
    answered = np.where(sign * taken[..., :1] <= sign * dropped[..., :1], taken, dropped)
    return np.where(sign * answered[..., :1] > sign * held[..., :1], answered, held)


def _along(start: _Point, end: _Point, chance: NDArray[np.float64]) -> Worths:
    share = _ratio(chance - start.chance, end.chance - start.chance)
    return start.worth + share * (end.worth - start.worth)


def _ratio(part: NDArray[np.float64], whole: NDArray[np.float64]) -> NDArray[np.float64]:
    return part / np.where(whole == 0, _TINY, whole)
