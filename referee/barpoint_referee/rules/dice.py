"""Rolls: their odds and their text."""

import re
from collections.abc import Sequence

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.game import Dice

ROLLS: tuple[tuple[Dice, float], ...] = tuple(
    ((high, low), (1 if high == low else 2) / 36)
    for high in range(1, 7)
    for low in range(1, high + 1)
)
"""The 21 different rolls, each with its probability."""


def read_dice(text: str) -> Dice:
    """Read a roll written as 3-1, 31, (3, 1) or the like."""
    found = re.fullmatch(r"([1-6])\s*[-,/:\u2013]?\s*([1-6])", text.strip().strip("()[]"))
    if not found:
        raise InputError(f"cannot read the dice {quoted(text)}: write two from 1 to 6, as in 3-1")
    return int(found[1]), int(found[2])


def write_dice(dice: Sequence[int]) -> str:
    """Write a roll as 3-1."""
    return "-".join(map(str, dice))
