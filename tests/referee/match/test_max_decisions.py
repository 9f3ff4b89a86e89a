"""Every game ends: one that is not over after `max_decisions` is drawn."""

import random

import pytest

from barpoint.v1 import game_pb2 as pb
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.rules.variants import VARIANTS
from tests.referee.match.driver import Table


def play_first_actions(table):
    while not table.ended:
        table.play(0)
    return table


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_game_is_drawn_after_that_many_decisions_of_both_seats(variant):
    table = play_first_actions(Table(variant, max_decisions=7))

    assert sum(table.match.decisions_made) == 7
    (game,) = table.events("game_ended")
    assert (game.result, game.points, game.ending) == (pb.RESULT_DRAW, 0, pb.ENDING_MAX_DECISIONS)
    assert (table.ended.result, table.ended.ending) == (pb.RESULT_DRAW, pb.ENDING_MAX_DECISIONS)
    assert table.ended.detail == "the game was not over at the limit on decisions, 7"
    assert replay(table.log).ended == table.ended


def test_refusals_and_a_random_opening_are_not_decisions():
    table = Table(max_decisions=2, random_opening=4)
    table.answer("nonsense")
    table.play(0)
    assert not table.ended
    table.play(0)
    assert table.ended.ending == pb.ENDING_MAX_DECISIONS


def test_a_game_that_is_won_at_the_limit_is_won():
    decisions = sum(Table("acey-deucey").play_out(random.Random(1)).match.decisions_made)
    table = Table("acey-deucey", max_decisions=decisions).play_out(random.Random(1))
    assert table.ended.ending == pb.ENDING_NORMAL


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_match_of_games_that_are_all_drawn_ends_too(variant):
    table = play_first_actions(Table(variant, points=3, max_decisions=2))
    assert (len(table.events("game_ended")), table.ended.result) == (12, pb.RESULT_DRAW)


def test_the_count_survives_a_restart():
    table = Table(max_decisions=3)
    table.play(0, 0)
    table.restart()
    table.play(0)
    assert table.ended.ending == pb.ENDING_MAX_DECISIONS


def test_the_default_is_logged_and_a_log_that_names_no_limit_had_none():
    assert Table().log[0].match_started.max_decisions == 2000
    table = Table("acey-deucey", max_decisions=0).play_out(random.Random(1))
    table.log[0].match_started.ClearField("max_decisions")
    assert replay(table.log).terms.max_decisions == 0


@pytest.mark.parametrize("logged", [0, 4, 6])
def test_a_draw_at_another_count_than_the_logged_limit_is_found(logged):
    table = play_first_actions(Table(max_decisions=5))
    table.log[0].match_started.max_decisions = logged
    with pytest.raises(LogError):
        replay(table.log)
