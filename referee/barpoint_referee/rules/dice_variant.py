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

    def guide(self) -> list[str]:
        exact = " A checker leaves only with the exact die." * self.exact_bear_off
        return [
            f"Each side races {self.checkers} checkers from its point 24 towards its point 1, in "
            "opposite directions. Each die moves one checker, a double is played four times, and "
            "as much of a roll must be played as can be.",
            "No checker may land where the opponent has two or more. Landing on a lone one hits "
            "it: it goes to the bar, and must enter again before its side moves any other.",
            "Once all its checkers are on its points 1 to 6, a side bears them off, and the first "
            f"to bear off all wins.{exact}",
        ]

    def remark_on_action(self, text: str, after: Position) -> str:
        hits = text.count("*")
        return f"hits {'a checker' if hits == 1 else f'{hits} checkers'} to the bar" if hits else ""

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
