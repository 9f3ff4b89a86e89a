"""The most that one game can be worth."""

from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.game import Cube, Stakes
from barpoint_referee.rules.position import BAR, OFF, Position, Side
from barpoint_referee.rules.variants.backgammon import may_double


def most_points(terms: Terms) -> int:
    """The points for the worst defeat, at the highest cube that these terms allow."""
    variant = terms.variant
    stakes = variant.next_stakes(Stakes(terms.points), (0, 0))
    while stakes.cube and may_double(stakes, 0):
        stakes = stakes._replace(cube=Cube(2 * stakes.cube.value))
    winner, loser = Side.of({OFF: variant.checkers}), Side.of({BAR: variant.checkers})
    return variant.win_points(Position(winner, loser), stakes)
