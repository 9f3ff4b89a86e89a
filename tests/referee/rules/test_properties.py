"""What holds in every variant, checked on seeded random play."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from barpoint_referee.errors import InputError
from barpoint_referee.match.answers import Refusal, read_text
from barpoint_referee.rules.variants import VARIANTS, make_variant
from tests.referee.match.driver import Table, random_table
from tests.support.effort import EFFORT

pytestmark = pytest.mark.parametrize("name", VARIANTS)

MOST_DECISIONS = 5000


def decisions(name, seeds):
    """Every decision of some random games, each of which must end."""
    for seed in seeds:
        rng = random.Random(seed)
        table = random_table(name, rng)
        for _ in range(MOST_DECISIONS):
            yield table.match.terms.variant, table.match.decision
            table.play(rng.randrange(len(table.match.decision.actions)))
            if table.ended:
                break
        assert table.ended, f"the game of seed {seed} does not end"


def test_every_game_ends_and_keeps_its_checkers_in_possible_positions(name):
    for variant, decision in decisions(name, range(5 * EFFORT)):
        position = decision.game.position
        assert [side.in_game + side.off for side in position] == [variant.checkers] * 2
        assert variant.read_position(variant.notation.write(position)) == position
        assert -1 <= variant.estimate(position) <= 1


def test_its_busiest_position_can_exist_and_has_actions(name):
    variant = make_variant(name)
    text, dice = variant.busiest_position
    assert variant.actions(variant.at(variant.read_position(text), dice))


def test_every_listed_action_reads_back_as_itself_and_conserves_the_checkers(name):
    for variant, decision in decisions(name, range(100, 100 + EFFORT)):
        actions = decision.actions
        assert actions.texts() == [actions.text(index) for index in range(len(actions))]
        assert actions.outcomes() == [actions.outcome(index) for index in range(len(actions))]
        # Reading a play scans the list, so the longer lists are sampled.
        for index in range(0, len(actions), 1 + len(actions) // 20):
            assert read_text(actions.text(index), actions) == index
            after = variant.after_action(decision.game, actions, index)
            assert after.seen_by(decision.seat) == actions.outcome(index)
            assert [side.in_game + side.off for side in after.position] == [variant.checkers] * 2
            variant.check(after.position)


PIECES = ["in", "bar", "off", "out", "A1", "B2", "0", "6", "19", "24", "25", *"/*,:|- ", "(2)"]
ODD = ["\n", "\r", "\x00", "\x1b", "\x85", "\u2028", "\u2192", "\u0663", "é", "?", "x"]
TEXTS = st.lists(st.sampled_from(PIECES + ODD), max_size=10).map("".join)


@settings(max_examples=50 * EFFORT)
@given(text=TEXTS)
def test_any_text_is_understood_or_refused_in_one_line(name, text):
    match = Table(name, random_opening=6).match
    choice = read_text(text, match.decision.actions)
    messages = [choice.message] if isinstance(choice, Refusal) else []
    try:
        match.terms.variant.read_position(text)
    except InputError as error:
        messages.append(str(error))
    assert messages
    assert all(len(message.splitlines()) == 1 for message in messages)
