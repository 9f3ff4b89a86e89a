"""Asking the rules about a position that is written as text."""

import pytest

from barpoint_referee.errors import IllegalActionError
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_referee.state import State
from tests.referee.rules import plain_rules as plain


def plain_rules_of(name, options):
    """A variant that only starts differently has the plain rules of the one that it is built on."""
    if name in plain.PLAIN:
        return plain.plain_rules(name, options)
    base = next(each.name for each in VARIANTS[name].__mro__ if each.name in plain.PLAIN)
    side = make_variant(name).starting_side
    start = tuple(place for place, count in enumerate(side) for _ in range(count))
    return plain.PLAIN[base](start, **options)


class Board:
    """One decision of seat 0. Unlike a State, it does not pass a seat that has no action."""

    def __init__(self, variant, position, dice=None, **rules):
        self.variant = make_variant(variant, rules)
        self.game = self.variant.at(self.variant.read_position(position), dice)
        self.choices = self.variant.actions(self.game)

    @property
    def actions(self):
        return set(self.choices.texts())

    @property
    def results(self):
        return {self.variant.notation.write(outcome) for outcome in self.choices.outcomes()}

    def after(self, text):
        """The position after an action, with the seat that acted still first."""
        return self.variant.notation.write(self.choices.outcome(self.choices.find(text)))

    def refusal(self, text, error=IllegalActionError):
        with pytest.raises(error) as raised:
            self.choices.find(text)
        return str(raised.value)

    def play(self, *steps):
        """The State after some actions and rolls, by whichever seat is due."""
        state = State(self.variant, self.game)
        for step in steps:
            state = state.after_roll(step) if isinstance(step, tuple) else state.after(step)
        return state
