"""The referee's own rules, for bots that search."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, SupportsIndex

from barpoint.v1 import play_pb2
from barpoint_referee.errors import IllegalActionError, InputError
from barpoint_referee.match.prompts import game_from
from barpoint_referee.rules.game import ROLLS, Dice, Game, GameResult, Phase, Stakes
from barpoint_referee.rules.position import Position
from barpoint_referee.rules.variant import Actions, Variant
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.text.decisions import read_decision


class Roll(NamedTuple):
    """One of the 21 different rolls."""

    dice: Dice
    probability: float


_ROLL = Phase.ROLL  # an Enum's members are slow to look up: this saves 3% of a step
_ROLLS = tuple(Roll(*roll) for roll in ROLLS)


class State:
    """An immutable, hashable moment of one game.

    It is always one of three things: over (`result` is set), waiting for a roll (`rolls` is not
    empty), or waiting for `seat` to pick one of its `actions`. Passes are made for you, so the
    same seat can act twice running.
    """

    __slots__ = ("_actions", "_count", "_game", "_variant")

    def __init__(self, variant: Variant, game: Game) -> None:
        actions, count = None, 0
        while game.phase < _ROLL and not (count := len(actions := variant.actions(game))):
            actions, game = None, variant.after_pass(game)
        self._count = count  # kept, which saves 2% of a step
        self._variant = variant
        self._game = game
        self._actions: Actions | None = actions

    @classmethod
    def from_prompt(cls, prompt: play_pb2.Prompt) -> "State":
        """The state that a prompt describes. Its actions are the prompt's, in the same order."""
        return cls(make_variant(prompt.variant, prompt.rules), game_from(prompt))

    @classmethod
    def from_text(
        cls,
        variant: str,
        position: str,
        dice: Sequence[SupportsIndex] | None = None,
        rules: Mapping[str, str] | None = None,
    ) -> "State":
        """The state in which seat 0, written first, is to move. With no dice, it is to roll."""
        made = make_variant(variant, rules)
        read = made.read_position(position)
        if dice is None or len(dice) == 0:
            return cls(made, made.before_a_turn(read))
        return cls(made, made.at(read, _checked(dice)))

    @classmethod
    def from_decision(cls, row: Mapping[str, Any]) -> "State":
        """The state in a row of `barpoint export --format decisions`, or of its Parquet form."""
        return cls(*read_decision(row))

    @classmethod
    def start(
        cls,
        variant: str,
        opening_roll: Sequence[SupportsIndex] = (2, 1),
        rules: Mapping[str, str] | None = None,
    ) -> "State":
        """A new game, given the roll for first move: seat 0's die, then seat 1's."""
        first, second = _checked(opening_roll)
        if first == second:
            raise InputError("the roll for first move cannot be a tie")
        made = make_variant(variant, rules)
        stakes = made.next_stakes(Stakes(), (0, 0))
        return cls(made, made.start(int(second > first), (first, second), stakes))

    @property
    def seat(self) -> int:
        """Who rolls or acts next."""
        return self._game.seat

    @property
    def position(self) -> Position:
        """The checkers, as `seat` sees them."""
        return self._game.position

    @property
    def kind(self) -> int:
        """The PromptKind of the decision, or 0 if there is none to make."""
        return self._game.phase.value if self._actions else 0

    @property
    def dice(self) -> Dice | None:
        """The dice to play, if any."""
        return self._game.dice

    @property
    def result(self) -> GameResult | None:
        """The winner and the points, once the game is over."""
        return self._game.result

    @property
    def action_count(self) -> int:
        """How many legal actions there are. Cheaper than listing them."""
        return self._count

    @property
    def actions(self) -> list[str]:
        """The legal actions."""
        return self._actions.texts() if self._actions else []

    @property
    def rolls(self) -> tuple[Roll, ...]:
        """Each roll that may come next, with its probability. Empty unless a roll is due."""
        return _ROLLS if self._game.phase is _ROLL else ()

    def after(self, action: SupportsIndex | str) -> "State":
        """The state after an action, given by its index or its text."""
        if self._actions is None:
            raise IllegalActionError("the game is over" if self.result else "a roll comes first")
        index = self._actions.find(action) if isinstance(action, str) else operator.index(action)
        if not 0 <= index < self._count:
            raise IllegalActionError(f"there is no action {index} among {len(self._actions)}")
        return State(self._variant, self._variant.after_action(self._game, self._actions, index))

    def after_roll(self, dice: Sequence[SupportsIndex]) -> "State":
        """The state after `seat` rolls these dice."""
        if self._game.phase is not _ROLL:
            raise IllegalActionError("no roll is due")
        return State(self._variant, self._variant.after_roll(self._game, _checked(dice)))

    def estimate(self, seat: int) -> float:
        """The built-in bots' guess at a seat's chances: -1 is lost, 0 is level and 1 is won."""
        if self.result is not None:
            return (
                0.0 if self.result.winner is None else 1.0 if self.result.winner == seat else -1.0
            )
        # The turn is still the doubler's while the other seat answers.
        waiting = self.seat if self._game.phase is Phase.ANSWER_CUBE else 1 - self.seat
        estimate = self._variant.estimate(self._game.seen_by(waiting))
        return estimate if seat == waiting else -estimate

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, State):
            return NotImplemented
        ours, theirs = self._variant, other._variant
        return self._game == other._game and (ours.name, ours.rules) == (theirs.name, theirs.rules)

    def __hash__(self) -> int:
        return hash(self._game)

    def __str__(self) -> str:
        return self._variant.notation.write(self.position)

    def __repr__(self) -> str:
        return f"<State of {self._variant.name}, seat {self.seat}: {self}>"


def _checked(dice: Sequence[SupportsIndex]) -> Dice:
    """As Python's own integers: NumPy's overflow in the bit masks of the rules."""
    first, second = map(operator.index, dice)
    if not (1 <= first <= 6 and 1 <= second <= 6):
        raise InputError(f"dice run from 1 to 6, not {first} and {second}")
    return first, second
