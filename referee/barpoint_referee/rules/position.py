"""Where the checkers are: the immutable values that every variant works on."""

from collections.abc import Mapping
from typing import NamedTuple

# A place is a point, from 1 to 24, or one of these.
OFF = 0
BAR = 25
RESERVE = 26
SCORED_LAST = 27  # Grasshopper's marker: not a place, but stored like one
SIDE_SIZE = 28

POINTS = range(1, 25)


class Side(bytes):
    """One seat's checkers. `side[point]` is the number on that point, from 1 to 24.

    It is a string of bytes because those are quick to hash, slice and compare.
    """

    __slots__ = ()

    @classmethod
    def of(cls, counts: Mapping[int, int]) -> "Side":
        """The side with these counts at these places, and none elsewhere."""
        return cls(counts.get(place, 0) for place in range(SIDE_SIZE))

    @property
    def points(self) -> tuple[int, ...]:
        """The checkers on each point, as in the protocol: `points[0]` is point 1."""
        return tuple(self[1:BAR])

    @property
    def reserve(self) -> int:
        """Checkers that have not entered yet."""
        return self[RESERVE]

    @property
    def bar(self) -> int:
        """Checkers that were hit and must enter again."""
        return self[BAR]

    @property
    def off(self) -> int:
        """Checkers that have left the game."""
        return self[OFF]

    @property
    def in_game(self) -> int:
        """Checkers that are not off."""
        return sum(self[1:SCORED_LAST])

    @property
    def scored_last(self) -> bool:
        """Grasshopper: whether this seat wins if it scores next."""
        return bool(self[SCORED_LAST])

    def __repr__(self) -> str:
        return f"Side.of({ {place: count for place, count in enumerate(self) if count} })"

    __str__ = __repr__


class Position(NamedTuple):
    """Both sides, as one seat sees them. Each side is in its own seat's numbering."""

    you: Side
    opponent: Side

    def swapped(self) -> "Position":
        """The same position as the other seat sees it."""
        return Position(self.opponent, self.you)
