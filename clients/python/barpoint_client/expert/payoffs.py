"""What each result of a game is worth to a seat: its points, or its chance of the match after it.

The table of those chances follows from the network's own view of a new game.
"""

import math
from functools import cache, lru_cache
from statistics import NormalDist

import numpy as np

from barpoint_client.builtin.expert import VARIANTS
from barpoint_client.expert.cube import UTILITY, CubeModel, Worths
from barpoint_client.expert.network import Chances, network_for, option_cells
from barpoint_referee.rules.game import Crawford, Stakes
from barpoint_referee.rules.variant import Variant

_LONGEST_TABLE = 25  # in points still needed. Beyond it, a formula serves
_LEAST_AT_STAKE = 1e-6  # of the match. With less, rounding would decide, so points do


class Payoffs:
    """Those of one seat in one game, at any value of the cube."""

    def __init__(self, variant: Variant, stakes: Stakes, seat: int) -> None:
        self._variant, self._stakes, self._seat = variant, stakes, seat
        self._tables: dict[int, Worths] = {}
        self.is_for_the_match = bool(stakes.points) and (
            self.match_chance(1) - self.match_chance(-1) > _LEAST_AT_STAKE
        )

    def of(self, points: int) -> tuple[float, float, float]:
        """The worth of winning so many, or of losing them."""
        utility = self.match_chance(points) if self.is_for_the_match else points
        return utility, points, 0.5 if points == 0 else float(points > 0)

    def table(self, cube: int) -> Worths:
        """The worth of each of the network's results."""
        if cube not in self._tables:
            most = self._variant.most_points_without_cube
            self._tables[cube] = np.array([self.of(cube * n) for n in range(-most, most + 1)])
        return self._tables[cube]

    def unit(self, cube: int) -> float:
        """The utility that stands for one point at a cube of 1: half the gap from loss to win."""
        return (self.of(cube)[UTILITY] - self.of(-cube)[UTILITY]) / 2

    def match_chance(self, points: int) -> float:
        """Once the seat has won so many, or lost them."""
        stakes, seat = self._stakes, self._seat
        if points == 0:  # a drawn game is played again, and a new one is even
            return (self.match_chance(1) + self.match_chance(-1)) / 2
        ours, theirs = stakes.score[seat] + max(points, 0), stakes.score[1 - seat] - min(points, 0)
        we_need, they_need = stakes.points - ours, stakes.points - theirs
        if min(we_need, they_need) <= 0:
            return float(we_need <= 0)
        if stakes.points - min(stakes.score) > _LONGEST_TABLE or self._variant.name not in VARIANTS:
            return _rough_chance(self._variant, we_need, they_need)
        crawford = self._variant.next_stakes(stakes, (ours, theirs)).crawford
        return _before_a_game(self._variant, we_need, they_need, crawford)


def payoffs_for(variant: Variant, stakes: Stakes, seat: int) -> Payoffs:
    return _payoffs(variant, stakes._replace(cube=None), seat)


_payoffs = lru_cache(256)(Payoffs)


def _rough_chance(variant: Variant, we_need: int, they_need: int) -> float:
    """The lead is taken to wander at random, with steps that grow with what a game can be worth."""
    spread = math.sqrt(variant.most_points_without_cube * (we_need + they_need))
    return NormalDist(0, spread).cdf(they_need - we_need)


@cache
def _before_a_game(variant: Variant, we_need: int, they_need: int, crawford: Crawford) -> float:
    """Our chance of the match."""
    if we_need >= they_need:
        level = we_need == they_need
        return 0.5 if level else 1 - _before_a_game(variant, they_need, we_need, crawford)
    cube = variant.next_stakes(Stakes(), (0, 0)).cube
    stakes = Stakes(they_need, (they_need - we_need, 0), crawford, cube)
    payoffs, chances = Payoffs(variant, stakes, 0), _new_game(variant)
    if not payoffs.is_for_the_match:  # so the match is as good as won
        return 1.0
    if cube is None:
        return float((chances @ payoffs.table(1))[0, UTILITY])
    # Only the trailer can have a reason to double at once.
    return float(CubeModel(chances, 0, payoffs.table).before_cube_action(stakes, 1)[0, UTILITY])


@cache
def _new_game(variant: Variant) -> Chances:
    """Before the roll for first move."""
    cells = [*variant.starting_side, *variant.starting_side, False, *option_cells(variant)]
    chances = network_for(variant).chances(np.array([cells], np.int8).T)
    return (chances + chances[:, ::-1]) / 2
