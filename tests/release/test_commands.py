"""A release's commands work on today's server, also on what that release never heard of."""

import csv
import json
from types import SimpleNamespace

import pytest

from tests.release.released import finished, shells
from tests.support import cup
from tests.support.commands import wait_until
from tests.support.keeps import assert_keeps

RESIGNER = "def choose(prompt):\n    return 'resign'\n"


@pytest.fixture(scope="module")
def served(release, tmp_path_factory):
    """Cup has games that ended at max_decisions, a replaced bot, and one that never came."""
    with shells(release, tmp_path_factory.mktemp("served")) as (new, old):
        cup.add_bots(new, "absent")
        new.write("resigner.py", RESIGNER)
        bots = {"ann": "greedy", "bob": "random", "cy": "resigner.py", "absent": "remote"}
        # With the cube, a dropped double could end the game before the limit.
        cup.write_cup(new, bots, rules="cube=off", max_decisions=6, no_show="1s")
        server = new.serve()
        where = "--server", server.address
        new.run("tournament", "run", "cup.toml", *where)
        new.run("tournament", "replace", "Cup", "cy", "--reason", "mended", *where)
        matches = new.json("list")["matches"]
        (drawn,) = (m for m in matches if m["ended"]["ending"] == "ENDING_MAX_DECISIONS")
        yield SimpleNamespace(new=new, old=old, where=where, drawn=drawn["match_id"])


def as_released(text):
    """A release has no name for a later ending, and gives its number."""
    return text.replace('"ENDING_MAX_DECISIONS"', "8")


def test_health(served):
    assert served.old.run("health", *served.where).stdout == "SERVING\n"


def test_list(served):
    command = "list", "--tournament", "Cup", *served.where

    table = served.old.run(*command).stdout
    today = json.loads(as_released(served.new.run(*command, "--json").stdout))

    (row,) = (line for line in table.splitlines() if line.startswith(served.drawn))
    assert "the match is drawn 0-0: " in row
    assert_keeps(today, served.old.json(*command))


def test_watch_shows_a_match_that_ended_at_max_decisions(served):
    command = "watch", served.drawn, *served.where

    text = served.old.run(*command).stdout
    events = served.old.run(*command, "--json").stdout.splitlines()
    today = as_released(served.new.run(*command, "--json").stdout).splitlines()

    assert "the match is drawn 0-0: " in text.splitlines()[-1]
    assert_keeps([*map(json.loads, today)], [*map(json.loads, events)])


def test_watch_follows_all_matches(served):
    watcher = served.old.start("watch", *served.where)
    seek = "bot", "random", "--seek", "grasshopper", "--against", "greedy", *served.where

    # It shows only what happens once it has connected.
    wait_until(lambda: watcher.stderr and served.new.run(*seek) and "the match" in watcher.stdout)

    assert watcher.popen.poll() is None


def test_standings_with_a_replaced_bot(served):
    command = "tournament", "standings", "Cup", *served.where

    text = served.old.run(*command).stdout
    rows = csv.DictReader(served.old.run(*command, "--csv").stdout.splitlines())
    today = served.new.json(*command)

    (ruling,) = today["rulings"]
    assert (ruling["kind"], ruling["text"] in text) == ("replace", True)
    assert {row["name"]: float(row["score"]) for row in rows} == cup.column(today, "score")
    assert served.old.json(*command) == today


def test_bots(served):
    old, where = served.old, served.where

    (added,) = old.json("bots", "add", "Zoë", *where)["bots"]
    bot = old.start("bot", "random", "--name", "Zoë", "--token", added["token"], *where)
    wait_until(lambda: cup.column(served.new.json("bots", "list", *where), "online")["Zoë"])
    assert cup.column(old.json("bots", "list", *where), "online") == {"absent": False, "Zoë": True}
    assert "Zoë" in old.run("bots", "list", *where).stdout
    assert old.json("bots", "revoke", "Zoë", *where) == {"revoked": ["Zoë"]}

    finished(bot, status=2)


def test_it_runs_a_tournament_rules_on_it_and_carries_it_on(shell, old):
    shell.write("resigner.py", RESIGNER)
    cup.write_cup(shell, {"ann": "greedy", "bob": "random", "cy": "resigner.py"})
    where = "--server", shell.serve().address
    run = "tournament", "run", "cup.toml", *where
    assert old.json(*run, "--dry-run")["remaining"] == 3
    cup.assert_each_counts_once(old.json(*run), matches := cup.logged_matches(shell), 3)
    ids = {frozenset(match["bots"]): match["id"] for match in matches}
    rulings = {
        "pause": [],
        "set": ["--clock", "move=30s"],
        "rematch": [ids[frozenset({"ann", "cy"})]],
        "award": [ids[frozenset({"ann", "bob"})], "--draw"],
        "withdraw": ["bob"],
        "resume": [],
    }

    for kind, words in rulings.items():
        assert kind in old.json("tournament", kind, "Cup", *words, *where)
    shell.run("tournament", "replace", "Cup", "cy", *where)
    shell.write("resigner.py", f"{RESIGNER}VERSION = '2'\n")
    text = old.run(*run).stdout

    today = shell.json("tournament", "standings", "Cup")
    assert [ruling["kind"] for ruling in today["rulings"]] == [*rulings, "replace"]
    assert all(ruling["text"] in text for ruling in today["rulings"])
    assert (today["status"], today["matches"]) == ("finished", 3)
    assert len(cup.logged_matches(shell)) == 4
    shell.run("verify")


def test_it_runs_a_tournament_whose_games_end_at_the_default_max_decisions(release, shell, old):
    """The first bot of its guide never finishes a game of Acey-Deucey against itself."""
    shell.write("mybot.py", release.documented_files()["mybot.py"])
    bots = {"ann": "mybot.py", "bob": "mybot.py"}
    cup.write_cup(shell, bots, variant="acey-deucey", seed=1, trusted=True)

    standings = old.json("tournament", "run", "cup.toml", "--server", shell.serve().address)

    assert (standings["endings"], standings["decisions"]) == ({"max_decisions": 1}, 2000)


def test_its_server_is_not_given_terms_that_it_would_ignore(shell, old):
    cup.write_cup(shell, {"ann": "greedy", "bob": "random"}, clock_for="ann=move=1s")
    run = "tournament", "run", "cup.toml", "--server", old.serve().address
    assert "that server is too old" in shell.run(*run, status=2).stderr
    assert cup.sql(shell, "SELECT name FROM tournaments") == []
