"""Reading a play with dice, in any of the spellings that players and programs use."""

import re
from itertools import pairwise
from typing import NamedTuple

from barpoint_referee.errors import IllegalActionError, UnreadableActionError, quoted
from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.movement import PLACE_NAMES
from barpoint_referee.rules.notation import STEP_MARK, write_dice
from barpoint_referee.rules.position import BAR, OFF, RESERVE, Position, Side

_BAR_OR_RESERVE = RESERVE + 1  # what the number 25 means, until the position settles it
_PLACES = {
    **{name: place for place, name in PLACE_NAMES.items()},
    **{f"0{point}": point for point in range(10)},
    "25": _BAR_OR_RESERVE,
    "b": BAR,
    "0": OFF,
    "o": OFF,
}
_CHAIN = re.compile(r"(\w+(?:/\w+\*?)+)(?:\(([1-4])\)(\*?))?")
_ROLL_FIRST = re.compile(r"\s*([1-6])[-, ]?([1-6])\s*:")
# In turn, these bring a text to the form of _CHAIN.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (STEP_MARK.pattern, "/"),
        (r"([\s,;!?]|\.(?!\d))+", " "),
        (r" ?[x\u00d7]([1-4])\b", r"(\1)"),
        (r"(?<=\d)x", "*"),
        (r"(?<=[/(]) | (?=[/*()])", ""),
    )
]


class WrittenStep(NamedTuple):
    """A step as it was written, which may stand for several dice."""

    source: int
    target: int
    starred: bool

    def __str__(self) -> str:
        return f"{PLACE_NAMES.get(self.source, '25')}/{PLACE_NAMES.get(self.target, '25')}"

    @property
    def path(self) -> range:
        """The points that it crosses or lands on."""
        return range(max(self.target, 1), min(self.source, BAR))


class WrittenPlay(NamedTuple):
    """What a text says about a play."""

    steps: list[WrittenStep]
    you: Side  # where it leaves the mover's checkers
    hits: frozenset[int]  # the lone checkers that it lands on

    def allows(self, hits: tuple[int, ...]) -> bool:
        """Whether a play that hits on these points has all the hits that the text demands."""
        return self.hits.issubset(hits) and all(
            any(point in step.path for point in hits) for step in self.steps if step.starred
        )


def read_play(text: str, position: Position, dice: Dice) -> WrittenPlay:
    """Read a text, and check that each step is possible whatever the dice."""
    roll = _ROLL_FIRST.match(text)
    steps = _read_steps(text, roll.end() if roll else 0)
    if roll and sorted(map(int, roll.groups())) != sorted(dice):
        raise IllegalActionError(f"the roll is {write_dice(dice)}, and not {roll[1]}-{roll[2]}")
    you, opponent = bytearray(position.you), position.opponent
    for step in steps:
        if step.target >= min(step.source, BAR):
            raise IllegalActionError(f"{step} does not move forward")
        if step.target != OFF and opponent[25 - step.target] >= 2:
            raise IllegalActionError(f"{step} lands on point {step.target}, which is closed")
    for step in sorted(steps, key=_entering_first):
        source = step.source
        if source == _BAR_OR_RESERVE:
            source = RESERVE if you[RESERVE] and not you[BAR] else BAR
        if not you[source]:
            where = {BAR: "on the bar", RESERVE: "left to enter"}.get(source, f"on point {source}")
            raise IllegalActionError(f"{step} needs a checker of yours {where}")
        you[source] -= 1
        you[step.target] += 1
    landings = {step.target for step in steps} - {OFF}
    return WrittenPlay(steps, Side(you), frozenset(p for p in landings if opponent[25 - p] == 1))


def _entering_first(step: WrittenStep) -> tuple[int, bool]:
    """Order steps from the back, so that a checker reaches a point before it leaves it."""
    return -min(step.source, BAR), step.source == _BAR_OR_RESERVE


def _chains(text: str) -> list[str]:
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    words = text.split()
    if "/" in text or len(words) % 2:
        return words
    return [f"{source}/{target}" for source, target in zip(words[::2], words[1::2], strict=True)]


def _read_steps(text: str, start: int) -> list[WrittenStep]:
    steps: list[WrittenStep] = []
    for word in _chains(text[start:].lower()) or [""]:
        chain = _CHAIN.fullmatch(word)
        stops = (chain[1] + (chain[3] or "")).split("/") if chain else []
        if not chain or any(stop.rstrip("*") not in _PLACES for stop in stops):
            raise UnreadableActionError(
                f"cannot read the play {quoted(text)}: write steps as in 24/21 13/11 or bar/22"
            )
        steps += int(chain[2] or 1) * [
            WrittenStep(_PLACES[source.rstrip("*")], _PLACES[target.rstrip("*")], "*" in target)
            for source, target in pairwise(stops)
        ]
    return steps
