"""A process whose first decision is slow loses once, and not in every match."""

import json

import pytest

from barpoint.v1 import game_pb2
from barpoint_server.live.processes import ProcessEvent
from barpoint_server.store.reader import Selection
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, ending, starts

LAZY_BOT = """
import time

weights = []

def choose(prompt):
    if not weights:
        time.sleep(1.5)
        weights.append(0)
    return "resign"
"""


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        running.opponent = running.connect("bob", capacity=4)
        yield running


def start(referee, digest="v1"):
    """One process of the started bot ann."""
    told = []
    process = referee.connect("ann", token=referee.admit("ann", told.append, digest))
    process.told = told
    return process


def lose_on_time(referee, process, decisions=0):
    referee.create(clock="move=1s")
    for _ in range(decisions):
        process.answer(process.next_prompt())
        referee.opponent.answer(referee.opponent.next_prompt())
    process.next_prompt()
    referee.advance(1101)
    assert ending(process).ending == game_pb2.ENDING_TIMEOUT


def test_a_later_process_gets_one_prompt_off_the_clock_before_any_match(referee):
    lose_on_time(referee, start(referee))
    second = start(referee)
    match_id = referee.create(clock="move=1s")

    throwaway = second.next_prompt()
    assert (throwaway.match_id.startswith("warm-up"), throwaway.time_left_ms) == (True, 1000)
    referee.advance(20_000)
    referee.settle(second)
    assert len(starts(second)) == 1
    second.answer(throwaway)

    assert second.next_prompt(until_endings=2).match_id == match_id
    assert len(list(referee.core.reader.ids(Selection()))) == 2
    assert referee.log(match_id, "presence")[0].digest == "v1"


def test_neither_other_code_nor_a_bot_that_is_slow_later_on_is_warmed_up(referee):
    lose_on_time(referee, start(referee, "slow later"), decisions=1)
    lose_on_time(referee, start(referee, "slow at first"))

    for process in (start(referee, "slow later"), start(referee, "mended")):
        referee.settle(process)
        assert not process.prompts


def test_a_process_that_is_already_waiting_is_warmed_up_too(referee):
    first, second = start(referee), start(referee)
    lose_on_time(referee, first)
    assert second.next_prompt().match_id.startswith("warm-up")


def test_a_bot_that_hangs_in_its_warm_up_is_replaced_and_gets_no_other(referee):
    lose_on_time(referee, start(referee))
    second = start(referee)
    second.next_prompt()

    referee.advance(31_001)

    wait_until(lambda: ProcessEvent.RETIRED in second.told)
    lose_on_time(referee, start(referee))
    last = start(referee)
    referee.settle(last)
    assert not last.prompts


def test_a_cut_costs_no_later_warm_up_unless_it_keeps_happening(referee):
    lose_on_time(referee, start(referee))
    for _ in range(3):
        process = start(referee)
        assert process.next_prompt().match_id.startswith("warm-up")
        referee.cut(process)

    last = start(referee)
    referee.settle(last)
    assert not last.prompts


def test_a_remote_bot_can_ask_for_a_warm_up(referee):
    cy = referee.connect("cy", warm_up=True, variants=["acey-deucey"])
    cy.answer(cy.next_prompt())
    assert (starts(cy)[0].variant, ending(cy).ending) == ("acey-deucey", game_pb2.ENDING_ABORTED)
    assert not cy.rejections


def test_a_bot_that_loads_at_its_first_decision_loses_once_and_is_told_why(shell):
    shell.write("lazy.py", LAZY_BOT)
    command = ("match", "grasshopper", "lazy.py", "random", "--clock", "move=1s", "--matches", 3)

    done = shell.run(*command, "--json")

    assert json.loads(done.stdout)["endings"] == {"timeout": 1, "resigned": 2}
    assert "Loading before the hello is never charged" in done.stderr
