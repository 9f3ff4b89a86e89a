"""The example that plays through Open Sage, which is not a dependency of ours."""

import importlib.util
import runpy

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import State
from barpoint_referee.match import wire
from tests.support.commands import ROOT

SAGE_BOT = ROOT / "clients/python/examples/sage_bot.py"

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("bgsage"), reason="bgsage is not installed"
)


def test_it_beats_greedy_from_both_seats_with_no_refused_action(shell):
    run = ("--points", 5, "--matches", 2, "--seed", 1, "--clock", "none", "--illegal-limit", 1)
    shell.run("match", "backgammon", SAGE_BOT, "greedy", *run)
    events = shell.events()
    seats = [e["match_started"]["bots"].index("sage_bot") for e in events if "match_started" in e]
    ends = [e["match_ended"] for e in events if "match_ended" in e]
    assert [end["ending"] for end in ends] == ["ENDING_NORMAL"] * 2
    assert [end["result"] for end in ends] == [f"RESULT_WIN_SEAT_{seat}" for seat in seats]


def test_its_cube_decisions_take_the_right_side_of_the_board_and_the_score():
    choose = runpy.run_path(str(SAGE_BOT))["choose"]

    def decide(kind, position, **stakes):
        checkers = State.from_text("backgammon", position, (2, 1)).position
        prompt = play_pb2.Prompt(kind=kind, position=wire.position_message(checkers), **stakes)
        prompt.cube = 1
        return choose(prompt)

    offer, answer = game_pb2.PROMPT_KIND_OFFER_CUBE, game_pb2.PROMPT_KIND_ANSWER_CUBE
    ahead, behind = "3:4 2:4 | 6:7 5:7", "6:7 5:7 | 3:4 2:4"
    assert [decide(offer, position) for position in (ahead, behind)] == ["double", "roll"]
    assert [decide(answer, position) for position in (ahead, behind)] == ["take", "drop"]
    # The same race is a drop for money, but a take where a drop would lose the match.
    assert decide(answer, behind, points=7, opponent={"score": 6}) == "take"
    level, late = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5", {"crawford": game_pb2.CRAWFORD_PLAYED}
    assert decide(offer, level, points=7, opponent={"score": 6}, **late) == "double"
    assert decide(offer, level, points=7, you={"score": 5}) == "roll"
