"""A book of positions for games to start from."""

from collections.abc import Sequence
from functools import cached_property

from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import seeded_secret
from barpoint_referee.rules.position import Position
from barpoint_referee.rules.variant import Variant

MOST_OPENINGS = 10_000


class Book:
    """A plan's openings. Each is read when it is needed, since a plan is loaded often."""

    def __init__(self, variant: Variant, texts: Sequence[str]) -> None:
        limits.check_range(len(texts), "the number of openings", 1, MOST_OPENINGS)
        self.texts = texts
        self._variant = variant

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def positions(self) -> frozenset[Position]:
        return frozenset(map(self.position, range(len(self))))

    def check(self) -> None:
        """Raise InputError if any cannot start a game."""
        for index in range(len(self)):
            self.position(index)

    def position(self, index: int) -> Position:
        try:
            return self._variant.read_opening(self.texts[index]).position
        except InputError as error:
            raise InputError(f"opening {index + 1}: {error}") from None

    def shuffled(self, seed: str) -> list[int]:
        """Its indexes, in an order that is the same in every release."""
        return sorted(range(len(self)), key=lambda index: seeded_secret(seed, f"book:{index}"))
