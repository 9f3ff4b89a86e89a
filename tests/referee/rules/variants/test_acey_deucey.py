"""Each rule, ruling and rule option of Acey-Deucey. My point p is the opponent's 25 - p."""

from functools import partial

import pytest

from barpoint_referee.rules.game import GameResult, Phase
from barpoint_referee.state import State
from tests.referee.rules.boards import Board

board = partial(Board, "acey-deucey")
DOUBLES = ["1-1", "2-2", "3-3", "4-4", "5-5", "6-6"]


def due_to_roll(state):
    """The seat that rolls next, if a roll is next."""
    return state.seat if state.rolls else None


def test_all_checkers_start_off_the_board_and_the_higher_die_rolls_afresh():
    state = State.start("acey-deucey", (3, 6))
    assert (str(state), due_to_roll(state), state.dice) == ("in:15 | in:15", 1, None)


def test_a_die_enters_on_25_less_its_pips_and_one_checker_may_use_both_dice():
    assert board("in:15 | in:15", (6, 3)).results == {"in:13 22 19 | in:15", "in:14 16 | in:15"}


def test_ruling_a_checker_enters_on_any_point_that_is_not_closed():
    assert board("in:14 19 | in:14 3", (6, 3)).after("in/19 in/22") == "in:12 22 19:2 | in:14 bar"
    assert board("in:15 | in:11 6:2 3:2", (6, 3)).actions == set()


def test_entered_checkers_move_while_others_wait():
    assert board("in:14 20 | in:15", (4, 3)).after("20/16 16/13") == "in:14 13 | in:15"


def test_a_double_is_four_dice():
    assert board("24 | in:15", (5, 5)).actions == {"24/19 19/14 14/9 9/4"}


def test_a_checker_must_land_after_each_die():
    assert board("20 | 8:2 9:2", (4, 3)).actions == set()


def test_a_lone_checker_is_hit_once_and_goes_to_the_bar():
    here = board("20:4 | 8 11:2", (3, 3))
    assert here.actions == {"20/17* 20/17 20/17 20/17"}
    assert here.results == {"17:4 | bar 11:2"}


def test_a_checker_on_the_bar_enters_before_anything_else_moves():
    assert board("bar 10 | 6:2", (6, 3)).results == {"22 4 | 6:2", "16 10 | 6:2"}
    assert board("bar:2 10 | 6:2", (6, 3)).actions == {"bar/22"}


def test_waiting_checkers_cannot_enter_while_one_is_on_the_bar():
    assert board("in:13 bar:2 | 6:2", (6, 3)).results == {"in:13 bar 22 | 6:2"}


def test_a_play_uses_both_dice_if_any_play_can():
    # The six is blocked until 20/17 is played, so 5/2 would waste it.
    assert board("20 5 | 11:2", (6, 3)).actions == {"20/17 17/11"}


def test_a_double_is_played_as_far_as_it_goes():
    assert board("24 | 16:2", (5, 5)).actions == {"24/19 19/14"}


def test_of_two_dice_that_cannot_both_be_played_it_is_the_higher():
    assert board("20 | 14:2", (3, 6)).actions == {"20/14"}


def test_the_lower_die_is_played_if_the_higher_cannot_be():
    assert board("20 | 11:2 14:2", (3, 6)).actions == {"20/17"}


def test_plays_that_reach_one_position_are_one_action():
    assert len(board("20 | in:15", (4, 3)).choices) == 1


def test_plays_that_differ_only_in_a_hit_are_two_actions():
    assert board("20 | 8", (4, 3)).results == {"13 | 8", "13 | bar"}


@pytest.mark.parametrize("straggler", ["in", "bar", "20"])
def test_nothing_is_borne_off_until_every_checker_is_home(straggler):
    actions = board(f"{straggler} 4 3 | in:15", (4, 3)).actions
    assert actions
    assert not any("off" in action for action in actions)


def test_the_last_checker_may_come_home_and_another_leave_in_one_play():
    assert board("9 3 | in:15", (4, 3)).after("9/5 3/off") == "5 | in:15"


def test_ruling_bearing_off_needs_the_exact_die_and_a_higher_one_is_lost():
    assert board("4 2 | in:15", (6, 5)).actions == set()
    assert board("4 2 | in:15", (6, 4)).actions == {"4/off"}


def test_standard_bear_off_lets_a_higher_die_take_the_highest_checker():
    assert board("4 3 2 | in:15", (6, 5), bear_off="standard").actions == {"4/off 3/off"}


def test_standard_bear_off_moves_a_higher_checker_before_taking_a_lower():
    assert board("6:2 2 | in:15", (5, 4), bear_off="standard").actions == {"6/1 6/2"}


@pytest.mark.parametrize(("loser", "points"), [("in:15", 15), ("in:2 bar 9 3", 5), ("1", 1)])
def test_the_winner_is_paid_a_point_for_each_checker_not_borne_off(loser, points):
    assert board(f"4 3 | {loser}", (4, 3)).play("4/off 3/off").result == GameResult(0, points)


def test_the_last_checker_wins_at_once_even_in_a_1_2():
    assert board("2 1 | in:15", (1, 2)).play("2/off 1/off").result == GameResult(0, 15)


@pytest.mark.parametrize("dice", [(3, 1), (1, 1), (2, 2)])
def test_any_other_roll_ends_the_turn(dice):
    assert due_to_roll(board("in:15 | in:15", dice).play(0)) == 1


@pytest.mark.parametrize("dice", [(1, 2), (2, 1)])
def test_a_1_2_is_played_then_a_double_is_named_and_played_then_the_seat_rolls_again(dice):
    naming = board("24 | in:15", dice).play("24/21")
    assert (naming.seat, naming.kind, naming.actions) == (0, Phase.NAME_DOUBLE, DOUBLES)
    playing = naming.after("4-4")
    assert (playing.seat, playing.kind, playing.dice) == (0, Phase.MOVE, (4, 4))
    assert due_to_roll(playing.after("21/5")) == 0
    assert due_to_roll(playing.after("21/5").after_roll((3, 1)).after("5/1")) == 1


def test_another_1_2_repeats_the_sequence():
    state = board("24 | in:15", (1, 2)).play("24/21", "1-1", "21/17", (2, 1), "17/14")
    assert (state.seat, state.actions) == (0, DOUBLES)


def test_a_double_that_cannot_be_played_is_offered_and_is_a_pass():
    naming = board("24 | 10:2", (1, 2)).play("24/21")
    assert naming.actions == DOUBLES
    assert due_to_roll(naming.after("6-6")) == 1


CUT_SHORT = {
    "half a 1-2": ("24 | 4:2", ["24/22"]),
    "none of a 1-2": ("24 | 2:2 3:2", []),
    "part of the double": ("24 | 16:2", ["24/21", "6-6", "21/15"]),
    "none of the double": ("24 | 10:2", ["24/21", "6-6"]),
}


@pytest.mark.parametrize("case", CUT_SHORT)
def test_ruling_dice_that_cannot_be_played_in_full_end_the_sequence(case):
    position, actions = CUT_SHORT[case]
    assert due_to_roll(board(position, (1, 2)).play(*actions)) == 1


@pytest.mark.parametrize("case", ["half a 1-2", "none of a 1-2"])
def test_with_bonus_always_a_blocked_1_2_still_earns_the_double(case):
    position, actions = CUT_SHORT[case]
    state = board(position, (1, 2), bonus="always").play(*actions)
    assert (state.seat, state.actions) == (0, DOUBLES)


@pytest.mark.parametrize("case", ["part of the double", "none of the double"])
def test_with_bonus_always_a_blocked_double_still_earns_the_roll(case):
    position, actions = CUT_SHORT[case]
    assert due_to_roll(board(position, (1, 2), bonus="always").play(*actions)) == 0
