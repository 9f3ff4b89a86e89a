"""What a variant must provide."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import ClassVar, NamedTuple

from barpoint_referee.errors import IllegalActionError, InputError, quoted, unknown
from barpoint_referee.rules.game import Dice, Game, Phase, Stakes
from barpoint_referee.rules.notation import Notation
from barpoint_referee.rules.position import BAR, OFF, Position, Side


class Course(Enum):
    """How the seats travel the board, which decides how it is drawn."""

    SHARED = "shared"  # both from point 1 to 24, through four quarters
    OPPOSED = "opposed"  # each from its own 24 to its own 1


class CheckerMove(NamedTuple):
    """One checker's move, between places in its own seat's numbering."""

    source: int
    target: int
    text: str
    die: int = 0


class PartialAction(NamedTuple):
    """An action that a person is building, one checker at a time."""

    position: Position
    made: list[CheckerMove]
    choices: list[CheckerMove]  # for the next move: each leads on to a legal action
    action: int | None  # its index, once it is whole


class Actions(ABC):
    """The legal actions of one decision, in a fixed order. With none, the seat is passed."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def text(self, index: int) -> str:
        """How the referee writes an action."""

    @abstractmethod
    def outcome(self, index: int) -> Position:
        """The position after an action, as the acting seat sees it."""

    @abstractmethod
    def find(self, text: str) -> int:
        """The index of the action that a text means. Raises an ActionError if there is none."""

    @abstractmethod
    def build(self, picks: Sequence[int]) -> PartialAction:
        """How an action stands once these `choices` were picked in turn. Raises an ActionError."""

    def texts(self) -> list[str]:
        """Every action's text."""
        return [self.text(index) for index in range(len(self))]

    def outcomes(self) -> list[Position]:
        """Every action's outcome."""
        return [self.outcome(index) for index in range(len(self))]

    def packed_outcomes(self) -> bytes:
        """The same, as the bytes of one side after another."""
        return b"".join(side for outcome in self.outcomes() for side in outcome)


class Words(Actions):
    """A choice among a few words, none of which moves a checker."""

    def __init__(self, position: Position, words: tuple[str, ...]) -> None:
        self._position = position
        self._words = words

    def __len__(self) -> int:
        return len(self._words)

    def text(self, index: int) -> str:
        return self._words[index]

    def outcome(self, index: int) -> Position:
        return self._position

    def find(self, text: str) -> int:
        word = "".join(text.lower().split())
        if word not in self._words:
            raise IllegalActionError(f"{quoted(text)} is not one of {', '.join(self._words)}")
        return self._words.index(word)

    def build(self, picks: Sequence[int]) -> PartialAction:
        for pick in picks:
            check_pick(pick, ())
        return PartialAction(self._position, [], [], None)


def check_pick(pick: int, choices: Sequence[CheckerMove]) -> int:
    if not 0 <= pick < len(choices):
        raise IllegalActionError(f"there is no move {pick} among {len(choices)}")
    return pick


class Option(NamedTuple):
    """A rule that the host may choose."""

    default: str
    values: tuple[str, ...]


class Opening(NamedTuple):
    """A position that a game starts from."""

    position: Position
    had_more: bool = False  # its ID also had dice, a turned cube or a score


class Variant(ABC):
    """A set of rules, with its options chosen. Its methods are pure functions of a Game."""

    name: ClassVar[str]
    title: ClassVar[str]
    revision: ClassVar[int] = 1
    options: ClassVar[Mapping[str, Option]]
    notation: ClassVar[Notation]
    course: ClassVar[Course]
    has_dice: ClassVar[bool]
    busiest_position: ClassVar[
        tuple[str, Dice | None]
    ]  # a position and dice with about the most actions
    starting_side: Side  # where each seat's checkers are at the start of a game

    def __init__(self, rules: Mapping[str, str]) -> None:
        self.rules = {key: option.default for key, option in self.options.items()}
        for given_key, given_value in rules.items():
            key, value = given_key.strip().lower(), str(given_value).strip().lower()
            if key not in self.options:
                raise unknown(f"{self.name} rule", given_key, self.options)
            if value not in self.options[key].values:
                raise unknown(f"value for {key}", str(given_value), self.options[key].values)
            self.rules[key] = value

    @cached_property
    def checkers(self) -> int:
        """How many each seat starts with."""
        return self.starting_side.in_game

    @property
    def fits_mat(self) -> bool:
        """Whether a .mat file can hold its matches."""
        return False

    @property
    def _first_phase(self) -> Phase:
        return Phase.ROLL if self.has_dice else Phase.MOVE

    def start(self, first_seat: int, opening_roll: Dice, stakes: Stakes) -> Game:
        """A new game, after the roll for first move."""
        position = Position(self.starting_side, self.starting_side)
        return Game(position, first_seat, self._first_phase, stakes)

    def turn_in(self, position: Position, seat: int, stakes: Stakes) -> Game:
        """A game in which this seat is to begin a turn like any other, in this position."""
        return Game(position, seat, self._first_phase, stakes)

    @abstractmethod
    def actions(self, game: Game) -> Actions:
        """What the seat may do, in a game that waits for a decision."""

    @abstractmethod
    def after_action(self, game: Game, actions: Actions, index: int) -> Game:
        """The game after one of its actions."""

    @abstractmethod
    def after_pass(self, game: Game) -> Game:
        """The game after a seat has no action. If that ends it, no pass is logged."""

    @abstractmethod
    def win_points(self, position: Position, stakes: Stakes) -> int:
        """What the game would be worth if `position.you` had just won it."""

    @abstractmethod
    def is_over(self, position: Position) -> bool:
        """Whether the position alone shows that somebody has won."""

    @abstractmethod
    def check(self, position: Position) -> None:
        """Raise InputError if the position cannot exist."""

    @abstractmethod
    def estimate(self, position: Position) -> float:
        """A quick guess, from -1 to 1, of the chances of `you`, with the opponent to go next."""

    @abstractmethod
    def guide(self) -> list[str]:
        """How it is played under these options, in a few short paragraphs for a newcomer."""

    def remark_on_action(self, text: str, after: Position) -> str:
        """What a newcomer would not see in an action's text, if anything."""
        return ""

    def remark_on_roll(self, dice: Sequence[int]) -> str:
        """The same for a roll."""
        return ""

    def after_roll(self, game: Game, dice: Dice) -> Game:
        """The game after its seat has rolled."""
        return Game(game.position, game.seat, Phase.MOVE, game.stakes, dice)

    def next_stakes(self, previous: Stakes, score: tuple[int, int]) -> Stakes:
        """The stakes of the next game of a match, which now stands at `score`."""
        return Stakes(previous.points, score)

    def highest_stakes(self, points: int) -> Stakes:
        """The most that a game can come to be played for, in a match to `points`."""
        return Stakes(points)

    def most_points(self, points: int) -> int:
        """What the worst defeat costs in one game of a match to `points`."""
        return self.most_points_without_cube * self.highest_stakes(points).cube_value

    @cached_property
    def most_points_without_cube(self) -> int:
        winner, loser = Side.of({OFF: self.checkers}), Side.of({BAR: self.checkers})
        return self.win_points(Position(winner, loser), Stakes())

    def read_position(self, text: str) -> Position:
        """The position that a text describes. Raises InputError if it cannot exist."""
        position = self.notation.read(text, self.checkers)
        self.check(position)
        return position

    def read_game(self, text: str, dice: Dice | None) -> Game:
        """The decision that a person means by a position's text, or by its ID, and dice."""
        return self.at(self.read_position(text), dice)

    def read_opening(self, text: str) -> Opening:
        """The same, for a game to start from. Raises InputError."""
        return Opening(self.check_opening(self.read_position(text)))

    def check_opening(self, position: Position) -> Position:
        """Return a position that has something left to play, or raise InputError."""
        self.before_a_turn(position)
        return position

    def write_id(self, game: Game) -> str | None:
        """The ID by which other programs know this moment, if the variant has such IDs."""
        return None

    def at(self, position: Position, dice: Dice | None) -> Game:
        """A single game in which seat 0 is to move in this position."""
        if self.has_dice and dice is None:
            raise InputError(f"{self.name} needs dice, such as 3-1")
        if dice is not None and not self.has_dice:
            raise InputError(f"{self.name} is played without dice")
        return self.before_a_turn(position)._replace(phase=Phase.MOVE, dice=dice)

    def before_a_turn(self, position: Position) -> Game:
        """A single game in which seat 0 is to roll in this position, or with no dice to move."""
        if self.is_over(position):
            raise InputError("the game is over in that position: a side has no checkers left")
        return Game(position, 0, self._first_phase, self.next_stakes(Stakes(), (0, 0)))
