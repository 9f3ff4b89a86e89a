"""More matches, late entrants and the same test for all, through the command and across a kill."""

import json
from collections import Counter, defaultdict

import pytest

from barpoint_server.support.process import usable_cpus
from tests.support import cup
from tests.support.commands import wait_until
from tests.support.folders import needs_sandbox

RUN = ("tournament", "run", "cup.toml")
QUICK = {"variant": "grasshopper", "max_decisions": 8}
CORES = "--cores", min(2, usable_cpus())
PLACES = pytest.mark.parametrize("place", [(), CORES], ids=["live", "on cores"])
# While a file named `hold` exists, it stops in any match after its 30th.
TIRING_BOT = """
import pathlib, time

def choose(prompt):
    pathlib.Path("seen", prompt.match_id).touch()
    while len(list(pathlib.Path("seen").iterdir())) > 30 and pathlib.Path("hold").exists():
        pathlib.Path("holding").touch()
        time.sleep(0.01)
    return 0
"""
COUNTING_BOT = """
seen = set()

def choose(prompt):
    seen.add(prompt.match_id)
    return 0, str(len(seen))
"""


def run_until_held_and_kill(shell, *command, results=0):
    hold = shell.write("hold", "")
    runner = shell.start(*command)
    wait_until(lambda: (shell.folder / "holding").exists() or runner.popen.poll() is not None)
    assert runner.popen.poll() is None, runner.stderr
    cup.wait_for_results(shell, results)
    cup.kill(shell, runner)
    hold.unlink()


@PLACES
def test_an_ended_round_robin_takes_more_matches_and_a_late_entrant(shell, place):
    shell.write("holder.py", cup.HOLDING_BOT)
    cup.write_cup(shell, {"a": "random", "b": "random"}, matches=2, **QUICK)
    shell.run(*RUN, *place)
    bots = {"a": "random", "late": "holder.py", "b": "random"}
    cup.write_cup(shell, bots, matches=4, **QUICK)

    run_until_held_and_kill(shell, *RUN, *place)
    standings = shell.json(*RUN, *place)

    cup.assert_each_counts_once(standings, cup.logged_matches(shell), 12)
    text = shell.run("tournament", "standings", "Cup").stdout
    assert text.count("extended from 2 to 4 matches a tie") == 1
    assert text.count("late entered late, in round 2") == 1
    assert shell.json("verify")["unplayed"] == {}


def test_an_sprt_with_no_verdict_goes_on_with_the_matches_that_its_seed_gives(shell):
    shell.write("book.txt", "20 6 | 20 6")
    command = "match", "backgammon", "greedy", "random", "--openings", "book.txt"
    command += "--sprt", "0,600", "--seed", 1
    assert shell.json(*command, "--name", "Cup", "--matches", 4)["sprt"]["verdict"] is None

    extended = shell.json(*command, "--name", "Cup", "--cores", 1)

    assert (extended["extended_from"], extended["sprt"]) == (4, shell.json(*command)["sprt"])
    assert extended["sprt"]["verdict"]


@pytest.mark.parametrize(("place", "paired"), [((), False), (CORES, True)], ids=["live", "cores"])
def test_a_gauntlet_gives_all_the_same_test_and_meets_them_evenly(shell, place, paired):
    (shell.folder / "seen").mkdir()
    shell.write("new.py", TIRING_BOT)
    shell.write("book.txt", "".join(f"{point} 6 | 8 5\n" for point in range(7, 17)))
    bots = {"new": "new.py", "a": "random", "b": "random", "c": "random"}
    keys = {"openings": "book.txt", "shuffle_openings": True, "same_dice": True, "paired": paired}
    cup.write_cup(shell, bots, format="gauntlet", matches=16, max_decisions=4, trusted=True, **keys)

    run_until_held_and_kill(shell, *RUN, *place, results=20)
    met = Counter(match["round"] for match in cup.logged_matches(shell) if "result" in match)
    assert len(met) == 3
    assert max(met.values()) - min(met.values()) <= (8 if place else 2)
    standings = shell.json(*RUN, *place)

    matches, tests = cup.logged_matches(shell), defaultdict(set)
    cup.assert_each_counts_once(standings, matches, 48)
    for match in matches:
        opening = json.dumps(match["opening"])
        tests[match["slot"]].add((match["dice_secret"], opening, match["bots"].index("new")))
    assert [len(each) for each in tests.values()] == [1] * 16
    secrets, openings, _ = zip(*set.union(*tests.values()), strict=True)
    assert (len(set(secrets)), len(set(openings))) == ((8, 8) if paired else (16, 10))
    assert len({match["seed_secret"] for match in matches}) == 48
    shell.run("verify")
    shell.run("verify", "-", stdin=shell.run("export").stdout)


def test_a_server_takes_a_late_entrant_while_the_tournament_runs(shell):
    tokens = cup.add_bots(shell, "ann", "bob", "cy")
    where = "--server", shell.serve().address
    cup.write_cup(shell, {"ann": "remote", "bob": "remote"}, matches=2, **QUICK)
    first = shell.start(*RUN, *where, "--json")
    wait_until(lambda: cup.sql(shell, "SELECT 1 FROM rounds"))
    cup.write_cup(shell, dict.fromkeys(tokens, "remote"), matches=2, **QUICK)
    shell.start(*RUN, *where)
    for name in ("ann", "cy"):
        shell.start("bot", "random", "--name", name, "--token", tokens[name], *where)
    cup.wait_for_results(shell, 2)  # with round 1 still waiting for bob

    shell.start("bot", "random", "--name", "bob", "--token", tokens["bob"], *where)

    cup.assert_each_counts_once(cup.outcome(first), cup.logged_matches(shell), 6)


def test_a_server_gives_no_late_entrant_to_a_run_that_stands_alone(shell):
    shell.write("holder.py", cup.HOLDING_BOT)
    shell.write("hold", "")
    cup.write_cup(shell, {"a": "random", "holder": "holder.py"}, **QUICK)
    shell.start(*RUN)
    wait_until((shell.folder / "holding").exists)
    cup.write_cup(shell, {"a": "random", "holder": "holder.py", "late": "random"}, **QUICK)

    refusal = shell.run(*RUN, "--server", shell.serve().address, status=2)

    assert "another process is running 'Cup'" in refusal.stderr
    assert cup.sql(shell, "SELECT * FROM rulings") == []


@needs_sandbox
def test_the_same_dice_need_no_trust_in_a_sandbox_which_forgets_each_opponent(shell):
    shell.write("new.py", COUNTING_BOT)
    bots = {"new": "new.py", "a": "random", "b": "random"}
    keys = {"format": "gauntlet", "same_dice": True, "max_decisions": 4}
    cup.write_cup(shell, bots, **keys)
    assert "so it needs trusted = true" in shell.run(*RUN, status=2).stderr

    shell.run(*RUN, "--sandbox")

    assert len({match["dice_secret"] for match in cup.logged_matches(shell)}) == 1
    assert {e["acted"]["comment"] for e in shell.events() if "acted" in e} == {"", "1"}
    cup.write_cup(shell, {**bots, "late": "random"}, **keys)
    assert "its dice can be read in the logs" in shell.run(*RUN, "--sandbox", status=2).stderr


def test_a_swiss_takes_a_late_entrant_from_its_next_round_and_a_knockout_none(shell):
    shell.write("holder.py", cup.HOLDING_BOT)
    bots = {"a": "holder.py", "b": "random", "c": "random"}
    cup.write_cup(shell, bots, format="swiss", **QUICK)
    run_until_held_and_kill(shell, *RUN)
    cup.write_cup(shell, {**bots, "late": "random"}, format="swiss", **QUICK)

    standings = shell.json(*RUN)

    assert (standings["late_entrants"], standings["matches"]) == ({"late": 2}, 3)
    cup.write_cup(shell, bots, name="KO", format="knockout", variant="grasshopper", max_decisions=1)
    shell.run(*RUN)
    with (shell.folder / "cup.toml").open("a") as file:
        file.write('late = "random"\n')
    assert "a knockout's bracket is fixed" in shell.run(*RUN, status=2).stderr
