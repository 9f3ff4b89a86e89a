"""Running the same tournament, or the same named run of `match`, again."""

import random
import signal

import pytest

from barpoint_server.bots.supervisor import CRASHES_IN_A_ROW
from tests.support import cup
from tests.support.commands import wait_until

RUN = ("tournament", "run", "cup.toml", "--listen", "127.0.0.1:0")

SMALL_SAMPLE = {"barpoint_server.runs.dry_run._SAMPLE_MATCHES": 2}
# Once a file named `deaths` exists, each of its processes adds a letter to it, and dies.
BREAKING_BOT = """
import os, threading, time

def die_when_told():
    while not os.path.exists("deaths"):
        time.sleep(0.01)
    with open("deaths", "a") as deaths:
        deaths.write("x")
    os._exit(1)

threading.Thread(target=die_when_told, daemon=True).start()

class Bot:
    def choose(self, prompt):
        return 0
"""


def run_and_kill(shell, after_events):
    runner = shell.start(*RUN)
    query = f"SELECT 1 FROM events LIMIT 1 OFFSET {after_events}"
    wait_until(lambda: cup.sql(shell, query) or runner.popen.poll(), f"{after_events} events")
    assert not runner.popen.returncode, runner.stderr
    cup.kill(shell, runner)


def test_a_runner_killed_at_random_moments_counts_each_match_once(shell):
    bots = {"a": "random", "b": "random", "c": "random"}
    cup.write_cup(shell, bots, variant="grasshopper", format="swiss", rounds=3, matches=2)
    for events in sorted(random.Random(5).sample(range(1, 400), 3)):
        run_and_kill(shell, after_events=events)

    standings = shell.json(*RUN)

    matches = cup.logged_matches(shell)
    cup.assert_each_counts_once(standings, matches, 6)
    assert standings["endings"] == {"normal": 6}
    assert any(match["restarts"] for match in matches)
    shell.run("verify")


def test_a_named_run_has_one_runner_and_carries_on_in_the_middle_of_a_match(shell):
    shell.write("holder.py", cup.HOLDING_BOT)
    hold = shell.write("hold", "")
    command = ("match", "grasshopper", "holder.py", "random", "--name", "Cup", "--matches", 2)
    command += ("--clock", "none", "--max-decisions", 8, "--listen", "127.0.0.1:0")
    first = shell.start(*command)
    wait_until((shell.folder / "holding").exists)

    refusal = shell.run(*command, "--matches", 4, status=2)  # which must not extend it either
    assert "another process is running 'Cup'" in refusal.stderr

    first.popen.send_signal(signal.SIGINT)
    assert first.wait() == 130
    assert "again to carry on" in first.stderr
    hold.unlink()
    standings = shell.json(*command)
    matches = cup.logged_matches(shell)
    cup.assert_each_counts_once(standings, matches, 2)
    assert [match["restarts"] for match in matches] == [1, 0]


def test_a_changed_file_is_refused_with_the_command_that_makes_the_change(shell):
    bots = {"a": "random", "b": "random"}
    cup.write_cup(shell, bots)
    shell.run(*RUN)

    cup.write_cup(shell, bots, points=3)
    assert "points was 0 and is now 3" in shell.run(*RUN, status=2).stderr
    cup.write_cup(shell, bots, clock="move=7s")
    assert "barpoint tournament set Cup --clock move=7s" in shell.run(*RUN, status=2).stderr

    shell.run("tournament", "set", "Cup", "--clock", "move=7s")
    assert shell.json(*RUN)["clock"] == "move=7s"
    assert len(cup.sql(shell, "SELECT id FROM matches")) == 1


def test_a_dry_run_tries_the_bots_and_stores_nothing(shell):
    cup.write_cup(shell, {"a": "random", "b": "random"}, matches=4)
    forecast, again = (shell.json(*RUN, "--dry-run", patched=SMALL_SAMPLE) for _ in range(2))
    assert (forecast["rounds"], forecast["matches"]) == (1, 4)
    assert 0 < forecast["seconds"] < forecast["seconds_at_most"]
    assert again["seconds_at_most"] == forecast["seconds_at_most"]

    shell.write("broken.py", "def choose(prompt):\n    raise ValueError('no idea')\n")
    cup.write_cup(shell, {"a": "broken.py", "b": "random"})
    assert "no idea" in shell.run(*RUN, "--dry-run", status=2).stderr
    assert not (shell.folder / "barpoint.db").exists()


def test_a_dry_run_holds_a_bot_to_the_files_illegal_limit(shell):
    slips_once = "import itertools\ntries = itertools.count()\n"
    shell.write("a.py", slips_once + "def choose(prompt):\n    return 0 if next(tries) else 999\n")
    cup.write_cup(shell, {"a": "a.py", "b": "random"}, illegal_limit=1)
    assert "a gave an illegal answer" in shell.run(*RUN, "--dry-run", status=2).stderr


@pytest.mark.parametrize("served", [False, True], ids=["alone", "on a server"])
def test_a_bot_that_is_withdrawn_during_a_run_cannot_stop_it_by_crashing(shell, served):
    shell.write("holder.py", cup.HOLDING_BOT)
    hold = shell.write("hold", "")
    shell.write("broken.py", BREAKING_BOT)
    bots = {"a": "random", "holder": "holder.py", "broken": "broken.py"}
    cup.write_cup(shell, bots, variant="grasshopper", concurrency=1, max_decisions=8)
    command = (*RUN[:3], "--server", shell.serve().address) if served else RUN
    runner = shell.start(*command, "--json")
    wait_until((shell.folder / "holding").exists)
    shell.run("tournament", "withdraw", "Cup", "broken")

    deaths = shell.write("deaths", "")
    wait_until(lambda: len(deaths.read_text()) >= CRASHES_IN_A_ROW, "it to crash for good")
    hold.unlink()

    standings = cup.outcome(runner)
    assert standings["status"] == "finished"
    assert cup.column(standings, "withdrawn") == {"a": False, "holder": False, "broken": True}


@pytest.mark.parametrize("served", [False, True], ids=["alone", "on a server"])
def test_a_withdrawn_bot_is_not_started_again(shell, served):
    shell.write("holder.py", cup.HOLDING_BOT)
    shell.write("hold", "")
    bots = {"holder": "holder.py", "a": "random", "b": "random"}
    cup.write_cup(shell, bots, variant="grasshopper", max_decisions=8)
    command = (*RUN[:3], "--server", shell.serve().address) if served else RUN
    first = shell.start(*command)
    wait_until((shell.folder / "holding").exists)
    first.popen.terminate()
    first.wait()
    shell.write("holder.py", "raise ValueError('no weights')\n")
    shell.run("tournament", "withdraw", "Cup", "holder")

    forecast = shell.json(*command, "--dry-run", patched=SMALL_SAMPLE if served else None)
    standings = shell.json(*command)

    assert forecast["remaining"] <= 1 < forecast["matches"]
    assert standings["status"] == "finished"
    assert cup.column(standings, "losses")["holder"] == 2
