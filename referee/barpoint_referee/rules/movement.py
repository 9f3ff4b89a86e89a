"""Moving with dice, as Acey-Deucey and backgammon share it.

The mover's side is one integer, a board, with a byte for each place and, above those, a bit for
each point where it has hit. So a step is one addition, and equal positions are equal boards.
A set of places is a small integer with a bit for each.

A roll can have thousands of plays, and most are never looked at. So they are kept as branches:
the steps of all dice but the last, and the set of places from which the last can be played.
"""

from collections.abc import Iterator

from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.position import BAR, OFF, POINTS, RESERVE, SIDE_SIZE, Position, Side

HOME = range(1, 7)
PLACE_NAMES = {RESERVE: "in", BAR: "bar", **{p: str(p) for p in reversed(POINTS)}, OFF: "off"}

_HITS_SHIFT = 8 * SIDE_SIZE
_PLACES_MASK = (1 << _HITS_SHIFT) - 1
_ON_BAR, _IN_RESERVE = 1 << BAR, 1 << RESERVE
_PAST_HOME = 1 << HOME.stop
_ANYWHERE = (1 << RESERVE + 1) - 2
_ONE_OR_MORE, _TWO_OR_MORE = (b"0" * least + b"1" * (256 - least) for least in (1, 2))


Step = tuple[int, int, int, int, int, str]
"""One checker moved by one die. A plain tuple, since those are the quickest to unpack:

what it adds to a board; the board's bit for a hit on its target; a mask of the board's count on
its source; its source and its target, each as a set of places (empty for off); and its text.
"""


class _Die:
    """One die against one opponent, whose closed points never change during a play."""

    __slots__ = ("exact", "lone", "movers", "pips", "steps")

    def __init__(self, pips: int, closed: int, lone: int, exact_bear_off: bool) -> None:
        self.lone = lone  # where it would hit
        self.pips = pips
        self.exact = exact_bear_off
        self.steps = _STEPS[pips]
        movers = ~(closed << pips) & _IN_RESERVE - (2 << pips)
        self.movers = movers | _IN_RESERVE if movers & _ON_BAR else movers  # these enter alike

    def sources(self, held: int) -> int:
        """The places from which it can be played, given those that hold checkers."""
        if held & _ON_BAR:
            return self.movers & _ON_BAR
        if held >= _PAST_HOME:
            return self.movers & held
        if held >> self.pips or self.exact:
            return held & (self.movers | 1 << self.pips)
        return 1 << held.bit_length() >> 1  # a die higher than every checker takes the highest


Branch = tuple[int, _Die, int, int, tuple[Step, ...]]
"""The sources for the last die, and that die; then the board, held places and steps before it."""

Play = tuple[int, tuple[Step, ...]]
"""A board, and the steps that reach it."""


def playable_stages(position: Position, dice: Dice, exact_bear_off: bool) -> list[list[Branch]]:
    """The ways to use part or all of a roll. The rules demand the last that is not empty."""
    you, opponent = position
    board = int.from_bytes(you, "little")
    held = int(you[RESERVE:OFF:-1].translate(_ONE_OR_MORE), 2) << 1
    closed = int(opponent[1:BAR].translate(_TWO_OR_MORE), 2) << 1
    lone = int(opponent[1:BAR].translate(_ONE_OR_MORE), 2) << 1 ^ closed
    low_pips, high_pips = dice if dice[0] < dice[1] else (dice[1], dice[0])
    high = _Die(high_pips, closed, lone, exact_bear_off)
    high_sources = high.sources(held)
    high_only: list[Branch] = [(high_sources, high, board, held, ())] if high_sources else []
    if low_pips == high_pips:
        stages = [high_only]
        while stages[-1] and len(stages) < 4:
            stages.append(_grown(stages[-1], high, _ANYWHERE))
        return stages
    low = _Die(low_pips, closed, lone, exact_bear_off)
    low_sources = low.sources(held)
    low_only: list[Branch] = [(low_sources, low, board, held, ())] if low_sources else []
    if held < _ON_BAR and (held >> HOME.stop).bit_count() > 1:
        return [low_only, high_only, _both_in_midgame(board, held, high, low)]
    # Two steps that could each go first reach one board in either order, so one order is enough.
    both = _grown(high_only, low, _ANYWHERE) + _grown(low_only, high, ~high_sources)
    return [low_only, high_only, _without_repeats(both, low)]


def play_of(branch: Branch, number: int) -> Play:
    """A branch's plays are numbered from the rearmost source to the foremost."""
    sources, die, board, _, path = branch
    while number:
        sources ^= 1 << sources.bit_length() - 1
        number -= 1
    change, hit, _, _, target, _text = step = die.steps[sources.bit_length()]
    return board + change | hit if target & die.lone else board + change, (*path, step)


def every_board(branches: list[Branch]) -> Iterator[int]:
    for sources, die, board, _, _ in branches:
        while sources:
            change, hit, _, source, target, _text = die.steps[sources.bit_length()]
            sources ^= source
            yield board + change | hit if target & die.lone else board + change


def every_text(branches: list[Branch]) -> Iterator[str]:
    for sources, die, board, _, path in branches:
        start = write_play((board, path)) + " " if path else ""
        while sources:
            _, hit, _, source, target, text = die.steps[sources.bit_length()]
            sources ^= source
            yield f"{start}{text}*" if target & die.lone and not board & hit else start + text


def plays_to(side: Side, branches: list[Branch]) -> Iterator[tuple[int, int]]:
    """The plays that leave the mover's checkers so, each by its branch's number and its own."""
    wanted = int.from_bytes(side, "little")
    for number, (sources, die, board, _, _) in enumerate(branches):
        source = _SOURCES[die.pips].get(wanted - (board & _PLACES_MASK), 0)
        if source & sources:
            yield number, (sources >> source.bit_length()).bit_count()


def _grown(branches: list[Branch], die: _Die, allowed: int) -> list[Branch]:
    """Take each branch's last step in every way, where `die` can then be played too."""
    grown, lone = [], die.lone
    for sources, last_die, board, held, path in branches:
        steps = last_die.steps
        while sources:
            change, hit, source_byte, source, target, _text = step = steps[sources.bit_length()]
            sources ^= source
            after = board + change | hit if target & lone else board + change
            now_held = held | target if after & source_byte else held ^ source | target
            next_sources = die.sources(now_held) & allowed
            if die is last_die and source != _ON_BAR:
                next_sources &= 2 * source - 1  # a double goes from back to front, so never repeats
            if next_sources:
                grown.append((next_sources, die, after, now_held, path + (step,)))  # noqa: RUF005
    return grown


def _both_in_midgame(board: int, held: int, high: _Die, low: _Die) -> list[Branch]:
    """The same plays as the general way, where no checker can enter or bear off in this turn.

    Then two plays are alike only if each amounts to one checker's move by both dice, with no hit
    on the way. The one that is kept moves that checker by the high die first.
    """
    branches: list[Branch] = []
    sources, lone = high.movers & held, high.lone
    quiet = sources & ~(lone << high.pips)  # from where the high die hits nothing
    while sources:
        change, hit, source_byte, source, target, _text = step = high.steps[sources.bit_length()]
        sources ^= source
        after = board + change | hit if target & lone else board + change
        now_held = held | target if after & source_byte else held ^ source | target
        if next_sources := low.movers & now_held & ~((source << low.pips) & quiet):
            branches.append((next_sources, low, after, now_held, (step,)))
    # The low die need go first only to reach a new point, from which that checker goes on.
    going_on = low.movers & held & ((high.movers & ~held) << low.pips)
    if low_first := going_on & (~quiet | (lone << low.pips)):
        branches += _grown([(low_first, low, board, held, ())], high, ~held)
    return branches


def _without_repeats(branches: list[Branch], low: _Die) -> list[Branch]:
    """Drop each play of two different dice that reaches the board of an earlier one.

    That takes two steps that join up, or two that enter, or one that bears off.
    """
    kept, boards, lone = [], set(), low.lone
    for branch in branches:
        sources, die, board, held, path = branch
        suspects = sources
        if die is low and held >= _PAST_HOME:
            _, _, _, source, target, _text = path[0]
            suspects &= target | source << die.pips | _IN_RESERVE
        while suspects:
            change, hit, _, source, target, _text = die.steps[suspects.bit_length()]
            suspects ^= source
            after = board + change | hit if target & lone else board + change
            if after in boards:
                sources ^= source
                branch = (sources, die, board, held, path)
            boards.add(after)
        if sources:
            kept.append(branch)
    return kept


def _steps_of(pips: int) -> dict[int, Step]:
    """The step from each source, by the bit length of the set of that source."""
    steps = {}
    for source in range(1, RESERVE + 1):
        target = max(min(source, BAR) - pips, OFF)
        steps[source + 1] = (
            (1 << 8 * target) - (1 << 8 * source),
            1 << _HITS_SHIFT + target,
            0xFF << 8 * source,
            1 << source,
            1 << target if target else 0,
            f"{PLACE_NAMES[source]}/{PLACE_NAMES[target]}",
        )
    return steps


_STEPS = {pips: _steps_of(pips) for pips in range(1, 7)}
_SOURCES = {  # of each die's steps, by what they add to a board
    pips: {step[0]: step[3] for step in steps.values()} for pips, steps in _STEPS.items()
}


def hits_of(board: int) -> list[int]:
    """The points, in the mover's numbering, where it has hit."""
    hits, points = board >> _HITS_SHIFT, []
    while hits:
        points.append(hits.bit_length() - 1)
        hits ^= 1 << points[-1]
    return points


def position_after(board: int, opponent: Side) -> Position:
    """The position that a board stands for, given the opponent's side before the play."""
    if board > _PLACES_MASK:
        theirs = bytearray(opponent)
        for point in hits_of(board):
            theirs[25 - point] = 0
            theirs[BAR] += 1
        board, opponent = board & _PLACES_MASK, Side(theirs)
    return Position(Side(board.to_bytes(SIDE_SIZE, "little")), opponent)


def write_play(play: Play) -> str:
    """A play's text: one step for each die, with `*` where it hits."""
    board, steps = play
    words = []
    for _, hit, _, _, _, text in steps:
        words.append(text + "*" if board & hit else text)
        board &= ~hit
    return " ".join(words)
