"""Each rule, ruling and rule option of Grasshopper."""

from functools import partial

import pytest

from barpoint_referee.errors import UnreadableActionError
from barpoint_referee.rules.game import DRAW, GameResult
from barpoint_referee.state import State
from tests.referee.rules.boards import Board

board = partial(Board, "grasshopper")


def hops(source, targets):
    return {f"{source}/{target}" for target in targets.split()}


def actions_from(source, position, **rules):
    return {action for action in board(position, **rules).actions if action.startswith(source)}


def test_each_seat_starts_with_fourteen_checkers_to_enter_and_no_roll():
    state = State.start("grasshopper")
    assert (str(state), state.dice, state.rolls) == ("in:14 | in:14", None, ())


@pytest.mark.parametrize("count", ["4", "6", "8", "10", "12", "14"])
def test_the_checkers_option_sets_how_many_each_seat_has(count):
    assert str(State.start("grasshopper", rules={"checkers": count})) == f"in:{count} | in:{count}"


def test_a_checker_enters_on_an_empty_point_of_quarter_a():
    assert actions_from("in", "in:13 A1 | in:13 A4") == hops("in", "A2 A3 A5 A6")


@pytest.mark.parametrize(("source", "ahead"), [("A6", "B"), ("B1", "C"), ("C3", "D")])
def test_a_checker_moves_to_any_empty_point_of_the_next_quarter(source, ahead):
    assert board(f"{source} | in:14").actions == {f"{source}/{ahead}{n}" for n in range(1, 7)}


def test_nothing_is_hit_and_single_checkers_are_not_in_the_way():
    assert board("A1 | A3 B1 B4").actions == hops("A1", "B2 B3 B5 B6")


def test_a_wall_is_built_only_from_exactly_six_points_behind():
    here = board("A3 B2 B3 B4 | in:14")
    assert here.actions & hops("A3", "B2 B3 B4") == {"A3/B3"}
    assert here.after("A3/B3") == "B2 B3:2 B4 | in:14"


def test_no_point_takes_a_third_checker():
    assert actions_from("B1", "B1:2 C1:2 | in:14") == hops("B1", "C2 C3 C4 C5 C6")


@pytest.mark.parametrize("position", ["A2 | B3:2", "A2 B3:2 | in:14"])
def test_a_wall_of_either_colour_stops_a_single_checker(position):
    assert actions_from("A2", position) == hops("A2", "B1 B2")


def test_a_wall_in_a_checkers_own_quarter_stops_it_only_if_it_is_ahead():
    assert board("B1 B3 | B2:2").actions == hops("B3", "C1 C2 C3 C4 C5 C6")


def test_a_wall_in_the_way_stops_the_building_of_another():
    assert actions_from("A5", "A5 B5 | B3:2") == hops("A5", "B1 B2")


def test_a_crown_crosses_any_number_of_walls_and_leaves_a_checker_behind():
    here = board("B1:2 | B2:2 B5:2 C2:2")
    assert here.actions == hops("B1", "C1 C3 C4 C5 C6")
    assert here.after("B1/C6") == "B1 C6 | B2:2 B5:2 C2:2"


def test_ruling_a_crown_builds_only_exactly_six_points_on():
    assert actions_from("B4", "B4:2 C1 C4 C6 | B6:2") == hops("B4", "C2 C3 C4 C5")


def test_within_six_lets_a_crown_build_nearer_but_not_farther():
    actions = actions_from("B4", "B4:2 C1 C4 C6 | B6:2", crown_reach="within-six")
    assert actions == hops("B4", "C1 C2 C3 C4 C5")


def test_within_six_changes_nothing_for_a_single_checker():
    actions = actions_from("B4", "B4 C1 C4 | in:14", crown_reach="within-six")
    assert actions == hops("B4", "C2 C3 C4 C5 C6")


def test_checkers_in_quarter_d_do_not_move():
    assert board("D1 D2 D3 | in:14").actions == set()


def test_bearing_off_takes_both_checkers_of_a_wall_and_scores():
    assert board("in:10 D2:2 | in:12 scored").after("D2/off") == "in:10 scored | in:12"


def test_ruling_bearing_off_is_a_choice_and_takes_the_turn():
    here = board("in:12 D2:2 | in:14")
    assert here.actions == {"D2/off", *hops("in", "A1 A2 A3 A4 A5 A6")}
    assert here.play("D2/off").seat == 1


def test_building_a_wall_in_quarter_d_does_not_score():
    assert board("C2 D2 | in:14").after("C2/D2") == "D2:2 | in:14"


def test_two_scores_in_a_row_win_one_point():
    here = board("in:10 D1:2 D2:2 | in:14")
    assert here.play("D1/off").result is None
    assert here.play("D1/off", "in/A1", "D2/off").result == GameResult(0, 1)


def test_ruling_the_two_scores_need_not_come_on_consecutive_turns():
    state = board("in:10 D1:2 D2:2 | in:14").play("D1/off", "in/A1", "in/A2", "in/A3", "D2/off")
    assert state.result == GameResult(0, 1)


def test_a_score_by_the_opponent_breaks_the_run():
    state = board("in:10 D1:2 D2:2 | in:12 D3:2").play("D1/off", "D3/off", "D2/off")
    assert (state.result, str(state)) == (None, "in:12 | in:10 scored")


@pytest.mark.parametrize(
    ("side", "discards"),
    [
        ("D4", {"D4/out"}),
        ("D1 D4", {"D1/out", "D4/out"}),
        ("C1 D4", {"D4/out"}),
        ("C5 D4", {"D4/out"}),
        ("C4 D4", set()),
        ("B1 D4", set()),
        ("in D4", set()),
        ("D4:2", set()),
        ("C1", set()),
        ("D1 D2 D4", set()),
    ],
)
def test_only_a_stranded_seat_discards_and_only_from_quarter_d(side, discards):
    assert {a for a in board(f"{side} | in:14").actions if a.endswith("/out")} == discards


def test_ruling_a_discard_is_one_choice_among_others_and_takes_the_turn():
    here = board("C1 D4 | in:14")
    assert here.actions == {"D4/out", *hops("C1", "D1 D2 D3 D5 D6")}
    assert here.play("D4/out").seat == 1


def test_ruling_a_discard_changes_nobodys_run_of_scores():
    assert board("D1 D4 | in:12 scored").after("D4/out") == "D1 | in:12 scored"
    state = board("D1 D4 scored | in:14").play("D4/out")
    assert (state.result, str(state)) == (None, "in:14 | D1 scored")


def test_a_seat_that_cannot_act_is_passed_until_it_can():
    here = board("in:12 B1:2 | A1")
    assert here.play("in/A2").seat == 0
    assert here.play("in/A2", "B1/C6").seat == 1


def test_a_seat_with_no_checkers_left_has_not_won():
    state = board("D1:2 | in:14").play("D1/off", "in/A1")
    assert (state.result, state.seat) == (None, 1)


def test_ruling_the_game_is_a_draw_when_neither_seat_can_act():
    assert board("C1 D2 D3 | D4 D5 D6").play("C1/D1").result == DRAW


@pytest.mark.parametrize(
    ("position", "action", "fault"),
    [
        ("A2 | B2:2", "A2/B4", "crosses the wall on B2"),
        ("A2 | B2", "A2/B2", "lands on B2, which the opponent holds"),
        ("A2 | in", "A3/B3", "needs a checker of yours on A3"),
        ("A2 | in", "in/A3", "needs a checker of yours left to enter"),
        ("in A2 | in", "in/A2", "enters on A2, which is not empty"),
        ("in A2 | in", "in/B1", "must land in quarter A"),
        ("A2 | in", "A2/C2", "must land in quarter B"),
        ("B2 | in", "B2/A2", "must land in quarter C"),
        ("A2 B2:2 | in", "A2/B2", "would put a third checker on B2"),
        ("A2 B1 | in", "A2/B1", "builds a wall from 5 points behind, and it must be exactly six"),
        (
            "in D1 | in",
            "D1/D2",
            "moves a checker in quarter D, where checkers stay until they leave",
        ),
        ("in D1 | in", "D1/off", "bears off, which takes a wall of yours in quarter D"),
        ("C1:2 | in", "C1/off", "bears off, which takes a wall of yours in quarter D"),
        (
            "in D1 | in",
            "D1/out",
            "discards, which takes a single checker in quarter D of a stranded seat",
        ),
    ],
)
def test_a_refusal_names_the_rule_that_was_broken(position, action, fault):
    assert board(position).refusal(action) == f"{action} {fault}"


def test_a_refusal_under_within_six_states_that_reach():
    refusal = board("B1:2 C2 | in", crown_reach="within-six").refusal("B1/C2")
    assert refusal == "B1/C2 builds a wall from 7 points behind, and it must be at most six"


@pytest.mark.parametrize("text", ["a3/b5", " A3 / b5\n", "A3-B5", "A3 -> B5"])
def test_case_spaces_and_the_kind_of_stroke_do_not_matter_in_an_action(text):
    assert board("A3 | in").after(text) == "B5 | in"


@pytest.mark.parametrize("text", ["A3", "A3/B7", "A3/B5/C5", "off/A1", "A3/in", "3/11"])
def test_an_unreadable_action_is_told_how_to_be_written(text):
    assert "write it as in/A3" in board("A3 | in").refusal(text, UnreadableActionError)
