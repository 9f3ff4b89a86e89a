"""Acey-Deucey: every checker starts off the board, and a 1-2 earns any double and another roll."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from barpoint_referee.rules.dice_variant import DiceVariant
from barpoint_referee.rules.game import Game, Phase, Stakes
from barpoint_referee.rules.movement import PLACE_NAMES
from barpoint_referee.rules.notation import Notation
from barpoint_referee.rules.plays import Plays
from barpoint_referee.rules.position import OFF, RESERVE, Position, Side
from barpoint_referee.rules.variant import Actions, Option, Words

_DOUBLES = ("1-1", "2-2", "3-3", "4-4", "5-5", "6-6")


class AceyDeucey(DiceVariant):
    """The rules of Acey-Deucey."""

    name = "acey-deucey"
    title = "Acey-Deucey"
    options: ClassVar[Mapping[str, Option]] = {
        "bear_off": Option("exact", ("exact", "standard")),
        "bonus": Option("if-played", ("if-played", "always")),
    }
    notation = Notation(
        {place: name for place, name in PLACE_NAMES.items() if place != OFF}, "in, bar, or 1 to 24"
    )
    starting_side = Side.of({RESERVE: 15})
    busiest_position = (
        "in 23 21 20 18 17 15 13 12 10 9 7 6 4 3 | in:5 24 23 20 17 14 11 9 6 3 1",
        (1, 1),
    )

    def __init__(self, rules: Mapping[str, str]) -> None:
        super().__init__(rules)
        self.exact_bear_off = self.rules["bear_off"] == "exact"

    def actions(self, game: Game) -> Actions:
        if game.dice:
            return Plays(game.position, game.dice, self.exact_bear_off)
        return Words(game.position, _DOUBLES)

    def after_action(self, game: Game, actions: Actions, index: int) -> Game:
        if not isinstance(actions, Plays):
            return game._replace(phase=Phase.MOVE, dice=(index + 1, index + 1), dice_named=True)
        position = actions.outcome(index)
        if position.you.off == self.checkers:
            return self.won(game, position)
        return self._after_dice(game, position, played_in_full=actions.use_whole_roll)

    def after_pass(self, game: Game) -> Game:
        return self._after_dice(game, game.position, played_in_full=False)

    def win_points(self, position: Position, stakes: Stakes) -> int:
        return position.opponent.in_game

    def guide(self) -> list[str]:
        return [
            *super().guide(),
            "All checkers start off the board, and a die d enters one on point 25 - d. The winner "
            "gets a point for each checker that the loser has left.",
            f"A roll of 1-2 earns more{self._condition}: its side names any double, plays that, "
            "and rolls again.",
        ]

    def remark_on_action(self, text: str, after: Position) -> str:
        if text in _DOUBLES:
            return f"the double that its 1-2 earned; another roll follows{self._condition}"
        return super().remark_on_action(text, after)

    def remark_on_roll(self, dice: Sequence[int]) -> str:
        earns = f"a 1-2 earns any double and another roll{self._condition}"
        return earns if sorted(dice) == [1, 2] else ""

    @property
    def _condition(self) -> str:
        return "" if self.rules["bonus"] == "always" else ", if it is played in full"

    def _after_dice(self, game: Game, position: Position, *, played_in_full: bool) -> Game:
        if played_in_full or self.rules["bonus"] == "always":
            if game.dice_named:
                return game.same_seat(position, Phase.ROLL)
            if game.dice in ((1, 2), (2, 1)):
                return game.same_seat(position, Phase.NAME_DOUBLE)
        return game.next_seat(position, Phase.ROLL)
