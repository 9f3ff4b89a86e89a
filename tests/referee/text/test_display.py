"""Boards and narration."""

from random import Random

import pytest

from barpoint.v1 import event_pb2, game_pb2
from barpoint_client import State
from barpoint_client.builtin.human import Human
from barpoint_referee.match.terms import Lineup
from barpoint_referee.rules.position import BAR, OFF, RESERVE, Position, Side
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_referee.text.board import draw_board
from barpoint_referee.text.narration import describe, printable
from tests.referee.match.driver import Table

HOSTILE = "a\x1b[2J\n\u202eb"
SPELT_OUT = r"a\x1b[2J\n\u202eb"


def board(variant, you, opponent, seat):
    position = Position(Side.of(you), Side.of(opponent))
    return draw_board(make_variant(variant).course, position, seat, ["ann", "bo"])


def test_a_grasshopper_board_looks_the_same_from_both_seats():
    ann, bo = {1: 2, 24: 1, RESERVE: 11}, {8: 1, OFF: 1}
    assert board("grasshopper", ann, bo, 0) == board("grasshopper", bo, ann, 1)
    assert board("grasshopper", ann, bo, 0)[2:] == [
        "  A │  XX   ·    ·    ·    ·    ·  │",
        "  B │  ·    O    ·    ·    ·    ·  │",
        "  C │  ·    ·    ·    ·    ·    ·  │",
        "  D │  ·    ·    ·    ·    ·    X  │",
        "    └──────────────────────────────┘",
        "  X  ann  11 to enter",
        "  O  bo   1 off",
    ]


def test_a_dice_board_has_the_viewers_home_at_the_bottom_right_and_counts_tall_stacks():
    lines = board("acey-deucey", {1: 7, BAR: 1}, {1: 2}, 1)
    rows = [line.split("│")[2] for line in lines if "│" in line]
    assert "".join(row[-2] for row in rows) == "XX    7OOOO"
    assert lines[-2:] == ["  X  ann", "  O  bo   1 on the bar"]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_name_on_a_board_stays_text(variant):
    position = State.start(variant).position
    lines = draw_board(make_variant(variant).course, position, 0, [HOSTILE, "bo"])
    assert SPELT_OUT in lines[-2]
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ({"rolled": {"seat": 1, "dice": [3, 1]}}, "bo rolls 3-1"),
        ({"passed": {"seat": 1}}, "bo has no legal move, and is passed"),
        ({"acted": {"action": "A1", "charged_ms": 1500}}, "ann: A1 (1.500 s)"),
        ({"acted": {"action": "A1", "comment": HOSTILE}}, f"ann: A1  # {SPELT_OUT}"),
        ({"acted": {"action": "take", "cube": 4}}, "ann: take, and owns the cube at 4"),
        ({"refused": {"message": HOSTILE}}, f"ann is refused: {SPELT_OUT}"),
        ({"presence": {"version": HOSTILE}}, f"ann is connected (version {SPELT_OUT})"),
        (
            {"game_ended": {"result": game_pb2.RESULT_WIN_SEAT_0, "points": 1}},
            "ann wins the game and 1 point",
        ),
        (
            {"match_ended": {"result": "RESULT_WIN_SEAT_1", "score": [2, 5], "detail": HOSTILE}},
            f"bo wins the match 5-2: {SPELT_OUT}",
        ),
        ({"match_ended": {"ending": game_pb2.ENDING_ABORTED}}, "the match is aborted"),
        ({"presence": {"digest": "0123456789ab"}}, "ann is connected (code 01234567)"),
        (
            {"acted": {"action": "A1", "charged_ms": 200, "stalled_ms": 3000}},
            "ann: A1 (0.200 s) (and 3.000 s off the clock, while the referee stalled)",
        ),
        (
            {
                "game_ended": {
                    "result": game_pb2.RESULT_WIN_SEAT_0,
                    "points": 2,
                    "thinking_ms": 1051,
                    "stalled_ms": 400,
                }
            },
            "ann wins the game and 2 points: bo had not answered after 1.051 s "
            "(and 0.400 s off the clock, while the referee stalled)",
        ),
        ({}, "an event that this version of Barpoint does not know"),
    ],
)
def test_an_event_is_one_line_of_plain_text(kind, line):
    assert describe(event_pb2.Event(**kind), event_pb2.MatchStarted(bots=["ann", "bo"])) == line


def test_a_match_whose_games_never_finish_is_explained_from_its_start_to_its_end():
    table = Table(
        "backgammon", points=1, max_decisions=3, lineup=Lineup(("ann", "bo"), rematch_of="m0")
    ).play_out(Random(1))
    lines = [describe(event, table.log[0].match_started) for event in table.log]
    assert lines[0].endswith("clock none, at most 3 decisions a game, a rematch of m0")
    assert lines.count("the game is drawn: it was not over after 3 decisions") == 4
    assert lines[-1].startswith("the match is drawn 0-0: the last game was not over")
    assert lines[-1].endswith("(nobody reached 1 point in the games allowed)")


def test_no_limit_on_decisions_goes_without_saying():
    event = Table(max_decisions=0).log[0]
    assert describe(event, event.match_started) == "ann v bob: grasshopper, one game, clock none"


def test_a_person_is_shown_the_score_and_the_cube(monkeypatch, capsys):
    table = Table("backgammon", points=7)
    table.play(0, "double", "drop", 0, "double", "take", 0, "double")
    monkeypatch.setattr("builtins.input", lambda question: print(question) or "drop")
    assert Human().choose(table.prompt()) == 1
    shown = capsys.readouterr().out
    assert "│  Score: X 1, O 0, to 7" in shown
    assert f"│  Cube: 2, owned by {'XO'[1 - table.seat]}" in shown
    assert "take or drop the double to 4" in shown


def test_letters_of_any_language_are_left_alone():
    assert printable("Zoë 棋士") == "Zoë 棋士"
