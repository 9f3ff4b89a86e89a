"""What a judge must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.game import Game


class Opinion(NamedTuple):
    """What a moment of a game is worth to one seat, in the terms of an Answer."""

    value: float
    win_chance: float | None = None
    match_chance: float | None = None

    def for_seat_0(self, seat: int) -> "Opinion":
        """Given as that seat sees it."""
        if seat == 0:
            return self
        return Opinion(
            -self.value, *(None if chance is None else 1 - chance for chance in self[1:])
        )


class Review(NamedTuple):
    """What a judge thinks of an action."""

    best: int  # the index of its own choice
    error: float  # in points at a cube of 1, and not below 0
    after: Opinion  # seat 0's, of the game after the action that was taken


class Judge(ABC):
    """It is shown single moments, and never a log. Its methods raise InputError if it fails."""

    @abstractmethod
    def opinions(self, terms: Terms, games: Sequence[Game]) -> list[Opinion]:
        """Seat 0's, of each of the moments that one draw of chance can lead to."""

    @abstractmethod
    def review(self, terms: Terms, game: Game, index: int) -> Review:
        """Of one action, in a decision that has several."""

    def close(self) -> None:  # noqa: B027
        """Stop whatever it started."""


def mean_opinion(opinions: Sequence[Opinion], odds: Sequence[float]) -> Opinion:
    """It has a chance only if all of them have."""

    def mean(figures: Sequence[float | None]) -> float | None:
        weighted = [f * odd for f, odd in zip(figures, odds, strict=True) if f is not None]
        return sum(weighted) / sum(odds) if len(weighted) == len(odds) else None

    value, win_chance, match_chance = map(mean, zip(*opinions, strict=True))
    return Opinion(value or 0.0, win_chance, match_chance)
