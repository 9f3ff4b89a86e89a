"""Matches whose games start from a given position, and seats with clocks of their own."""

import random

import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.match.walk import walk
from barpoint_referee.rules.variants import make_variant
from tests.referee.match.driver import LoadedDice, Table

POSITIONS = {
    "grasshopper": "in:3 A1 B2 C3 | in:4 B4:2",
    "acey-deucey": "in bar 6:2 3 | 5:2 2",
    "backgammon": "13 6:2 3 | 8 5:2 2",
}


def table_from(name, text=None, **terms):
    opening = make_variant(name).read_opening(text or POSITIONS[name]).position
    return Table(name, opening=opening, **terms)


@pytest.mark.parametrize("name", POSITIONS)
def test_every_game_starts_there_and_the_log_replays(name):
    rng = random.Random(1)
    table = table_from(name, points=9, chance=Chance(rng.randbytes(32))).play_out(rng)
    games, write = table.events("game_started"), make_variant(name).notation.write
    assert {game.first_seat for game in games} == {0, 1}
    assert {write(wire.position_from(game.position)) for game in games} == {POSITIONS[name]}
    assert replay(table.log).score == table.match.score
    for step in walk(table.log):
        if step.actions:
            after = wire.position_message(step.after.seen_by(step.before.seat))
            assert after == step.event.acted.position


def test_backgammons_first_turn_is_like_any_other():
    table = table_from("backgammon", chance=LoadedDice((5, 5), first=(1,)))
    assert (table.seat, table.prompt().kind) == (1, game_pb2.PROMPT_KIND_OFFER_CUBE)
    table.play("roll")
    assert [(list(r.dice), r.opening) for r in table.events("rolled")] == [([5, 5], False)]


def test_a_first_mover_with_no_action_is_passed():
    table = table_from("grasshopper", "D1 D2 D3 | in:2", chance=LoadedDice())
    assert (table.kinds()[-1], table.seat) == ("passed", 1)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("backgammon", "- | 6:2", "the game is over"),
        ("acey-deucey", "6 | -", "the game is over"),
        ("grasshopper", "D1 D2 D3 | D4 D5 D6", "neither side can act"),
        ("backgammon", "24 | 1", "both sides have checkers on one point"),
        ("backgammon", "XGID=-a----------------------A-:0:0:1:00:0:0:0:0:10", None),
        ("backgammon", "XGID=-a------------------------:0:0:1:00:0:0:0:0:10", "the game is over"),
    ],
)
def test_an_opening_must_be_possible_and_unfinished(name, text, cause):
    if cause is None:
        assert table_from(name, text).match.decision
    else:
        with pytest.raises(InputError, match=cause):
            table_from(name, text)


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda started: started.ClearField("opening"), "position"),
        (lambda started: started.opening.you.points.pop(), "no position"),
        (lambda started: started.opening.you.points.__setitem__(0, 99), "checkers"),
        (lambda started: setattr(started.opening.you, "reserve", 1), "opening.you.reserve"),
    ],
)
def test_a_log_with_another_opening_does_not_verify(damage, fault):
    log = table_from("backgammon").play_out(random.Random(1)).log
    damage(log[0].match_started)
    with pytest.raises(LogError, match=fault):
        replay(log)


def test_a_seat_with_no_bank_is_told_of_its_opponents():
    table = Table(seat_clocks=(read_clock("bank=9s"), read_clock("move=2s")))
    prompt = table.prompt()
    assert (prompt.seat, prompt.time_left_ms, prompt.clock.move_ms) == (1, 2000, 2000)
    assert (prompt.you.bank_ms, prompt.opponent.bank_ms) == (0, 9000)
