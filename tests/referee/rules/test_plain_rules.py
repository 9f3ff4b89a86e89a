"""Agreement with a separate implementation of the rules."""

from collections import Counter

import pytest

from barpoint_referee.rules.position import SCORED_LAST
from barpoint_referee.state import State
from tests.referee.rules.boards import Board
from tests.referee.rules.plain_rules import OPTIONS, cases


def checkers(position):
    """A position without its `scored` mark, which the plain rules do not keep."""
    return tuple(side[:SCORED_LAST] for side in position)


@pytest.mark.parametrize(("variant", "rules"), OPTIONS)
def test_each_decision_of_random_games_has_exactly_the_same_results(variant, rules):
    for case in cases(variant, rules, 1000):
        board = Board(variant, case.position, case.dice, **rules)
        found = [checkers(outcome) for outcome in board.choices.outcomes()]
        wanted = [checkers(board.variant.read_position(text)) for text in case.results]
        assert sorted(found) == sorted(wanted), case
        if case.actions is not None:
            by_action = dict(zip(board.choices.texts(), found, strict=True))
            assert by_action == dict(zip(case.actions, wanted, strict=True)), case


def test_grasshopper_has_the_known_numbers_of_opening_sequences():
    ways = Counter([State.start("grasshopper")])
    counts = [sum(state.action_count for state in ways)]
    for _ in range(5):
        previous, ways = ways, Counter()
        for state, count in previous.items():
            for index in range(state.action_count):
                ways[state.after(index)] += count
        counts.append(sum(count * state.action_count for state, count in ways.items()))
    assert counts == [6, 30, 300, 2_880, 34_920, 422_640]
