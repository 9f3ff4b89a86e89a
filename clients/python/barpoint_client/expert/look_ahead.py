"""What each action of a decision is worth, with a look ahead at those that seem best.

Its effort is a number of positions and not a time, so that a busy machine plays no worse.
"""

from collections.abc import Collection, Sequence

import numpy as np

from barpoint_client.expert.cube import SCORE, UTILITY, Worths, best_cube_action, doubled
from barpoint_client.expert.leaves import Leaves
from barpoint_client.expert.payoffs import payoffs_for
from barpoint_referee.rules.game import ROLLS, Game, Phase
from barpoint_referee.rules.variant import Variant

_WIDTHS_WITH_DICE = (8,)  # how many actions are looked into, at each depth
_WIDTHS_WITHOUT_DICE = (5, 3, 2)
_CLOSE_ENOUGH = 0.05  # to the best at a glance, as a share of the most that a game can win
_MOST_POSITIONS = 7000  # after which no further action is looked into
_ODDS = np.array([odds for _, odds in ROLLS])


class LookAhead:
    """The weighing of one decision. Every worth is that of the seat that decides."""

    def __init__(self, variant: Variant, game: Game) -> None:
        self._variant = variant
        self._game = game
        self._payoffs = payoffs_for(variant, game.stakes, game.seat)
        self._positions = 0
        self.unit = self._payoffs.unit(game.stakes.cube_value)

    def at_a_glance(self) -> Worths:
        """A row for each action, by the network alone. The cube needs a look at the next roll."""
        if self._game.phase in (Phase.OFFER_CUBE, Phase.ANSWER_CUBE):
            return self._cube_actions()
        return self._glance(self._game)

    def best_actions(self, also: Collection[int] = ()) -> dict[int, Worths]:
        """The few that seem best, and any that are asked for, by their indexes."""
        if self._game.phase in (Phase.OFFER_CUBE, Phase.ANSWER_CUBE):
            return dict(enumerate(self._cube_actions()))
        widths = _WIDTHS_WITH_DICE if self._variant.has_dice else _WIDTHS_WITHOUT_DICE
        return self._looked_into(self._game, widths, also)

    def worth(self) -> Worths:
        """Of the game as it stands, in any phase but the answer to a double."""
        return self._worth(self._game, ())

    def _cube_actions(self) -> Worths:
        """Of `roll` and `double`, or of `take` and `drop`."""
        game, stakes = self._game, self._game.stakes
        doubler = game.seat if game.phase is Phase.OFFER_CUBE else 1 - game.seat
        leaves = self._rolls(Game(game.seen_by(doubler), doubler, Phase.ROLL, stakes))
        taken = self._own(_ODDS @ leaves.best(doubled(stakes, doubler)), doubler)
        if game.phase is Phase.ANSWER_CUBE:
            return np.array([taken, self._payoffs.of(-stakes.cube_value)])
        dropped = np.array(self._payoffs.of(stakes.cube_value))
        answered = taken if taken[UTILITY] <= dropped[UTILITY] else dropped
        return np.array([_ODDS @ leaves.best(stakes), answered])

    def _glance(self, game: Game) -> Worths:
        if game.phase is Phase.NAME_DOUBLE:
            return self._own(self._doubles(game).best(game.stakes), game.seat)
        return self._own(self._leaves([game]).worths(game.stakes), game.seat)

    def _looked_into(
        self, game: Game, widths: Sequence[int], also: Collection[int] = ()
    ) -> dict[int, Worths]:
        glance = self._glance(game)
        utilities = glance[:, UTILITY] * (1 if game.seat == self._game.seat else -1)
        order = np.argsort(-utilities, kind="stable")[: widths[0]].tolist()
        margin = _CLOSE_ENOUGH * self._variant.most_points_without_cube * self.unit
        if self._variant.has_dice:  # without them, one reply can turn any position round
            order = [index for index in order if utilities[order[0]] - utilities[index] <= margin]
        if len(order) == 1 and not also:
            return {order[0]: glance[order[0]]}
        worths: dict[int, Worths] = {}
        for index in order:
            if self._positions < _MOST_POSITIONS or not worths:
                worths[index] = self._worth(self._after(game, index), widths[1:])
        for index in set(also) - worths.keys():
            worths[index] = self._worth(self._after(game, index), widths[1:])
        return worths

    def _after(self, game: Game, index: int) -> Game:
        """Naming moves nothing, so a double is taken together with its best play."""
        variant = self._variant
        if not (actions := variant.actions(game)):
            return variant.after_pass(game)
        after = variant.after_action(game, actions, index)
        if game.phase is Phase.NAME_DOUBLE:
            return self._after(after, int(self._glance(after)[:, UTILITY].argmax()))
        return after

    def _worth(self, game: Game, widths: Sequence[int]) -> Worths:
        if result := game.result:
            sign = 1 if result.winner == self._game.seat else -1
            return np.array(self._payoffs.of(sign * result.points), float)
        if game.phase in (Phase.ROLL, Phase.OFFER_CUBE):
            return self._own(self._before_a_roll(game), game.seat)
        worths = self._looked_into(game, widths).values() if widths else self._glance(game)
        best = max if game.seat == self._game.seat else min
        return np.asarray(best(worths, key=lambda each: each[UTILITY]))

    def _before_a_roll(self, game: Game) -> Worths:
        """To the seat that is to roll."""
        leaves, stakes = self._rolls(game), game.stakes
        held: Worths = _ODDS @ leaves.best(stakes)
        if game.phase is Phase.ROLL:
            return held
        taken = _ODDS @ leaves.best(doubled(stakes, game.seat))
        dropped = payoffs_for(self._variant, stakes, game.seat).of(stakes.cube_value)
        return best_cube_action(held, taken, np.array(dropped))

    def _rolls(self, game: Game) -> Leaves:
        return self._leaves([self._variant.after_roll(game, dice) for dice, _ in ROLLS])

    def _doubles(self, game: Game) -> Leaves:
        names = self._variant.actions(game)
        return self._leaves([self._variant.after_action(game, names, n) for n in range(len(names))])

    def _leaves(self, games: Sequence[Game]) -> Leaves:
        leaves = Leaves(self._variant, games)
        self._positions += len(leaves)
        return leaves

    def _own(self, worths: Worths, seat: int) -> Worths:
        """Given as that seat sees them."""
        if seat == self._game.seat:
            return worths
        return opposite(worths, is_for_the_match=self._payoffs.is_for_the_match)


def opposite(worths: Worths, *, is_for_the_match: bool) -> Worths:
    """The same as the other seat sees them."""
    total = np.zeros(3)
    total[UTILITY], total[SCORE] = is_for_the_match, 1
    return total - worths
