"""Moving with dice, as Acey-Deucey and backgammon share it.

While plays are generated, the mover's side is one integer, a board, with a byte for each place
and, above those, a bit for each point where it has hit. A step is then one addition, its rules
are two masks, and two plays that reach the same position are the same board.
"""

from collections.abc import Sequence
from functools import cache

from barpoint_referee.game import Dice
from barpoint_referee.position import (
    BAR,
    OFF,
    POINTS,
    RESERVE,
    SCORED_LAST,
    SIDE_SIZE,
    Position,
    Side,
)

HOME = range(1, 7)
PLACE_NAMES = {RESERVE: "in", BAR: "bar", **{p: str(p) for p in reversed(POINTS)}, OFF: "off"}

_HITS_SHIFT = 8 * SIDE_SIZE
_CHECKERS = (1 << _HITS_SHIFT) - 1
_SOURCES = (BAR, RESERVE, *reversed(POINTS))  # from the back
_AS_BITS = b"0" + b"1" * 255
_NEVER_HELD = SCORED_LAST  # a place in the opponent's side that is always empty with dice

Step = tuple[int, int, int, int, str]
"""One checker moved by one die. A plain tuple, since those are the quickest to unpack:

a mask of its source, which must hold a checker; a mask of the places that must all be empty; what
it adds to the board; the bit of the point, if it hits there; and its text.
"""

Play = tuple[int, tuple[Step, ...]]
"""A board, and the first steps found that reach it."""


def playable_stages(position: Position, dice: Dice, exact_bear_off: bool) -> list[list[Play]]:
    """The ways to use part or all of a roll. The rules demand the last that is not empty."""
    you, opponent = position
    start = int.from_bytes(you, "little")
    held = int(you.translate(_AS_BITS)[::-1], 2)  # a bit for each place: a small, quick integer
    high, low = dice if dice[0] > dice[1] else (dice[1], dice[0])
    high_steps = _open_steps(held, opponent, _step_table(high, low, exact_bear_off))
    if high == low:
        return _stages_of_a_double(start, high_steps)
    low_steps = _open_steps(held, opponent, _step_table(low, high, exact_bear_off))
    high_only, high_later = _first_steps(start, high_steps)
    low_only, _ = _first_steps(start, low_steps)
    both: dict[int, tuple[Step, ...]] = {}
    # Two steps that could each go first reach one board in either order, so one order is enough.
    for plays, steps in ((high_only, low_steps), (low_only, high_later)):
        for board, (first,) in plays:
            for step in steps:
                if board & step[0] and not board & step[1]:
                    both.setdefault(board + step[2] | step[3], (first, step))
    return [low_only, high_only, list(both.items())]


def _first_steps(start: int, steps: list[Step]) -> tuple[list[Play], list[Step]]:
    """The plays of one step, and the steps that can only come after another."""
    plays: list[Play] = []
    later = []
    for step in steps:
        if start & step[0] and not start & step[1]:
            plays.append((start + step[2] | step[3], (step,)))
        else:
            later.append(step)
    return plays, later


def _stages_of_a_double(start: int, steps: list[Step]) -> list[list[Play]]:
    """Steps are taken from the back forwards, so that each board is reached just once."""
    stages: list[list[Play]] = []
    plays: list[Play] = [(start, ())]
    onwards = {step[0]: steps[number:] for number, step in enumerate(steps)}
    while plays and len(stages) < 4:
        plays = [
            (board + step[2] | step[3], path + (step,))  # noqa: RUF005  (this form is quicker)
            for board, path in plays
            for step in (onwards[path[-1][0]] if path else steps)
            if board & step[0] and not board & step[1]
        ]
        stages.append(plays)
    return stages


_Row = tuple[int, int, tuple[Step, Step]]


def _open_steps(held: int, opponent: Side, table: Sequence[_Row]) -> list[Step]:
    """The steps that this roll could come to use. The opponent's closed points never change."""
    return [
        steps[theirs] for feeders, target, steps in table
        if held & feeders and (theirs := opponent[target]) < 2
    ]  # fmt: skip


@cache
def _step_table(die: int, other_die: int, exact_bear_off: bool) -> Sequence[_Row]:
    """For each source: the places from which the roll can bring a checker to it, the opponent's
    number for the target, and the step for no checker of theirs there and for one."""
    rows = []
    for source in _SOURCES:
        target = max(min(source, BAR) - die, OFF)
        if source < die and exact_bear_off:
            continue
        distances = range(other_die, (4 if die == other_die else 2) * other_die, other_die)
        feeders = [source, *(p for p in _SOURCES if min(p, BAR) - source in distances)]
        change = (1 << 8 * target) - (1 << 8 * source)
        text = f"{PLACE_NAMES[source]}/{PLACE_NAMES[target]}"
        quiet, hitting = (
            (_mask([source]), _mask(_must_be_empty(source, die)), change, hit, text)
            for hit in (0, 1 << _HITS_SHIFT + target)
        )
        rows.append(
            (
                sum(1 << place for place in feeders),
                25 - target if target else _NEVER_HELD,
                (quiet, hitting),
            )
        )
    return rows


def _must_be_empty(source: int, die: int) -> Sequence[int]:
    if source > die:
        return () if source == BAR else (BAR,)
    # To bear off, all must be home; and a die that is too high takes only the highest checker.
    return range(HOME.stop if source == die else source + 1, RESERVE + 1)


def _mask(places: Sequence[int]) -> int:
    return sum(0xFF << 8 * place for place in places)


def checkers_of(board: int) -> Side:
    """The mover's side on a board."""
    return Side((board & _CHECKERS).to_bytes(SIDE_SIZE, "little"))


def hits_of(board: int) -> list[int]:
    """The points, in the mover's numbering, where it has hit."""
    hits, points = board >> _HITS_SHIFT, []
    while hits:
        points.append(hits.bit_length() - 1)
        hits ^= 1 << points[-1]
    return points


def position_after(board: int, opponent: Side) -> Position:
    """The position that a board stands for, given the opponent's side before the play."""
    if board > _CHECKERS:
        theirs = bytearray(opponent)
        for point in hits_of(board):
            theirs[25 - point] = 0
            theirs[BAR] += 1
        board, opponent = board & _CHECKERS, Side(theirs)
    return Position(Side(board.to_bytes(SIDE_SIZE, "little")), opponent)


def write_play(steps: tuple[Step, ...]) -> str:
    """A play's text: one step for each die, with `*` where it hits."""
    words = []
    hits = 0
    for _, _, _, hit, text in steps:
        words.append(text + "*" if hit & ~hits else text)
        hits |= hit
    return " ".join(words)
