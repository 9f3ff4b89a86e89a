"""Moving with dice, as Acey-Deucey and backgammon share it.

The mover's side is one integer, a board, with a byte for each place and, above those, a bit for
each point where it has hit. So a step is one addition, and equal positions are equal boards.
A set of places is a small integer with a bit for each.

A roll can have thousands of plays, and most are never looked at. So they are kept as branches:
the steps of all dice but the last, and the set of places from which the last can be played.
"""

from collections.abc import Iterator
from dataclasses import dataclass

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


def _every_set(places: range) -> list[tuple[int, ...]]:
    """The places in each set of these, in the order of the sets' bits."""
    sets: list[tuple[int, ...]] = [()]
    for place in places:
        sets += [(place, *lower) for lower in sets]
    return sets


_LOW, _MIDDLE, _HIGH = (_every_set(range(first, first + 9)) for first in (0, 9, 18))


def _places_in(places: int) -> tuple[int, ...]:
    """Each place in a set, from the rearmost to the foremost.

    Looking up nine places at a time saves 3% of a decision over taking bit after bit.
    """
    return _HIGH[places >> 18] + _MIDDLE[places >> 9 & 511] + _LOW[places & 511]


def _set_of(counts: bytes, digits: bytes) -> int:
    """The places that have enough checkers, given their counts from the highest place down to 1.

    Reading the counts as binary digits saves 7% of a decision over a loop.
    """
    return int(counts.translate(digits), 2) << 1


@dataclass(frozen=True, slots=True)
class Step:
    """One checker moved by one die."""

    source: int  # as a set of places
    target: int  # the same, and empty for off
    text: str
    change: int  # what it adds to a board
    hit: int  # a board's bit for a hit on the target
    source_count: int  # a mask of a board's count on the source

    @classmethod
    def of(cls, source: int, pips: int) -> "Step":
        target = max(min(source, BAR) - pips, OFF)
        return cls(
            source=1 << source,
            target=1 << target if target else 0,
            text=f"{PLACE_NAMES[source]}/{PLACE_NAMES[target]}",
            change=(1 << 8 * target) - (1 << 8 * source),
            hit=1 << _HITS_SHIFT + target,
            source_count=0xFF << 8 * source,
        )

    def taken(self, board: int, lone: int) -> int:
        """The board after it, given the places of the opponent's lone checkers."""
        return board + self.change | self.hit if self.target & lone else board + self.change


_STEPS = {pips: {p: Step.of(p, pips) for p in range(1, RESERVE + 1)} for pips in range(1, 7)}
_SOURCES = {  # of each die's steps, by what they add to a board
    pips: {step.change: step.source for step in steps.values()} for pips, steps in _STEPS.items()
}


class _Die:
    """One die against one opponent, whose closed points never change during a play."""

    def __init__(self, pips: int, closed: int, lone: int, exact_bear_off: bool) -> None:
        self.pips = pips
        self.lone = lone  # where it would hit
        self.exact = exact_bear_off
        self.steps = _STEPS[pips]  # by their source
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
"""The sources for the last die, and that die; then the board, held places and steps before it.

A roll makes so many that a plain tuple saves 7% of a decision over a named one.
"""

Play = tuple[int, tuple[Step, ...]]
"""A board, and the steps that reach it."""


def playable_stages(
    position: Position, dice: Dice, exact_bear_off: bool, most_dice: int = 4
) -> list[list[Branch]]:
    """The ways to use part or all of a roll. The rules demand the last that is not empty."""
    you, opponent = position
    board = int.from_bytes(you, "little")
    held = _set_of(you[RESERVE:OFF:-1], _ONE_OR_MORE)
    theirs = opponent[1:BAR]  # the opponent's 1 is the mover's 24
    closed = _set_of(theirs, _TWO_OR_MORE)
    lone = _set_of(theirs, _ONE_OR_MORE) ^ closed
    low_pips, high_pips = sorted(dice)
    high = _Die(high_pips, closed, lone, exact_bear_off)
    high_sources = high.sources(held)
    high_only: list[Branch] = [(high_sources, high, board, held, ())] if high_sources else []
    if low_pips == high_pips:
        stages = [high_only]
        while stages[-1] and len(stages) < most_dice:
            stages.append(_extended(stages[-1], high, _ANYWHERE))
        return stages
    low = _Die(low_pips, closed, lone, exact_bear_off)
    low_sources = low.sources(held)
    low_only: list[Branch] = [(low_sources, low, board, held, ())] if low_sources else []
    if held < _ON_BAR and (held >> HOME.stop).bit_count() > 1:
        return [low_only, high_only, _both_in_midgame(board, held, high, low)]
    # Two steps that could each go first reach one board in either order, so one order is enough.
    both = _extended(high_only, low, _ANYWHERE) + _extended(low_only, high, ~high_sources)
    return [low_only, high_only, _without_repeats(both)]


def single_steps(position: Position, pips: int, exact_bear_off: bool) -> list[tuple[int, Position]]:
    """Each place from which one die can be played on its own, with the position after that."""
    branches = playable_stages(position, (pips, pips), exact_bear_off, most_dice=1)[0]
    return [
        (source, position_after(die.steps[source].taken(board, die.lone), position.opponent))
        for sources, die, board, _, _ in branches
        for source in _places_in(sources)
    ]


def play_of(branch: Branch, number: int) -> Play:
    """A branch's plays are numbered from the rearmost source to the foremost."""
    sources, die, board, _, path = branch
    step = die.steps[_places_in(sources)[number]]
    return step.taken(board, die.lone), (*path, step)


def every_board(branches: list[Branch]) -> Iterator[int]:
    """In one pass, which saves 9% of a decision whose prompt lists the outcomes."""
    for sources, die, board, _, _ in branches:
        for place in _places_in(sources):
            step = die.steps[place]
            yield step.taken(board, die.lone)


def every_text(branches: list[Branch]) -> list[str]:
    """Each branch's start is written once, which saves a fifth of such a decision."""
    texts = []
    for sources, die, board, _, path in branches:
        start = write_play((board, path)) + " " if path else ""
        for place in _places_in(sources):
            step = die.steps[place]
            hits = step.target & die.lone and not board & step.hit
            texts.append(f"{start}{step.text}*" if hits else start + step.text)
    return texts


def plays_to(side: Side, branches: list[Branch]) -> Iterator[tuple[int, int]]:
    """The plays that leave the mover's checkers so, each by its branch's number and its own.

    Looking the last step up, and not trying each, saves 7% of a decision that comes as text.
    """
    wanted = int.from_bytes(side, "little")
    for number, (sources, die, board, _, _) in enumerate(branches):
        source = _SOURCES[die.pips].get(wanted - (board & _PLACES_MASK), 0)
        if source & sources:
            yield number, (sources >> source.bit_length()).bit_count()


def _extended(branches: list[Branch], die: _Die, allowed: int) -> list[Branch]:
    """Take each branch's last step in every way, where `die` can then be played too."""
    longer = []
    for sources, last_die, board, held, path in branches:
        for place in _places_in(sources):
            step = last_die.steps[place]
            after = step.taken(board, die.lone)
            source = step.source
            now_held = (held if after & step.source_count else held ^ source) | step.target
            next_sources = die.sources(now_held) & allowed
            if die is last_die and source != _ON_BAR:
                next_sources &= 2 * source - 1  # a double goes from back to front, so never repeats
            if next_sources:
                longer.append((next_sources, die, after, now_held, (*path, step)))
    return longer


def _both_in_midgame(board: int, held: int, high: _Die, low: _Die) -> list[Branch]:
    """The same plays as the general way, where no checker can enter or bear off in this turn.

    Then two plays are alike only if each amounts to one checker's move by both dice, with no hit
    on the way. The one that is kept moves that checker by the high die first. Knowing that
    saves 4% of a decision.
    """
    branches: list[Branch] = []
    sources, lone = high.movers & held, high.lone
    quiet = sources & ~(lone << high.pips)  # from where the high die hits nothing
    for place in _places_in(sources):
        step = high.steps[place]
        after = step.taken(board, lone)
        now_held = (held if after & step.source_count else held ^ step.source) | step.target
        if next_sources := low.movers & now_held & ~((step.source << low.pips) & quiet):
            branches.append((next_sources, low, after, now_held, (step,)))
    # The low die need go first only to reach a new point, from which that checker goes on.
    going_on = low.movers & held & ((high.movers & ~held) << low.pips)
    if low_first := going_on & (~quiet | (lone << low.pips)):
        branches += _extended([(low_first, low, board, held, ())], high, ~held)
    return branches


def _without_repeats(branches: list[Branch]) -> list[Branch]:
    """Drop each play that reaches the board of an earlier one."""
    kept, boards = [], set()
    for sources, die, board, held, path in branches:
        for place in _places_in(sources):
            step = die.steps[place]
            after = step.taken(board, die.lone)
            if after in boards:
                sources ^= step.source
            boards.add(after)
        if sources:
            kept.append((sources, die, board, held, path))
    return kept


def hits_of(board: int) -> tuple[int, ...]:
    """The points, in the mover's numbering, where it has hit."""
    return _places_in(board >> _HITS_SHIFT)


def position_after(board: int, opponent: Side) -> Position:
    """The position that a board stands for, given the opponent's side before the play."""
    if board > _PLACES_MASK:
        theirs = bytearray(opponent)
        for point in hits_of(board):
            theirs[25 - point] = 0
            theirs[BAR] += 1
        board, opponent = board & _PLACES_MASK, Side(theirs)
    return Position(Side(board.to_bytes(SIDE_SIZE, "little")), opponent)


def packed_positions(branches: list[Branch], opponent: Side) -> bytes:
    """Each play's two sides. Making no Position of them saves a tenth of judging a roll."""
    after_hits: dict[int, bytes] = {0: opponent}
    sides: list[bytes] = []
    for board in every_board(branches):
        if (hits := board >> _HITS_SHIFT) not in after_hits:
            after_hits[hits] = position_after(board, opponent).opponent
        sides += (board & _PLACES_MASK).to_bytes(SIDE_SIZE, "little"), after_hits[hits]
    return b"".join(sides)


def write_play(play: Play) -> str:
    """A play's text: one step for each die, with `*` where it hits."""
    board, steps = play
    words = []
    for step in steps:
        if board & step.hit:
            words.append(step.text + "*")
            board ^= step.hit  # a later step to that point hits nothing
        else:
            words.append(step.text)
    return " ".join(words)
