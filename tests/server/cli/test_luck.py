"""`--luck`, through the commands."""

import json

import pytest

from tests.support import cup
from tests.support.folders import write_folder

RUN = "match", "backgammon", "greedy", "random", "--matches", 4, "--paired", "--seed", 1
# Quick, and wrong about everything.
JUDGE = """
from barpoint_client import Choice

DETAIL = "none"

def choose(prompt):
    assert prompt.bot_seed == 0
    return Choice(0, value=sum(prompt.dice) / 10{more})
"""
SHORT = "--max-decisions", 4


def figures(standings):
    return [
        {key: bot[key] for key in bot if "points" in key or "elo" in key}
        for bot in standings["bots"]
    ]


def test_the_adjusted_figures_stand_beside_the_plain_ones_wherever_it_is_played(shell):
    plain, here = shell.json(*RUN), shell.json(*RUN, "--luck", "--name", "run")
    on_cores = shell.json(*RUN, "--luck", "--cores", "auto")

    assert (
        figures(here) == figures(on_cores) == figures(shell.json("tournament", "standings", "run"))
    )
    for before, bot in zip(figures(plain), figures(here), strict=True):
        assert before.items() < bot.items()
        for key in ("adjusted_points_per_game", "adjusted_elo"):
            assert bot[f"{key}_low"] < bot[key] < bot[f"{key}_high"]
        assert bot["adjusted_points_per_game"] != bot["points_per_game"]
    text = shell.run("tournament", "standings", "run").stdout
    assert "Points, no luck" in text
    assert "expert judged the luck" in text
    assert shell.run("tournament", "standings", "run", "--csv").stdout.count("adjusted_") == 6
    shell.run("publish", "site", "--tournament", "run")
    published = json.loads((shell.folder / "site/data/standings/0.json").read_text())
    assert (figures(published), shell.json("verify", "site")["ok"]) == (figures(here), True)

    # As if it had been killed between storing a match and storing its luck.
    cup.sql(shell, "DELETE FROM subtotals")
    cup.sql(shell, "UPDATE matches SET luck_points = NULL WHERE slot = 2 AND tournament = 'run'")
    assert shell.json("tournament", "standings", "run")["status"] == "unfinished"
    assert figures(shell.json(*RUN, "--luck", "--name", "run")) == figures(here)
    assert shell.json("verify")["ok"]
    refused = shell.run(*RUN, "--name", "run", status=2).stderr
    assert "luck was true and is now false" in refused


def test_an_sprt_tests_the_adjusted_figure(shell):
    bots = "backgammon", "greedy", "cmd:while read -r line; do echo resign; done"
    flags = "--rule", "cube=off", "--sprt", "0,200", "--seed", 1, "--luck"
    here, on_cores = (shell.json("match", *bots, *flags, *more) for more in ([], ["--cores", 1]))

    assert here["sprt"] == on_cores["sprt"]
    assert here["sprt"]["llr"] != shell.json("match", *bots, *flags[:-1])["sprt"]["llr"]
    assert here["sprt"]["verdict"] == "H1"
    assert here["comparison"]["conclusion"].startswith("The luck is taken out. greedy passes")


def test_a_judge_without_chances_adjusts_only_points_and_cannot_test_wins(shell):
    write_folder(shell.folder / "sage", {"bot.py": JUDGE.format(more="")})
    flags = "--luck", "--judge", "sage", *SHORT

    refused = shell.run(*RUN, *flags, "--sprt", "0,10", "--name", "x", status=2).stderr
    standings = shell.json(*RUN, *flags)

    assert "the judge sage gives no win_chance" in refused
    assert shell.json("verify")["matches"] == 4
    assert standings["bots"][0]["adjusted_elo"] is None
    assert standings["bots"][0]["adjusted_points_per_game"] is not None


@pytest.mark.parametrize("where", [[], ["--cores", 1]], ids=["here", "on cores"])
def test_a_match_that_the_judge_fails_on_is_kept_until_it_is_mended(shell, where):
    shell.write("sage.py", JUDGE.format(more=" / (prompt.position.opponent.reserve // 15)"))
    run = "match", "acey-deucey", "greedy", "random", *SHORT, "--name", "run", "--seed", 1, *where
    run += "--luck", "--judge", "sage.py"

    assert "the judge sage failed: ZeroDivisionError" in shell.run(*run, status=2).stderr
    (kept,) = shell.json("list")["matches"]
    shell.write("sage.py", JUDGE.format(more=""))

    assert shell.json(*run)["status"] == "finished"
    assert shell.json("list")["matches"] == [kept]


def test_a_file_names_its_judge_and_a_server_runs_only_expert(shell):
    shell.write("sage.py", JUDGE.format(more=", win_chance=0.1 * len(set(prompt.dice))"))
    bots, keys = {"ann": "greedy", "bob": "random", "cy": "random"}, {"matches": 2, "luck": True}
    cup.write_cup(shell, bots, variant="acey-deucey", max_decisions=4, judge="sage.py", **keys)
    run, there = ("tournament", "run", "cup.toml"), ("--server", shell.serve().address)

    shell.write("plain.py", "def choose(prompt):\n    return 0\n")
    assert "gave no value" in shell.run(*run, "--dry-run", "--judge", "plain.py", status=2).stderr
    assert "no judge but expert" in shell.run(*run, *there, status=2).stderr
    for standings in (shell.json(*run, *there, "--judge", "expert"), shell.json(*run, "--db", "x")):
        assert None not in [bot["adjusted_elo"] for bot in standings["bots"]]
    assert standings["luck"]["judge"] == "sage"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--judge", "expert"], "add --luck"),
        (["--luck", "--judge", "search"], "search cannot judge"),
        (["--luck", "--judge", "human"], "human cannot judge"),
        (["--luck", "--judge", "plain.py"], "the judge plain gave no value"),
    ],
)
def test_what_cannot_judge_is_refused_before_anything_is_played(shell, flags, words):
    shell.write("plain.py", "def choose(prompt):\n    return 0\n")
    assert words in shell.run(*RUN, *flags, status=2).stderr
    assert not (shell.folder / "barpoint.db").exists() or not shell.events()
