"""The programs in clients/python/examples, run as a reader would."""

import math
import random
import runpy
import sys

import pytest

from barpoint.v1.game_pb2 import ENDING_NORMAL, Result
from barpoint_client import State
from tests.support.commands import ROOT, wait_until

EXAMPLES = ROOT / "clients/python/examples"


@pytest.fixture
def start(shell, variables):
    def start(example, *arguments):
        return shell.start_program(sys.executable, EXAMPLES / example, *arguments, env=variables)

    return start


def test_the_first_bot_is_under_15_lines_and_plays(start, referee, name):
    assert len((EXAMPLES / "first_bot.py").read_text().splitlines()) < 15
    assert start("first_bot.py").wait() == 0
    assert referee.endings(name) == [ENDING_NORMAL]


def test_the_alpha_beta_bot_plays(shell):
    bots = EXAMPLES / "alpha_beta_bot.py", "random"
    played = shell.json("match", "grasshopper", *bots, "--rule", "checkers=4", "--clock", "none")
    assert played["endings"] == {"normal": 1}


def test_alpha_beta_agrees_with_minimax_where_a_seat_is_passed():
    search = runpy.run_path(str(EXAMPLES / "alpha_beta_bot.py"))["search"]

    def minimax(state, me, depth):
        if state.result is not None or depth == 0:
            return state.estimate(me)
        values = [minimax(state.after(i), me, depth - 1) for i in range(state.action_count)]
        return max(values) if state.seat == me else min(values)

    chance, state, before_a_pass = random.Random(1), State.start("grasshopper"), []
    while len(before_a_pass) < 10:
        after = state.after(chance.randrange(state.action_count))
        if after.result is None and after.seat == state.seat:
            before_a_pass.append(state)
        state = after if after.result is None else State.start("grasshopper")
    for state in before_a_pass:
        assert search(state, state.seat, 3, -math.inf, math.inf) == minimax(state, state.seat, 3)


def test_the_bare_bot_seeks_a_match_and_plays_it(start, referee, name):
    bot = start("bare_bot.py", "grasshopper", "random")
    assert bot.wait() == 0, bot.stderr
    (match,) = referee.matches(name)
    assert match.ended.ending == ENDING_NORMAL
    assert bot.stdout == f"{match.match_id} {Result.Name(match.ended.result)}\n"


def test_the_bare_bot_says_why_its_seek_is_rejected(start):
    bot = start("bare_bot.py", "chess", "random")
    assert bot.wait() == 1
    assert "unknown variant 'chess'" in bot.stderr


def test_the_watcher_follows_all_matches_or_one(start, play, referee):
    of_all = start("watcher.py")
    (match,) = play(lambda prompt: 0 if prompt.seq < 10 else "resign")
    last_line = f"{match.match_id} {Result.Name(match.ended.result)}\n"
    of_one = start("watcher.py", match.match_id)
    wait_until(lambda: last_line in of_all.stdout)
    assert of_one.wait() == 0
    assert of_one.stdout.endswith(last_line)
    actions = [e.acted.action for e in referee.events(match.match_id) if e.HasField("acted")]
    assert [line.split(" plays ")[1] for line in of_one.stdout.splitlines()[1:-1]] == actions
