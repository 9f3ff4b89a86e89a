"""Decisions through the bridge, against what gnubg's own `hint` says at its command line."""

import contextlib
import re
from typing import NamedTuple

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import State
from barpoint_client.engines.gnubg import GnubgProgram
from barpoint_referee.match import wire
from barpoint_referee.rules.variants import make_variant
from tests.support.gnubg import find_gnubg, run_gnubg

START = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"


class Case(NamedTuple):
    """A moment as the seat on roll, the doubler, sees it."""

    position: str
    points: int = 0
    score: tuple[int, int] = (0, 0)
    cube: int = 1
    owner: int | None = None  # 0 is the seat on roll
    crawford: int = game_pb2.CRAWFORD_UNSPECIFIED
    dice: tuple[int, ...] = ()

    @property
    def checkers(self):
        return make_variant("backgammon").read_position(self.position)

    def prompt(self, kind):
        seats = [play_pb2.SeatState(score=self.score[s], owns_cube=self.owner == s) for s in (0, 1)]
        doubled = kind == game_pb2.PROMPT_KIND_ANSWER_CUBE
        return play_pb2.Prompt(
            variant="backgammon",
            kind=kind,
            position=wire.position_message(self.checkers.swapped() if doubled else self.checkers),
            dice=self.dice,
            points=self.points,
            you=seats[doubled],
            opponent=seats[not doubled],
            cube=self.cube,
            crawford=self.crawford,
        )

    def commands(self):
        you, opponent = self.checkers
        points = " ".join(str(you[point] - opponent[25 - point]) for point in range(1, 25))
        yield f"new match {self.points}" if self.points else "new session"
        yield f"set score {self.score[1]} {self.score[0]}"
        if self.points and self.points - 1 in self.score:
            yield f"set crawford {'on' if self.crawford == game_pb2.CRAWFORD_THIS_GAME else 'off'}"
        yield "set turn 1"
        yield f"set board simple {you.bar} {points} {opponent.bar}"
        if self.owner is not None:
            yield from (f"set cube value {self.cube}", f"set cube owner {1 - self.owner}")
        yield f"set evaluation chequerplay evaluation cubeful {'on' if self.cube else 'off'}"
        if self.dice:
            yield "set dice {} {}".format(*self.dice)
        yield "hint 1"


def hints(cases):
    """For each case, the position after gnubg's play, or its words for the two cube prompts."""
    settings = ["set confirm new off", "set player 0 human", "set jacoby off", "set beavers 0"]
    settings += [f"set evaluation {w} evaluation plies 0" for w in ("chequerplay", "cubedecision")]
    output = run_gnubg([*settings, *(line for case in cases for line in case.commands())])
    found = re.findall(r"Proper cube action: (.*)|1\. Cube\w+ 0-ply +(.*?) +(?:Eq|MWC)", output)
    return [
        after(case, play) if case.dice else cube_words(cube.lower())
        for case, (cube, play) in zip(cases, found, strict=True)
    ]


def cube_words(hint):
    doubles = re.match(r"(optional )?(re)?double", hint)
    return "double" if doubles else "roll", "drop" if "pass" in hint else "take"


def after(case, play):
    return str(State.from_text("backgammon", case.position, case.dice).after(play))


def decide(program, case):
    if case.dice:
        return after(case, program.choose(case.prompt(game_pb2.PROMPT_KIND_MOVE)).action)
    kinds = (game_pb2.PROMPT_KIND_OFFER_CUBE, game_pb2.PROMPT_KIND_ANSWER_CUBE)
    return tuple(program.choose(case.prompt(kind)).action for kind in kinds)


@pytest.fixture(scope="module")
def program():
    find_gnubg()
    with contextlib.closing(GnubgProgram(0)) as program:
        program.prepare()
        yield program


PRIMING = "21:2 13:2 11:2 10 6:2 5:2 4:2 3:2 | 24:2 13:2 8:3 7:2 6:3 5:2 2"
ANCHORED = "21 13 12 9:2 8:2 7:2 6:2 5:2 3:2 | 23 21:3 8:4 7:2 6:3 5:2"
AHEAD = "24 11 10 9:3 6:2 5:3 4:2 2:2 | 24:2 22 13:2 12 6:3 5:2 4:2 3:2"
HOLDING = Case("bar 24 23 13:2 6:3 5:3 4:2 2:2 | 24 13:2 11 10:2 9 8:2 6:3 5:3", 7, cube=2, owner=1)
CLOSING = Case("22 20 15 7:2 6:3 5:3 4:2 3:2 | 23:3 17 4:3 2:4 1:4", 7, (4, 6), dice=(2, 1))
ESCAPING = Case("18 13:3 8:2 7:2 6:3 5:2 2:2 | 21:2 13:2 6 5:2 4:3 3:2 2 1:2", dice=(1, 5))
BEARING_IN = Case("7:4 6:4 5:3 4:2 2:2 | 22:3 11 10 8 6:2 5:2 4 3:2 2:2", cube=2, dice=(2, 5))
# In each pair one thing differs, and that changes gnubg's decision.
PAIRS = {
    "score, to double and take": (Case(PRIMING, 7, (0, 4)), Case(PRIMING, 7, (4, 0))),
    "score, to take": (Case(ANCHORED, 7, (0, 4)), Case(ANCHORED, 7, (4, 0))),
    "post-Crawford": (
        Case(START, 7, (2, 6), crawford=game_pb2.CRAWFORD_PLAYED),
        Case(START, 7, (2, 2)),
    ),
    "cube's owner, for money": (Case(AHEAD), Case(AHEAD, cube=2, owner=0)),
    "score, to play": [HOLDING._replace(score=score, dice=(4, 3)) for score in ((1, 5), (5, 1))],
    "Crawford, to play": [
        CLOSING._replace(crawford=crawford)
        for crawford in (game_pb2.CRAWFORD_THIS_GAME, game_pb2.CRAWFORD_PLAYED)
    ],
    "cube's owner, to play": [BEARING_IN._replace(owner=owner) for owner in (0, 1)],
    "no cube, to play": (ESCAPING, ESCAPING._replace(cube=0)),
}


@pytest.fixture(scope="module")
def hinted():
    cases = [case for pair in PAIRS.values() for case in pair]
    return dict(zip(cases, hints(cases), strict=True))


@pytest.mark.parametrize("pair", PAIRS.values(), ids=PAIRS)
def test_the_bridge_decides_as_the_hint_does(program, hinted, pair):
    expected = [hinted[case] for case in pair]
    assert expected[0] != expected[1]
    assert [decide(program, case) for case in pair] == expected


def test_a_match_too_long_for_gnubg_is_played_by_the_points_still_needed(program, hinted):
    cases = [Case(PRIMING, 100, score) for score in ((93, 97), (97, 93))]
    expected = [hinted[case] for case in PAIRS["score, to double and take"]]
    assert [decide(program, case) for case in cases] == expected
    assert decide(program, Case(START, 100)) == ("roll", "take")
