"""Agreement with a separate implementation of the rules."""

from collections import Counter

import pytest

from barpoint_referee.position import SCORED_LAST
from barpoint_referee.state import State
from barpoint_referee.variants import VARIANTS
from tests.referee.boards import Board
from tests.support.vectors import read_vectors


def checkers(position):
    """A position without its `scored` mark, which the vectors do not write after a bear-off."""
    return tuple(side[:SCORED_LAST] for side in position)


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_vector_has_exactly_the_listed_results(variant):
    for vector in read_vectors(variant):
        dice = tuple(vector["dice"]) if "dice" in vector else None
        board = Board(variant, vector["position"], dice, **vector["rules"])
        found = [checkers(outcome) for outcome in board.choices.outcomes()]
        wanted = [checkers(board.variant.read_position(text)) for text in vector["results"]]
        assert sorted(found) == sorted(wanted), vector
        if "actions" in vector:
            by_action = dict(zip(board.choices.texts(), found, strict=True))
            assert by_action == dict(zip(vector["actions"], wanted, strict=True)), vector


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
