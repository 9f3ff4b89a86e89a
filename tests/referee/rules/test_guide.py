"""What a newcomer is told of a game, and of an action."""

import pytest

from barpoint_referee.rules.variants import make_variant
from tests.referee.rules.boards import Board
from tests.referee.rules.test_plain_rules import EACH_OPTION


@pytest.mark.parametrize(("name", "options"), EACH_OPTION)
def test_every_option_changes_the_guide(name, options):
    assert make_variant(name, options).guide() != make_variant(name).guide()


@pytest.mark.parametrize(
    ("variant", "position", "dice", "action", "remark"),
    [
        ("backgammon", "24 | 2 4", (2, 1), "24/23*/21*", "hits 2 checkers to the bar"),
        ("backgammon", "24 | 4", (2, 1), "24/21*", "hits a checker to the bar"),
        ("backgammon", "24 | 9", (2, 1), "24/21", ""),
        ("grasshopper", "in | in", None, "in/A1", ""),
        ("grasshopper", "A1 B1 | in", None, "A1/B2", ""),
        ("grasshopper", "A1 B1 | in", None, "A1/B1", "builds a wall on B1"),
        ("grasshopper", "B1:2 | in", None, "B1/C2", "the crown leaves the wall on B1"),
        (
            "grasshopper",
            "B1:2 C1 | in",
            None,
            "B1/C1",
            "the crown leaves the wall on B1, and builds a wall on C1",
        ),
        ("grasshopper", "D1:2 | in", None, "D1/off", "bears off a wall, which scores"),
        ("grasshopper", "D1 | in", None, "D1/out", "discards a stranded checker"),
    ],
)
def test_a_remark_says_what_the_text_does_not(variant, position, dice, action, remark):
    board = Board(variant, position, dice)
    index = board.choices.find(action)
    said = board.variant.remark_on_action(board.choices.text(index), board.choices.outcome(index))
    assert said.startswith(remark)
    assert bool(said) == bool(remark)


def test_the_cube_and_the_bonus_of_a_1_2_are_put_in_words():
    backgammon, acey_deucey = make_variant("backgammon"), make_variant("acey-deucey")
    position = backgammon.read_position("24 | 8")
    assert "loses the game" in backgammon.remark_on_action("drop", position)
    assert "its 1-2 earned" in acey_deucey.remark_on_action("6-6", position)
    assert acey_deucey.remark_on_roll([2, 1]).endswith("if it is played in full")
    assert make_variant("acey-deucey", {"bonus": "always"}).remark_on_roll([1, 2]).endswith("roll")
    assert acey_deucey.remark_on_roll([3, 1]) == backgammon.remark_on_roll([2, 1]) == ""
