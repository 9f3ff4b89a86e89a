"""Moving with dice, as Acey-Deucey and backgammon share it.

While plays are generated, the mover's side is one integer, with a byte for each place and,
above those, a bit for each point where it has hit. A step is then one addition, and two
plays that reach the same position are the same dictionary key.
"""

from typing import NamedTuple

from barpoint_referee.game import Dice
from barpoint_referee.position import BAR, OFF, POINTS, RESERVE, SIDE_SIZE, Position, Side

HOME = range(1, 7)
PLACE_NAMES = {RESERVE: "in", BAR: "bar", **{p: str(p) for p in reversed(POINTS)}, OFF: "off"}

_HITS_SHIFT = 8 * SIDE_SIZE
_CHECKERS = (1 << _HITS_SHIFT) - 1


def _mask(*places: int) -> int:
    return sum(0xFF << 8 * place for place in places)


_ON_BAR = _mask(BAR)
_NOT_HOME = _mask(*range(HOME.stop, RESERVE + 1))
_ABOVE = [_mask(*range(point + 1, HOME.stop)) for point in range(HOME.stop)]


class Step(NamedTuple):
    """One checker moved by one die."""

    source_mask: int  # nonzero in a board that has a checker on the source
    change: int  # adding this to a board moves the checker
    hit: int  # the bit of the point, if the opponent has a lone checker there
    text: str

    @classmethod
    def between(cls, source: int, target: int, *, hits: bool = False) -> "Step":
        change = (1 << 8 * target) - (1 << 8 * source)
        hit = 1 << _HITS_SHIFT + target if hits else 0
        return cls(_mask(source), change, hit, f"{PLACE_NAMES[source]}/{PLACE_NAMES[target]}")


def _landings(source: int, die: int) -> tuple[int, tuple[Step, Step]]:
    """The opponent's number for the target, and the step for 0 and for 1 checker of theirs."""
    target = min(source, BAR) - die
    return 25 - target, (Step.between(source, target), Step.between(source, target, hits=True))


_ENTRIES = {die: _landings(BAR, die) for die in range(1, 7)}
_MOVES = {
    die: [_landings(source, die) for source in (RESERVE, *range(24, die, -1))]
    for die in range(1, 7)
}
_BEAR_OFFS = {point: Step.between(point, OFF) for point in HOME}

Boards = dict[int, tuple[Step, ...]]
"""Each board that can be reached, with the first steps found that reach it."""


def legal_plays(position: Position, dice: Dice, *, exact_bear_off: bool) -> Boards:
    """Every play that uses as many dice as any could. Empty if no die can be used."""
    stages = playable_stages(position, dice, exact_bear_off=exact_bear_off)
    return next((boards for boards in reversed(stages) if boards), {})


def playable_stages(position: Position, dice: Dice, *, exact_bear_off: bool) -> list[Boards]:
    """The ways to use part or all of a roll. The rules demand the last that is not empty."""
    start: Boards = {int.from_bytes(position.you, "little"): ()}
    high = _Die(max(dice), position.opponent, exact_bear_off)
    if dice[0] == dice[1]:
        stages = [high.played_from(start)]
        for _ in range(3):
            stages.append(high.played_from(stages[-1]))
        return stages
    low = _Die(min(dice), position.opponent, exact_bear_off)
    high_only, low_only = high.played_from(start), low.played_from(start)
    both = low.played_from(high_only)
    for board, steps in high.played_from(low_only).items():
        both.setdefault(board, steps)
    return [low_only, high_only, both]


class _Die:
    """The steps that one die allows against one opponent, whose closed points never change."""

    def __init__(self, pips: int, opponent: Side, exact_bear_off: bool) -> None:
        self._pips = pips
        self._exact_bear_off = exact_bear_off
        theirs, steps = _ENTRIES[pips]
        self._entries = [steps[opponent[theirs]]] if opponent[theirs] < 2 else []
        self._moves = [steps[opponent[at]] for at, steps in _MOVES[pips] if opponent[at] < 2]

    def played_from(self, boards: Boards) -> Boards:
        reached: Boards = {}
        for board, steps in boards.items():
            if board & _ON_BAR:
                candidates = self._entries
            elif board & _NOT_HOME:
                candidates = self._moves
            else:
                candidates = self._moves + self._bear_offs(board)
            for step in candidates:
                if board & step.source_mask:
                    after = board + step.change | step.hit
                    if after not in reached:
                        reached[after] = (*steps, step)
        return reached

    def _bear_offs(self, board: int) -> list[Step]:
        point = self._pips
        if not self._exact_bear_off:
            while point > 1 and not board & _ABOVE[point - 1]:
                point -= 1  # a die higher than every checker takes the highest
        return [_BEAR_OFFS[point]]


def checkers_of(board: int) -> Side:
    """The mover's side on a board."""
    return Side((board & _CHECKERS).to_bytes(SIDE_SIZE, "little"))


def hits_of(board: int) -> list[int]:
    """The points, in the mover's numbering, where it has hit."""
    hits = board >> _HITS_SHIFT
    return [point for point in POINTS if hits >> point & 1] if hits else []


def position_after(board: int, opponent: Side) -> Position:
    """The position that a board stands for, given the opponent's side before the play."""
    if hits := hits_of(board):
        theirs = bytearray(opponent)
        for point in hits:
            theirs[25 - point] = 0
        theirs[BAR] += len(hits)
        opponent = Side(theirs)
    return Position(checkers_of(board), opponent)


def write_play(steps: tuple[Step, ...]) -> str:
    """A play's text: one step for each die, with `*` where it hits."""
    words = []
    hits = 0
    for step in steps:
        words.append(step.text + "*" if step.hit & ~hits else step.text)
        hits |= step.hit
    return " ".join(words)
