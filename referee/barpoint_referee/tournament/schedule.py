"""The values that describe who plays whom."""

from enum import Enum
from typing import NamedTuple


class Format(Enum):
    """How a tournament's rounds are paired."""

    ROUND_ROBIN = "round-robin"
    GAUNTLET = "gauntlet"  # the first bot against each of the others
    SWISS = "swiss"
    KNOCKOUT = "knockout"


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
