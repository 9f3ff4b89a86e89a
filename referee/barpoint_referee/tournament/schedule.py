"""The values that describe who plays whom."""

import itertools
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple


class Format(Enum):
    """How a tournament's rounds are paired."""

    ROUND_ROBIN = "round-robin"
    GAUNTLET = "gauntlet"  # the first bot against each of the others
    SWISS = "swiss"
    KNOCKOUT = "knockout"

    @property
    def goes_by_results(self) -> bool:
        """Whether a round waits for the one before it."""
        return self in (Format.SWISS, Format.KNOCKOUT)


class Tie(NamedTuple):
    """Two bots' matches in one round. Seats alternate, from `first` in seat 0."""

    first: str
    second: str


class Round(NamedTuple):
    """The ties and byes of one round. Once it is paired, no later ruling changes it."""

    number: int
    ties: tuple[Tie, ...]
    byes: tuple[str, ...] = ()


class Fixture(NamedTuple):
    """One scheduled match. Its round and slot name it within the tournament."""

    round: int
    slot: int
    pair: int
    bots: tuple[str, str]
    number: int = 0  # how many of its tie's matches come before it
    opening: int = 0  # how many of a book's positions do


class Slots:
    """One tie's slots, in rising order.

    A round's ties lie one after another. So if they are extended, each gets a block beyond them.
    """

    __slots__ = ("blocks",)

    def __init__(self, *blocks: range) -> None:
        self.blocks = blocks

    def __len__(self) -> int:
        return sum(map(len, self.blocks))

    def __iter__(self) -> Iterator[int]:
        return itertools.chain(*self.blocks)

    def __contains__(self, slot: int) -> bool:
        return any(slot in block for block in self.blocks)

    def before(self, slot: int) -> int:
        """How many of them are lower."""
        return sum(len(range(block.start, min(block.stop, slot))) for block in self.blocks)

    def after(self, count: int) -> Iterator[int]:
        """All but so many of the first."""
        for block in self.blocks:
            yield from block[count:]
            count = max(0, count - len(block))
