"""Positions and dice as text. A position is `SIDE | SIDE`, the seat that acts first."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.position import OFF, SCORED_LAST, Position, Side

STEP_MARK = re.compile("->|[-/\\u2013\\u2014\\u2192]")
"""What people put between the two places of a step: a slash, a dash or an arrow."""


@dataclass(frozen=True)
class Notation:
    """What one variant calls its places."""

    names: Mapping[int, str]  # in the order that they are written
    summary: str  # of the names, for error messages

    @cached_property
    def places(self) -> Mapping[str, int]:
        """The place of each name, in lower case."""
        return {name.lower(): place for place, name in self.names.items()}

    def write(self, position: Position) -> str:
        """The text of a position."""
        return " | ".join(self._write_side(side) for side in position)

    def read(self, text: str, checkers: int) -> Position:
        """The position that a text describes, with `checkers` a side."""
        if len(text) > limits.POSITION_CHARACTERS:
            raise InputError(f"the position is over {limits.POSITION_CHARACTERS} characters long")
        sides = text.split("|")
        if len(sides) != 2:
            raise InputError(
                f"cannot read the position {quoted(text)}: write two sides with | between them"
            )
        return Position(*(self._read_side(side, checkers) for side in sides))

    def _write_side(self, side: Side) -> str:
        words = [
            name if side[place] == 1 else f"{name}:{side[place]}"
            for place, name in self.names.items()
            if side[place]
        ]
        return " ".join(words if side.in_game else ["-", *words])

    def _read_side(self, text: str, checkers: int) -> Side:
        words = re.sub(r"\s*:\s*", ":", text.lower()).replace(",", " ").split()
        if not words:
            raise InputError("a side of the position is empty: write - if it has no checkers left")
        counts: Counter[int] = Counter()
        for word in words:
            if word != "-":
                place, count = self._read_word(word)
                counts[place] += count
        if counts[SCORED_LAST] > 1:
            raise InputError("a side has the word scored more than once")
        in_game = counts.total() - counts[SCORED_LAST]
        if in_game and "-" in words:
            raise InputError("a side with - has no checkers left, so it cannot list any")
        if in_game > checkers:
            raise InputError(f"a side has {in_game} checkers, and the most is {checkers}")
        return Side.of({**counts, OFF: checkers - in_game})

    def _read_word(self, word: str) -> tuple[int, int]:
        name, colon, count = word.partition(":")
        if name not in self.places:
            raise InputError(f"unknown place {quoted(name)} in the position: use {self.summary}")
        if colon and not re.fullmatch(r"[0-9]{1,3}", count):
            raise InputError(f"cannot read the count in {quoted(word)}: write it as in {name}:2")
        return self.places[name], int(count) if colon else 1


def read_dice(text: str) -> Dice:
    """Read a roll written as 3-1, 31, (3, 1) or the like."""
    found = re.fullmatch(r"([1-6])\s*[-,/:\u2013]?\s*([1-6])", text.strip().strip("()[]"))
    if not found:
        raise InputError(f"cannot read the dice {quoted(text)}: write two from 1 to 6, as in 3-1")
    return int(found[1]), int(found[2])


def write_dice(dice: Sequence[int]) -> str:
    """Write a roll as 3-1."""
    return "-".join(map(str, dice))
