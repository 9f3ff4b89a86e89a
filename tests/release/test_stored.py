"""The databases and the logs that a release writes open whole, and its runs can be carried on."""

import json
import signal

import pytest

from tests.release.released import finished
from tests.support import cup
from tests.support.commands import wait_until
from tests.support.keeps import assert_keeps

# It resigns, crashes, answers nonsense and runs out of time, a match of each.
UNLUCKY_BOT = """
import pathlib, time

def choose(prompt):
    count = pathlib.Path("matches-so-far")
    with count.open("a") as file:
        print(prompt.match_id, file=file)
    match len(set(count.read_text().split())):
        case 1: return "resign", "é 🎲"
        case 2: raise KeyError("no such opening")
        case 3: return "nonsense"
        case _: time.sleep(60)
"""


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    where = request.getfixturevalue("postgres_url") if request.param == "postgres" else "old.db"
    return "--db", where


def assert_same_standings(today, released):
    """The first release let an interval of points go beyond what a game can be worth."""
    for new, old in zip(today["bots"], released["bots"], strict=True):
        low, high = old.pop("points_per_game_low"), old.pop("points_per_game_high")
        assert low <= new["points_per_game_low"] <= new["points_per_game_high"] <= high
    assert_keeps(today, released)


def test_what_it_stored_and_exported_reads_the_same(shell, old, db):
    shell.write("unlucky.py", UNLUCKY_BOT)
    unlucky = "match", "acey-deucey", "unlucky.py", "random", "--matches", 4, "--clock", "move=2s"
    endings = old.json(*unlucky, *db)["endings"]
    assert endings == dict.fromkeys(("resigned", "crashed", "illegal", "timeout"), 1)
    token = cup.add_bots(old, "team", *db)["team"]
    bots = {"ann": "greedy", "bob": "random", "Zoë": "greedy"}
    cup.write_cup(shell, bots, format="swiss", matches=2, points=2, seed=1, trusted=True)
    old.run("tournament", "run", "cup.toml", *db)
    listed = old.json("list", *db)
    old.run("tournament", "award", "Cup", listed["matches"][0]["match_id"], "--draw", *db)
    standings = old.json("tournament", "standings", "Cup", *db)
    log = shell.write("old.jsonl", old.run("export", *db).stdout)
    events = [json.loads(line) for line in log.read_text("utf-8").splitlines()]

    assert_keeps(shell.events(*db), events)
    assert_keeps(shell.json("list", *db), listed)
    assert_same_standings(shell.json("tournament", "standings", "Cup", *db), standings)
    whole = {"ok": True, "matches": len(listed["matches"]), "events": len(events), "faults": []}
    assert_keeps(shell.json("verify", *db), whole)
    assert_keeps(shell.json("verify", log), whole)
    last = [event for event in events if event["match_id"] == events[-1]["match_id"]]
    assert_keeps(shell.json("replay", log)["events"], last)
    seek = "--seek", "grasshopper", "--against", "random", "--server", shell.serve(*db).address
    shell.run("bot", "random", "--name", "team", "--token", token, *seek)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_run_that_it_left_in_the_middle_of_a_match_is_carried_on(shell, old, db, stop):
    shell.write("holder.py", cup.HOLDING_BOT)
    hold = shell.write("hold", "")
    bots = {"ann": "greedy", "bob": "random", "cy": "random", "holder": "holder.py"}
    cup.write_cup(shell, bots, variant="grasshopper", format="knockout", matches=2, seed=1)
    run = "tournament", "run", "cup.toml", *db
    runner = old.start(*run)
    wait_until((shell.folder / "holding").exists)
    runner.popen.send_signal(stop)
    finished(runner, -stop if stop == signal.SIGKILL else 128 + stop)
    hold.unlink()
    begun = shell.events(*db)
    assert shell.json("verify", *db)["unfinished"] == 1

    standings = shell.json(*run)

    events = shell.events(*db)
    assert [event for event in begun if event not in events] == []
    slots = [(s["round"], s["slot"]) for e in events if (s := e.get("match_started"))]
    assert len(slots) == len(set(slots)) == standings["matches"]
    assert (standings["status"], standings["endings"]) == ("finished", {"normal": len(slots)})
    assert shell.json("verify", *db)["unfinished"] == 0


@pytest.mark.parametrize("kind", ["gauntlet", "round-robin"])
def test_a_seed_gives_the_matches_that_it_gave_and_its_run_can_grow(shell, old, kind):
    def played(db):
        games = {}
        for event in shell.events("--db", db):
            if started := event.get("match_started"):
                games[event["match_id"]] = [started["round"], started["slot"], started["bots"]]
            games[event["match_id"]] += [event["acted"]["action"]] if "acted" in event else []
        return sorted(games.values())

    bots = {"ann": "greedy", "bob": "random", "cy": "random", "di": "greedy"}
    keys = {"variant": "grasshopper", "format": kind, "seed": 1}
    cup.write_cup(shell, bots, matches=4, **keys)
    run = "tournament", "run", "cup.toml", "--db"
    old.run(*run, "old.db")
    shell.run(*run, "new.db")
    assert played("old.db") == (before := played("new.db"))

    cup.write_cup(shell, {**bots, "late": "random"}, matches=6, **keys)
    standings = shell.json(*run, "old.db")

    assert standings["matches"] == 6 * (4 if kind == "gauntlet" else 10)
    assert [game for game in played("old.db") if game in before] == before
    shell.run("verify", "--db", "old.db")
