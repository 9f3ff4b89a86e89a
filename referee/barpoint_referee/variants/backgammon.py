"""Backgammon: the usual start, gammons, the doubling cube and the Crawford rule."""

from collections.abc import Mapping
from typing import ClassVar

from barpoint_referee.game import Crawford, Cube, Dice, Game, GameResult, Phase, Stakes
from barpoint_referee.notation import Notation
from barpoint_referee.position import BAR, OFF, RESERVE, Position, Side
from barpoint_referee.variants.base import Actions, Option, Words
from barpoint_referee.variants.movement import PLACE_NAMES
from barpoint_referee.variants.race import CHECKERS, Race

HIGHEST_CUBE = 64
_START = Side.of({24: 2, 13: 5, 8: 3, 6: 5})
_WINNERS_HOME = 19  # and above, in the loser's numbering
_WORDS = {Phase.OFFER_CUBE: ("roll", "double"), Phase.ANSWER_CUBE: ("take", "drop")}


class Backgammon(Race):
    """The rules of backgammon."""

    name = "backgammon"
    title = "Backgammon"
    options: ClassVar[Mapping[str, Option]] = {"cube": Option("on", ("on", "off"))}
    notation = Notation(
        {place: name for place, name in PLACE_NAMES.items() if place not in (OFF, RESERVE)},
        "bar, or 1 to 24",
    )
    busiest = ("24 22 21 19 18 16 15 13 12 10 9 7 6 4 3 | 24:2 23:2 20 17 14 11 8 5 2", (1, 1))

    @property
    def exact_bear_off(self) -> bool:
        return False

    def start(self, first_seat: int, opening_roll: Dice, stakes: Stakes) -> Game:
        return Game(Position(_START, _START), first_seat, Phase.MOVE, stakes, opening_roll)

    def actions(self, game: Game) -> Actions:
        if game.phase is Phase.MOVE:
            return self.plays(game)
        return Words(game.position, _WORDS[game.phase])

    def after_action(self, game: Game, actions: Actions, index: int) -> Game:
        position, cube = actions.outcome(index), game.stakes.cube
        if game.phase is Phase.MOVE:
            won = position.you.off == CHECKERS
            return self.won(game, position) if won else _next_turn(game, position)
        assert cube is not None
        match actions.text(index):
            case "roll":
                return game.continued(position, Phase.ROLL)
            case "double":
                return game.handed_over(position, Phase.ANSWER_CUBE)
            case "take":
                raised = game.stakes._replace(cube=Cube(2 * cube.value, game.seat))
                return game._replace(stakes=raised).handed_over(position, Phase.ROLL)
            case _:
                return game.finished(position, GameResult(1 - game.seat, cube.value))

    def after_pass(self, game: Game) -> Game:
        return _next_turn(game, game.position)

    def win_points(self, position: Position, stakes: Stakes) -> int:
        loser, value = position.opponent, stakes.cube.value if stakes.cube else 1
        if loser.off:
            return value
        return 3 * value if any(loser[_WINNERS_HOME : BAR + 1]) else 2 * value

    def next_stakes(self, previous: Stakes, score: tuple[int, int]) -> Stakes:
        if self.rules["cube"] == "off":
            return Stakes(previous.points, score)
        crawford = Crawford.NOT_YET
        if previous.crawford is not Crawford.NOT_YET:
            crawford = Crawford.PLAYED
        elif any(score) and previous.points - 1 in score:
            crawford = Crawford.THIS_GAME
        return Stakes(previous.points, score, crawford, Cube())


def may_double(stakes: Stakes, seat: int) -> bool:
    """Whether a seat is asked about the cube before it rolls."""
    cube = stakes.cube
    if cube is None or cube.owner == 1 - seat or stakes.crawford is Crawford.THIS_GAME:
        return False
    dead = stakes.points and cube.value >= stakes.points - stakes.score[seat]
    return cube.value < HIGHEST_CUBE and not dead


def _next_turn(game: Game, position: Position) -> Game:
    asked = may_double(game.stakes, 1 - game.seat)
    return game.handed_over(position, Phase.OFFER_CUBE if asked else Phase.ROLL)
