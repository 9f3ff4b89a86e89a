"""Backgammon's own rules. Moving with dice is tested with Acey-Deucey, which shares it."""

import random

import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import replay
from barpoint_referee.rules.game import ROLLS, Cube, GameResult, Phase, Stakes
from barpoint_referee.rules.position import Side
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.rules.variants.backgammon import Backgammon
from barpoint_referee.state import State
from tests.referee.match.driver import LoadedDice, Table, starting_at
from tests.referee.rules.boards import Board

START = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"
NOT_YET, THIS_GAME, PLAYED = 0, game_pb2.CRAWFORD_THIS_GAME, game_pb2.CRAWFORD_PLAYED


def table_at(position=START, *, first=(0,), points=0, **rules):
    """A match in which every roll is 2-1."""
    dice = LoadedDice(*[(2, 1)] * 100, first=first)
    return Table(starting_at("backgammon", position, **rules), chance=dice, points=points)


def asked(table):
    return table.seat, table.prompt().kind


def cube_of(table):
    return table.match.decision.game.stakes.cube


def win_next_game(table):
    """In a game that starts with `3:3 | 6:3`, the first seat wins with the cube left alone."""
    game = table.match.game_number
    while not table.ended and table.match.game_number == game:
        table.play(0 if table.prompt().kind == Phase.OFFER_CUBE else _best_bear_off(table))


def _best_bear_off(table):
    offs = [after.you.off for after in table.match.decision.actions.outcomes()]
    return offs.index(max(offs))


def short_games(points, first):
    return table_at("3:3 | 6:3", points=points, first=first)


def test_the_roll_for_first_move_is_the_first_play_with_no_cube_prompt_before_it():
    table = Table("backgammon")
    prompt = table.prompt()
    assert (asked(table), sorted(prompt.dice), prompt.cube) == ((1, Phase.MOVE), [3, 6], 1)
    assert str(State.from_prompt(prompt)) == START
    assert [rolled.opening for rolled in table.events("rolled")] == [True]


def test_the_first_play_uses_up_none_of_its_seats_rolls():
    table = Table("backgammon")
    table.play(0, "roll", 0, "roll")
    rolls = [(rolled.seat, sorted(rolled.dice)) for rolled in table.events("rolled")]
    assert rolls == [(1, [3, 6]), (0, [3, 4]), (1, [1, 6])]


def test_the_21_rolls_have_447_opening_plays():
    assert sum(len(Board("backgammon", START, dice).choices) for dice, _ in ROLLS) == 447


def test_a_variant_with_another_start_needs_to_say_nothing_else():
    class ThreeCheckers(Backgammon):
        name = "three"
        starting_side = Side.of({24: 1, 23: 1, 22: 1})

    variant = ThreeCheckers({})
    game = variant.start(0, (3, 1), variant.next_stakes(Stakes(), (0, 0)))
    assert variant.read_game(variant.write_id(game), None) == game
    assert (variant.fits_mat, make_variant("backgammon").fits_mat) == (False, True)
    last_roll = State(variant, variant.at(variant.read_position("1 | 6:3"), (2, 1)))
    assert last_roll.after(0).result == GameResult(0, 2)
    with pytest.raises(InputError, match="the most is 3"):
        variant.read_position(START)


def test_a_position_has_no_checkers_waiting_to_enter():
    with pytest.raises(InputError, match="bar, or 1 to 24"):
        State.from_text("backgammon", "in 6 | 6", (2, 1))


def test_a_die_higher_than_every_checker_bears_off_the_highest():
    assert Board("backgammon", "4 3 2 | 6", (6, 5)).actions == {"4/off 3/off"}


WINS = {
    "single": ("6:14", 1),
    "single, though on the bar": ("bar 6:13", 1),
    "gammon": ("6:15", 2),
    "gammon, just outside the winner's home": ("18 6:14", 2),
    "backgammon, just inside the winner's home": ("19 6:14", 3),
    "backgammon, on the bar": ("bar 6:14", 3),
}


@pytest.mark.parametrize("case", WINS)
def test_a_gammon_is_worth_two_points_and_a_backgammon_three(case):
    loser, points = WINS[case]
    assert Board("backgammon", f"2 | {loser}", (2, 1)).play(0).result == GameResult(0, points)


def test_the_cube_multiplies_a_gammon():
    table = table_at("3:2 | 13:15")
    table.play("3/off", "double", "take", 0, "roll", 0)
    assert list(table.ended.score) == [4, 0]


def test_a_seat_is_asked_before_it_rolls_and_the_other_answers_a_double():
    table = table_at()
    table.play(0)
    assert (asked(table), table.prompt().actions) == ((1, Phase.OFFER_CUBE), ["roll", "double"])
    table.play("double")
    assert (asked(table), table.prompt().actions) == ((0, Phase.ANSWER_CUBE), ["take", "drop"])
    assert (table.prompt().cube, len(table.events("rolled"))) == (1, 1)


def test_a_seat_that_is_shut_out_is_still_asked_about_the_cube():
    table = table_at("20 6:2 5:2 4:2 3:2 2:2 1:2 | bar")
    table.play("20/17")
    assert asked(table) == (1, Phase.OFFER_CUBE)
    table.play("roll")
    assert (asked(table), len(table.events("passed"))) == ((0, Phase.OFFER_CUBE), 1)


def test_a_drop_loses_the_cubes_present_value_and_never_a_gammon():
    table = table_at()
    table.play(0, "double", "drop")
    assert (list(table.ended.score), table.ended.ending) == ([0, 1], game_pb2.ENDING_NORMAL)


def test_after_a_take_the_taker_owns_the_cube_and_the_doubler_rolls():
    table = table_at()
    table.play(0, "double", "take")
    assert (asked(table), cube_of(table)) == ((1, Phase.MOVE), Cube(2, owner=0))
    assert (table.prompt().you.owns_cube, table.prompt().opponent.owns_cube) == (False, True)
    assert [acted.cube for acted in table.events("acted")] == [0, 0, 2]


def test_only_the_owner_may_redouble():
    table = table_at()
    table.play(0, "double", "take", 0, "roll", 0)
    assert asked(table) == (1, Phase.MOVE)
    table.play(0, "double", "drop")
    assert list(table.ended.score) == [2, 0]


def test_the_cube_stops_at_64():
    table = table_at()
    table.play(0, *["double", "take", 0] * 6)
    assert (asked(table), cube_of(table)) == ((1, Phase.MOVE), Cube(64, owner=1))


@pytest.mark.parametrize(("points", "kind"), [(2, Phase.MOVE), (3, Phase.OFFER_CUBE)])
def test_the_cube_is_dead_once_it_is_worth_all_that_its_owner_needs(points, kind):
    table = table_at(points=points)
    table.play(0, "double", "take", 0)
    assert asked(table) == (0, kind)


def test_a_match_to_one_point_has_a_dead_cube_and_no_crawford_game():
    table = short_games(1, first=(0,))
    assert table.prompt().crawford == NOT_YET
    win_next_game(table)
    assert {acted.kind for acted in table.events("acted")} == {Phase.MOVE}


def test_each_game_starts_with_the_cube_in_the_centre():
    table = table_at(points=7)
    table.play(0, "double", "take", 0, "double", "drop")
    assert (table.match.score, cube_of(table)) == ((2, 0), Cube())


def test_nobody_may_double_in_the_crawford_game():
    table = short_games(3, first=(0,))
    win_next_game(table)
    win_next_game(table)
    assert (table.match.score, table.prompt().crawford) == ((2, 0), THIS_GAME)
    earlier = len(table.events("acted"))
    win_next_game(table)
    assert {acted.kind for acted in table.events("acted")[earlier:]} == {Phase.MOVE}


def test_post_crawford_the_trailer_may_double_and_the_leader_may_not():
    table = short_games(3, first=(0, 0, 1, 1))
    for _ in range(3):
        win_next_game(table)
    assert (table.match.score, table.prompt().crawford) == ((2, 1), PLAYED)
    table.play(0)
    assert asked(table) == (0, Phase.MOVE)
    table.play(0)
    assert asked(table) == (1, Phase.OFFER_CUBE)


def test_a_match_has_one_crawford_game_even_if_both_seats_come_one_point_short():
    table = short_games(3, first=(0, 0, 1, 1, 1))
    for _ in range(5):
        win_next_game(table)
    games = [game.crawford for game in table.events("game_started")]
    assert games == [NOT_YET, NOT_YET, THIS_GAME, PLAYED, PLAYED]
    assert list(table.ended.score) == [2, 3]


def test_with_the_cube_off_nobody_is_asked_and_gammons_still_count():
    table = table_at("3:2 | 13:15", cube="off")
    assert table.prompt().cube == 0
    table.play("3/off", 0, 0)
    assert list(table.ended.score) == [2, 0]


@pytest.mark.parametrize(("doubles", "score"), [(0, [0, 3]), (1, [6, 0])])
def test_a_forfeit_with_a_double_open_is_scored_at_the_value_before_it(doubles, score):
    table = table_at()
    table.play("13/10", *["double", "take", "13/10"] * doubles, "double", "resign")
    assert list(table.ended.score) == score


def test_a_random_opening_counts_only_plays_and_leaves_the_cube_alone():
    table = Table("backgammon", random_opening=3)
    actions = [acted.action for acted in table.events("acted")]
    assert (len(actions), actions[1::2]) == (5, ["roll", "roll"])
    assert (asked(table), cube_of(table)) == ((0, Phase.OFFER_CUBE), Cube())


def test_a_restart_keeps_an_open_double_and_the_match_still_verifies():
    table = Table(make_variant("backgammon"), points=7)
    table.play(0, "double", "take", 0, "double")
    before = table.match.decision.game
    table.restart()
    assert table.match.decision.game == before
    table.arrive(0)
    table.arrive(1)
    assert replay(table.play_out(random.Random(1)).log).ended == table.ended


def test_a_state_follows_the_cube_prompts_as_the_referee_does():
    table = table_at(points=5)
    state = State.from_prompt(table.prompt())
    for action in (0, "double", "take", 0, "roll", 0, 0, "double"):
        table.play(action)
        state = state.after(action)
        if state.rolls:
            state = state.after_roll((2, 1))
        assert state == State.from_prompt(table.prompt())
    assert state.after("drop").result == GameResult(0, 2)


def test_an_open_double_leaves_the_estimate_as_it_was():
    offering = State.start("backgammon").after(0)
    assert offering.after("double").estimate(0) == offering.estimate(0) != 0


def test_a_variant_with_fewer_checkers_ends_when_its_own_are_off():
    class ThreeCheckers(Backgammon):
        checkers = 3

    variant = ThreeCheckers({})
    for text in ("1 | 6:2", "XGID=-A-----------------b------:0:0:1:21:0:0:0:0:10"):
        game = variant.read_game(text, (2, 1))
        after = variant.after_action(game, variant.actions(game), 0)
        assert after.result == (game.seat, 1)
        assert variant.is_over(after.position)
