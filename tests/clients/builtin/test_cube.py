"""The built-in bots' cube decisions."""

import pytest

from barpoint.v1 import play_pb2
from barpoint_client.builtin import greedy, search
from barpoint_referee.match.prompts import game_prompt
from barpoint_referee.rules.game import Crawford, Cube, Game, Phase, Stakes
from barpoint_referee.rules.variants import make_variant

BACKGAMMON = make_variant("backgammon")
LEVEL = "8:5 6:5 5:5 | 8:5 6:5 5:5"
AHEAD = "6:5 5:5 4:5 | 12:5 8:5 6:5"
BEHIND = "12:5 8:5 6:5 | 6:5 5:5 4:5"
OFFER, ANSWER = Phase.OFFER_CUBE, Phase.ANSWER_CUBE
ONE_GAME = Stakes(cube=Cube())


def post_crawford(you, opponent):
    return Stakes(7, (you, opponent), Crawford.PLAYED, Cube())


DECISIONS = {
    "holds a level race": (LEVEL, OFFER, ONE_GAME, "roll"),
    "doubles a won race": (AHEAD, OFFER, ONE_GAME, "double"),
    "takes a level race": (LEVEL, ANSWER, ONE_GAME, "take"),
    "drops a lost race": (BEHIND, ANSWER, ONE_GAME, "drop"),
    "drops a lost race in a match": (BEHIND, ANSWER, Stakes(7, cube=Cube()), "drop"),
    "takes a level race in a match": (LEVEL, ANSWER, Stakes(7, cube=Cube()), "take"),
    "trailing after Crawford, doubles at once": (BEHIND, OFFER, post_crawford(2, 6), "double"),
    "leading after Crawford, takes a level race": (LEVEL, ANSWER, post_crawford(6, 4), "take"),
    "far ahead in a match, drops a lost race": (
        BEHIND,
        ANSWER,
        Stakes(25, (22, 0), cube=Cube()),
        "drop",
    ),
    "far behind in a match, takes a level race": (
        LEVEL,
        ANSWER,
        Stakes(25, (0, 23), cube=Cube()),
        "take",
    ),
    "leading after Crawford, uses a free drop": (BEHIND, ANSWER, post_crawford(6, 5), "drop"),
    "takes if a drop loses the match": (BEHIND, ANSWER, Stakes(7, (0, 5), cube=Cube(2, 1)), "take"),
}


@pytest.mark.parametrize("bot", [greedy, search], ids=["greedy", "search"])
@pytest.mark.parametrize("case", DECISIONS)
def test_a_cube_decision_fits_the_race_and_the_score(bot, case):
    position, phase, stakes, expected = DECISIONS[case]
    game = Game(BACKGAMMON.read_position(position), 0, phase, stakes)
    actions = BACKGAMMON.actions(game)
    prompt = game_prompt(BACKGAMMON, game, actions, play_pb2.DETAIL_NONE)
    assert actions.text(bot.choose(prompt)) == expected
