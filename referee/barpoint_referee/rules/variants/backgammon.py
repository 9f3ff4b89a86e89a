"""Backgammon: the usual start, gammons, the doubling cube and the Crawford rule."""

from collections.abc import Mapping
from typing import ClassVar

from barpoint_referee.errors import InputError
from barpoint_referee.rules import position_ids
from barpoint_referee.rules.dice_variant import DiceVariant
from barpoint_referee.rules.game import Crawford, Cube, Dice, Game, GameResult, Phase, Stakes
from barpoint_referee.rules.movement import PLACE_NAMES
from barpoint_referee.rules.notation import Notation
from barpoint_referee.rules.plays import Plays
from barpoint_referee.rules.position import BAR, OFF, RESERVE, Position, Side
from barpoint_referee.rules.variant import Actions, Opening, Option, Words

HIGHEST_CUBE = 64
_WINNERS_HOME = 19  # and above, in the loser's numbering
_WORDS = {Phase.OFFER_CUBE: ("roll", "double"), Phase.ANSWER_CUBE: ("take", "drop")}
_REMARKS = {
    "double": "offers to play on for twice the stakes",
    "take": "accepts the double",
    "drop": "declines the double, and loses the game",
}
_CUBE_GUIDE = (
    "Before it rolls, a side may double the stakes. The other takes, and then alone may double "
    "again, or drops and loses the game. When a side first needs only one point to win a match, "
    "nobody doubles for one game: the Crawford game."
)


class Backgammon(DiceVariant):
    """The rules of backgammon."""

    name = "backgammon"
    title = "Backgammon"
    options: ClassVar[Mapping[str, Option]] = {"cube": Option("on", ("on", "off"))}
    notation = Notation(
        {place: name for place, name in PLACE_NAMES.items() if place not in (OFF, RESERVE)},
        "bar, or 1 to 24",
    )
    starting_side = Side.of({24: 2, 13: 5, 8: 3, 6: 5})
    busiest_position = ("24 22 21 19 18 16 15 13 12 10 9 7 6 4 3 | 24 23 20 17 14 11 8 5 2", (1, 1))

    @property
    def fits_mat(self) -> bool:
        return self.name == Backgammon.name  # and not a variant that is built on it

    def start(self, first_seat: int, opening_roll: Dice, stakes: Stakes) -> Game:
        return self.after_roll(super().start(first_seat, opening_roll, stakes), opening_roll)

    def turn_in(self, position: Position, seat: int, stakes: Stakes) -> Game:
        return Game(position, seat, _cube_or_roll(stakes, seat), stakes)

    def actions(self, game: Game) -> Actions:
        if game.dice:
            return Plays(game.position, game.dice, self.exact_bear_off)
        return Words(game.position, _WORDS[game.phase])

    def after_action(self, game: Game, actions: Actions, index: int) -> Game:
        position, cube = actions.outcome(index), game.stakes.cube
        if game.dice:
            won = position.you[OFF] == self.checkers
            return self.won(game, position) if won else _next_turn(game, position)
        assert cube is not None
        match actions.text(index):
            case "roll":
                return game.same_seat(position, Phase.ROLL)
            case "double":
                return game.next_seat(position, Phase.ANSWER_CUBE)
            case "take":
                raised = game.stakes._replace(cube=Cube(2 * cube.value, game.seat))
                return game._replace(stakes=raised).next_seat(position, Phase.ROLL)
            case _:
                return game.finished(position, GameResult(1 - game.seat, cube.value))

    def after_pass(self, game: Game) -> Game:
        return _next_turn(game, game.position)

    def win_points(self, position: Position, stakes: Stakes) -> int:
        loser, value = position.opponent, stakes.cube_value
        if loser.off:
            return value
        return 3 * value if any(loser[_WINNERS_HOME : BAR + 1]) else 2 * value

    def guide(self) -> list[str]:
        gammons = (
            "A win counts twice if the loser has borne off none, and three times if it also has a "
            "checker on the bar or in the winner's home."
        )
        return [*super().guide(), gammons, *[_CUBE_GUIDE] * (self.rules["cube"] == "on")]

    def remark_on_action(self, text: str, after: Position) -> str:
        return _REMARKS.get(text) or super().remark_on_action(text, after)

    def next_stakes(self, previous: Stakes, score: tuple[int, int]) -> Stakes:
        if self.rules["cube"] == "off":
            return Stakes(previous.points, score)
        crawford = Crawford.NOT_YET
        if previous.crawford is not Crawford.NOT_YET:
            crawford = Crawford.PLAYED
        elif any(score) and previous.points - 1 in score:
            crawford = Crawford.THIS_GAME
        return Stakes(previous.points, score, crawford, Cube())

    def highest_stakes(self, points: int) -> Stakes:
        stakes = self.next_stakes(Stakes(points), (0, 0))
        while stakes.cube and may_double(stakes, 0):
            stakes = stakes._replace(cube=Cube(2 * stakes.cube.value))
        return stakes

    def read_game(self, text: str, dice: Dice | None) -> Game:
        if (pasted := position_ids.find_id(text)) is None:
            return super().read_game(text, dice)
        game = position_ids.read_id(pasted, self.checkers)
        self.check(game.position)
        if self.is_over(game.position):
            raise InputError("the game is over in that position: a side has no checkers left")
        game = game._replace(stakes=self._under_these_rules(game.stakes))
        doubled = game.phase is Phase.ANSWER_CUBE
        on_roll = 1 - game.seat if doubled else game.seat
        if dice := dice or game.dice:
            return Game(game.seen_by(on_roll), on_roll, Phase.MOVE, game.stakes, dice)
        if may_double(game.stakes, on_roll):
            return game if doubled else game._replace(phase=Phase.OFFER_CUBE)
        if doubled:
            raise InputError("the ID has a double by a side that may not double")
        raise InputError("the ID has no dice, and the side on roll may not double: give dice")

    def read_opening(self, text: str) -> Opening:
        if (pasted := position_ids.find_id(text)) is None:
            return super().read_opening(text)
        game = position_ids.read_id(pasted, self.checkers)
        doubled = game.phase is Phase.ANSWER_CUBE
        position = game.position.swapped() if doubled else game.position
        self.check(position)
        had_more = doubled or game.dice or game.stakes.cube != Cube() or any(game.stakes.score)
        return Opening(self.check_opening(position), bool(had_more))

    def write_id(self, game: Game) -> str:
        if game.phase is Phase.OVER or self.is_over(game.position):
            return position_ids.write_position_id(game.position)
        return position_ids.write_id(game)

    def _under_these_rules(self, stakes: Stakes) -> Stakes:
        """The stakes of an ID, which always has a cube and sets no limit to it."""
        assert stakes.cube is not None
        if stakes.cube.value > HIGHEST_CUBE:
            raise InputError(f"the ID's cube is {stakes.cube.value}, over {HIGHEST_CUBE}")
        if self.rules["cube"] == "on":
            return stakes
        if stakes.cube != Cube():
            raise InputError("the ID's cube has been turned, but the rule is cube=off")
        return Stakes(stakes.points, stakes.score)


def may_double(stakes: Stakes, seat: int) -> bool:
    """Whether a seat is asked about the cube before it rolls."""
    cube = stakes.cube
    if cube is None or cube.owner == 1 - seat or stakes.crawford is Crawford.THIS_GAME:
        return False
    dead = stakes.points and cube.value >= stakes.points - stakes.score[seat]
    return cube.value < HIGHEST_CUBE and not dead


def _cube_or_roll(stakes: Stakes, seat: int) -> Phase:
    return Phase.OFFER_CUBE if may_double(stakes, seat) else Phase.ROLL


def _next_turn(game: Game, position: Position) -> Game:
    return game.next_seat(position, _cube_or_roll(game.stakes, 1 - game.seat))
