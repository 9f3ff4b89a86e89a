"""The state of one game, as plain immutable values."""

from enum import Enum, IntEnum
from typing import NamedTuple

from barpoint_referee.rules.position import Position

Dice = tuple[int, int]

ROLLS: tuple[tuple[Dice, float], ...] = tuple(
    ((high, low), (1 if high == low else 2) / 36)
    for high in range(1, 7)
    for low in range(1, high + 1)
)
"""The 21 different rolls, each with its probability."""


class Phase(IntEnum):
    """What a game waits for. The first four have the numbers of the protocol's PromptKind."""

    MOVE = 1
    NAME_DOUBLE = 2
    OFFER_CUBE = 3
    ANSWER_CUBE = 4
    ROLL = 101
    OVER = 102


class Crawford(Enum):
    """Where a game stands in relation to the Crawford rule, numbered as in the protocol."""

    NOT_YET = 0
    THIS_GAME = 1
    PLAYED = 2


class GameResult(NamedTuple):
    """How a game ended. A draw has no winner."""

    winner: int | None
    points: int


DRAW = GameResult(None, 0)


class Cube(NamedTuple):
    """The doubling cube. In the centre it has no owner."""

    value: int = 1
    owner: int | None = None


class Stakes(NamedTuple):
    """What a game is played for."""

    points: int = 0  # that win the match; 0 for a match of one game
    score: tuple[int, int] = (0, 0)
    crawford: Crawford = Crawford.NOT_YET
    cube: Cube | None = None

    @property
    def cube_value(self) -> int:
        """What a game's points are multiplied by."""
        return self.cube.value if self.cube else 1


class Game(NamedTuple):
    """A game at one moment. The position is as `seat`, who is to roll or act, sees it."""

    position: Position
    seat: int
    phase: Phase
    stakes: Stakes
    dice: Dice | None = None
    dice_named: bool = False
    result: GameResult | None = None

    def next_seat(self, position: Position, phase: Phase) -> "Game":
        """The game once this seat has left `position`, and the other is to go on."""
        return Game(Position(position.opponent, position.you), 1 - self.seat, phase, self.stakes)

    def same_seat(self, position: Position, phase: Phase) -> "Game":
        """The game once this seat has left `position`, and goes on itself."""
        return Game(position, self.seat, phase, self.stakes)

    def finished(self, position: Position, result: GameResult) -> "Game":
        """The game once it is over."""
        return Game(position, self.seat, Phase.OVER, self.stakes, result=result)

    def seen_by(self, seat: int) -> Position:
        """The position as either seat sees it."""
        return self.position if seat == self.seat else self.position.swapped()
