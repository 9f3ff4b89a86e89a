"""Positions as text, and the bad input that a person can give with one."""

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.rules.notation import read_dice
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.state import State

CLOSED_OUT = "bar 6:2 5:2 4:2 3:2 2:2 1:2"


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("grasshopper", "b1,a1 IN:12|SCORED c2:2,in:9", "in:12 A1 B1 | in:9 C2:2 scored"),
        ("grasshopper", "B1 B1 | in : 3", "B1:2 | in:3"),
        ("grasshopper", "- scored | D1", "- scored | D1"),
        ("acey-deucey", "9, 22:2, BAR, in:11 | 20 24 in:13", "in:11 bar 22:2 9 | in:13 24 20"),
        ("acey-deucey", "1:1 | -", "1 | -"),
    ],
)
def test_any_order_case_and_separator_is_read_and_one_spelling_is_written(name, text, written):
    variant = make_variant(name)
    assert variant.notation.write(variant.read_position(text)) == written


def test_checkers_that_are_not_listed_are_off():
    you, opponent = make_variant("acey-deucey").read_position("in:3 bar 1:2 | 7")
    assert (you.reserve, you.bar, you.points[0], you.off, opponent.off) == (3, 1, 2, 9, 14)


def test_both_grasshopper_seats_number_a1_to_d6_as_points_1_to_24():
    you, opponent = make_variant("grasshopper").read_position("A1 B1 | D6")
    assert (you[1], you[7], opponent[24]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("grasshopper", "in:14 A1 | in", "a side has 15 checkers, and the most is 14"),
        ("grasshopper", "B2 | B2", "both sides have checkers on B2"),
        ("grasshopper", "in | A3:2", "no wall can stand in quarter A"),
        ("grasshopper", "C1:3 | in", "C1 has 3 checkers"),
        ("grasshopper", "in scored | in scored", "only one side can have scored last"),
        ("grasshopper", "in:13 scored | in", "at least two checkers off"),
        ("grasshopper", "in scored scored | in", "more than once"),
        ("grasshopper", "bar | in", "unknown place 'bar' in the position: use in, A1 to D6"),
        ("acey-deucey", "in | in:999", "a side has 999 checkers, and the most is 15"),
        ("acey-deucey", "20 | 5", "the first side's 20 is the second side's 5"),
        ("acey-deucey", f"{CLOSED_OUT} | {CLOSED_OUT}", "on the bar against a closed home"),
        ("acey-deucey", "- | -", "both sides have borne off every checker"),
        ("acey-deucey", "25 | in", "unknown place '25'"),
        ("acey-deucey", "in scored | in", "unknown place 'scored'"),
        ("acey-deucey", "in:-1 | in", "cannot read the count in 'in:-1'"),
        ("acey-deucey", "in:15", "two sides with | between them"),
        ("acey-deucey", "in | in | in", "two sides with | between them"),
        ("acey-deucey", "in |", "write - if it has no checkers left"),
        ("acey-deucey", "- 3 | in", "cannot list any"),
        ("acey-deucey", "in | in" + 1024 * " ", "over 1024 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_a_position_that_cannot_exist_or_be_read_is_refused_with_the_reason(name, text, reason):
    with pytest.raises(InputError) as raised:
        make_variant(name).read_position(text)
    assert reason in str(raised.value)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("chess", "in | in"), "unknown variant 'chess': choose from grasshopper, acey-deucey"),
        (("grasshopper", "in | in", None, {"cube": "on"}), "choose from checkers, crown_reach"),
        (("grasshopper", "in | in", None, {"checkers": "5"}), "from 4, 6, 8, 10, 12, 14"),
        (("grasshopper", "in:5 | in", None, {"checkers": "4"}), "the most is 4"),
        (("grasshopper", "in | in", (3, 1)), "is played without dice"),
        (("acey-deucey", "in | -"), "the game is over"),
        (("acey-deucey", "in | in", (7, 1)), "dice run from 1 to 6"),
        (("acey-deucey", "in | -", (3, 1)), "the game is over"),
    ],
)
def test_a_bad_variant_rule_or_roll_is_refused_with_the_choices(arguments, reason):
    with pytest.raises(InputError, match=reason):
        State.from_text(*arguments)


def test_case_does_not_matter_in_a_variant_or_a_rule_and_defaults_are_filled_in():
    variant = make_variant("Acey-Deucey", {"BONUS": "Always"})
    assert variant.rules == {"bear_off": "exact", "bonus": "always"}


@pytest.mark.parametrize("text", ["3-1", "31", "3,1", " 3 1 "])
def test_a_roll_is_read_in_its_usual_spellings(text):
    assert read_dice(text) == (3, 1)


@pytest.mark.parametrize("text", ["", "3", "0-1", "3-7", "3-1-2"])
def test_an_unreadable_roll_is_refused(text):
    with pytest.raises(InputError, match="write two from 1 to 6"):
        read_dice(text)
