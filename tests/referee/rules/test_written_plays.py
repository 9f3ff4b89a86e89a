"""The spellings of a play with dice, and the rule that a refused one broke."""

from functools import partial

import pytest

from barpoint.v1.game_pb2 import REJECTION_REASON_UNREADABLE
from barpoint_referee.errors import AmbiguousActionError, UnreadableActionError
from barpoint_referee.match.answers import Refusal
from barpoint_referee.match.replay import LogError, replay
from tests.referee.match.driver import Table
from tests.referee.rules.boards import Board

board = partial(Board, "acey-deucey")


@pytest.mark.parametrize(
    ("position", "dice", "text", "result"),
    [
        ("24 13 | in", (3, 2), "24/21 13/11", "21 11 | in"),
        ("24 13 | in", (3, 2), "13/11 24/21", "21 11 | in"),
        ("24 13 | in", (3, 2), " 24 / 21,13/11\n", "21 11 | in"),
        ("24 | in", (6, 5), "24/18/13", "13 | in"),
        ("24 | in", (6, 5), "18/13 24/18", "13 | in"),
        ("24 | in", (6, 5), "24/13", "13 | in"),
        ("8:2 6:2 | in", (3, 3), "8/5(2) 6/3(2)", "5:2 3:2 | in"),
        ("13:2 | in", (3, 3), "13/7(2)", "7:2 | in"),
        ("13:2 | 18", (3, 3), "13/7*(2)", "7:2 | bar"),
        ("13:2 | 18", (3, 3), "13/7(2)*", "7:2 | bar"),
        ("in bar | in", (6, 3), "BAR/22 In/19", "22 19 | in"),
        ("in bar | in", (6, 3), "25/22 25/19", "22 19 | in"),
        ("in bar | in", (6, 3), "25/22 bar/19", "22 19 | in"),
        ("in bar | in", (6, 3), "25/16", "in 16 | in"),
        ("in:2 | in", (6, 3), "25/16", "in 16 | in"),
        ("6 3 1 | in", (6, 3), "6/0 3/OFF", "1 | in"),
        ("9 1 | in", (6, 3), "9/off", "1 | in"),
        ("bar 13 | 1", (4, 1), "b/24* 13/9", "24 9 | bar"),
        ("bar 13 | 1", (4, 1), "Bar-24x; 13-9.", "24 9 | bar"),
        ("8 6 | in", (3, 1), "8-5 6-5", "5:2 | in"),
        ("8 6 | in", (3, 1), "8 \u2013 5, 6 -> 5", "5:2 | in"),
        ("8 6 | in", (3, 1), "8 5 6 5", "5:2 | in"),
        ("8 6 | in", (3, 1), "13: 08/05 06/05!", "5:2 | in"),
        ("8 6 | in", (3, 1), "3-1: 8-5 6-5", "5:2 | in"),
        ("24 | in", (6, 5), "24-18-13", "13 | in"),
        ("8:2 6:2 | in", (3, 3), "8/5x2 6-3 ( 2 )", "5:2 3:2 | in"),
        ("6 3 1 | in", (6, 3), "6-o 3-off", "1 | in"),
    ],
)
def test_the_spellings_that_players_and_programs_use_are_read(position, dice, text, result):
    assert board(position, dice).after(text) == result


@pytest.mark.parametrize("text", ["24/18* 18/13", "24/18 18/13", "24/18*/13", "24/18/13", "24/13*"])
def test_landing_on_a_lone_checker_or_a_star_means_the_hit(text):
    assert board("24 | 7", (6, 5)).after(text) == "13 | bar"


def test_a_merged_step_means_the_play_with_the_fewest_hits():
    assert board("24 | 7", (6, 5)).after("24/13") == "13 | 7"


def test_a_merged_step_hits_where_there_is_no_other_way():
    assert board("24 | 7 6:2", (6, 5)).after("24/13") == "13 | bar 6:2"


def test_a_merged_step_with_two_ways_to_hit_is_ambiguous_and_names_both():
    refusal = board("24 | 7 6", (6, 5)).refusal("24/13", AmbiguousActionError)
    assert refusal == "24/13 could be 24/18* 18/13 or 24/19* 19/13"


@pytest.mark.parametrize(
    ("position", "dice", "text", "message"),
    [
        ("13 | in", (3, 2), "13/16", "does not move forward"),
        ("13 | in", (3, 2), "13/13", "does not move forward"),
        ("13 | 15:2", (3, 2), "13/10", "lands on point 10, which is closed"),
        ("13 | in", (3, 2), "12/7", "needs a checker of yours on point 12"),
        ("in 13 | in", (3, 2), "bar/20", "needs a checker of yours on the bar"),
        ("bar 13 | in", (3, 2), "in/20", "needs a checker of yours left to enter"),
        ("13 | in", (3, 2), "13/7", "cannot be played with 3-2"),
        ("13 | in", (3, 2), "13/10", "leaves a die unused, and 2 dice of 3-2 can be played"),
        ("13 | in", (2, 2), "13/7", "leaves a die unused, and 4 dice of 2-2 can be played"),
        (
            "20 | 14:2",
            (6, 3),
            "20/17",
            "uses the lower die, and where only one of 6-3 fits it is the higher",
        ),
        ("bar 13 | in", (3, 2), "13/8", "moves another checker while one is on the bar"),
        ("in bar | in", (3, 2), "in/20", "moves another checker while one is on the bar"),
        ("13 3 | in", (3, 2), "3/off 13/11", "bears off before all your checkers are home"),
        ("4 2 | in", (6, 2), "4/off 2/off", "bears off from point 4 without the exact die"),
        ("13 | in", (3, 2), "13/8*", "has a hit that no play of 3-2 to those points makes"),
    ],
)
def test_a_refusal_names_the_rule_that_was_broken(position, dice, text, message):
    assert board(position, dice).refusal(text) == f"{text} {message}"


def test_a_play_of_another_roll_is_refused():
    assert board("13 | in", (3, 2)).refusal("41: 13/8") == "the roll is 3-2, and not 4-1"


def test_a_standard_bear_off_from_too_low_a_point_names_the_higher_checker():
    refusal = board("6:2 2 | in", (5, 4), bear_off="standard").refusal("6/1 2/off")
    assert refusal == "6/1 2/off bears off from point 2 with a checker on a higher point"


@pytest.mark.parametrize(
    "text",
    ["13", "13 10 8", "13.8", "32:", "13--8", "13/", "26/20", "13/8(5)", "13*/8", "A1/B1", ","],
)
def test_an_unreadable_play_is_told_how_to_be_written(text):
    assert "write steps as in" in board("13 | in", (3, 2)).refusal(text, UnreadableActionError)


def test_a_log_that_refused_a_spelling_as_unreadable_verifies_unless_it_is_the_referees_own():
    def log_refusing(text):
        table = Table("backgammon")  # which opens with 6-3
        table.match.refuse(Refusal(REJECTION_REASON_UNREADABLE, "cannot read it", text), table.now)
        table.commit()
        return table.log

    assert replay(log_refusing("24-18 13-10")).refusals[1] == 1
    with pytest.raises(LogError, match="was refused, but it is legal"):
        replay(log_refusing(Table("backgammon").prompt().actions[0]))
