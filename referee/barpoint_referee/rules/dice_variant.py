"""What the variants with dice have in common: a race around the board, with hitting."""

from barpoint_referee.errors import InputError
from barpoint_referee.rules.dice_estimate import estimate_chances
from barpoint_referee.rules.game import Game, GameResult
from barpoint_referee.rules.movement import HOME
from barpoint_referee.rules.position import POINTS, Position, Side
from barpoint_referee.rules.variant import Course, Variant


class DiceVariant(Variant):
    """A variant that is played with dice, and won by the first seat to bear off every checker."""

    course = Course.OPPOSED
    has_dice = True
    exact_bear_off = False  # whether a die higher than every checker is lost

    def won(self, game: Game, position: Position) -> Game:
        """The game once its seat has borne off the last checker."""
        points = self.win_points(position, game.stakes)
        return game.finished(position, GameResult(game.seat, points))

    def is_over(self, position: Position) -> bool:
        return self.checkers in (position.you.off, position.opponent.off)

    def check(self, position: Position) -> None:
        you, opponent = position
        for point in POINTS:
            if you[point] and opponent[25 - point]:
                raise InputError(
                    f"both sides have checkers on one point: "
                    f"the first side's {point} is the second side's {25 - point}"
                )
        if you.bar and opponent.bar and _home_is_closed(you) and _home_is_closed(opponent):
            raise InputError("both sides are on the bar against a closed home")
        if not you.in_game and not opponent.in_game:
            raise InputError("both sides have borne off every checker")

    def estimate(self, position: Position) -> float:
        return estimate_chances(position, exact_bear_off=self.exact_bear_off)


def _home_is_closed(side: Side) -> bool:
    return all(side[point] >= 2 for point in HOME)
