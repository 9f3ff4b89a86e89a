"""The example that plays through Open Sage, which is not a dependency of ours."""

import importlib.util
import runpy

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import State
from barpoint_client.builtin import greedy
from barpoint_referee.match import wire
from barpoint_referee.match.chance import Chance, seeded_secret
from tests.referee.match.driver import Table
from tests.support.commands import ROOT

SAGE_BOT = ROOT / "clients/python/examples/sage_bot.py"
START = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("bgsage"), reason="bgsage is not installed"
)


@pytest.fixture(scope="module")
def choose():
    return runpy.run_path(str(SAGE_BOT))["choose"]


@pytest.mark.parametrize("seat", [0, 1])
def test_it_beats_greedy_with_no_refused_action(choose, seat):
    table = Table("backgammon", points=5, chance=Chance(seeded_secret("1", "")))
    while not table.ended:
        bot = choose if table.seat == seat else greedy.choose
        table.play(bot(table.prompt(play_pb2.DETAIL_OUTCOMES)))
    assert table.events("refused") == []
    assert (table.ended.ending, table.ended.result) == (game_pb2.ENDING_NORMAL, wire.WINS[seat])


def test_a_command_can_load_it(shell):
    asked = shell.json("ask", SAGE_BOT, "backgammon", START, "--dice", "3-1")
    assert asked["action"] == "8/5 6/5"


def test_its_cube_decisions_take_the_right_side_of_the_board_and_the_score(choose):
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
    late = {"crawford": game_pb2.CRAWFORD_PLAYED}
    assert decide(offer, START, points=7, opponent={"score": 6}, **late) == "double"
    assert decide(offer, START, points=7, you={"score": 5}) == "roll"
