"""`barpoint match` with pairs and SPRTs, and what it concludes."""

import pytest

from tests.support.played import by_match, of_kind

CLUMSY = """
def choose(prompt):
    return "no such action"
"""


def logs_by_slot(shell):
    return sorted(by_match(shell.events()), key=lambda log: log[0]["match_started"]["slot"])


def test_a_pair_plays_one_opening_from_both_seats(shell):
    summary = shell.json(
        "match", "grasshopper", "greedy", "random", "--paired", "--matches", 6, "--max-decisions", 6
    )

    logs = logs_by_slot(shell)
    openings = [[a["action"] for a in of_kind("acted", log) if a["by_referee"]] for log in logs]
    assert summary["paired"]
    assert [log[0]["match_started"]["bots"][0] for log in logs] == ["greedy", "random"] * 3
    assert len(openings[0]) == 4
    assert openings[::2] == openings[1::2]
    assert len(set(map(tuple, openings))) > 1  # two pairs have one opening 1 time in 3,000


@pytest.mark.parametrize("variant", ["backgammon", "acey-deucey"])
def test_a_pair_plays_one_set_of_dice_from_both_seats(shell, variant):
    rules = ["--rule", "cube=off"] if variant == "backgammon" else []
    shell.run(
        "match",
        variant,
        "greedy",
        "random",
        "--paired",
        "--matches",
        4,
        "--max-decisions",
        24,
        *rules,
    )

    def first_rolls(log, seat):
        return [rolled["dice"] for rolled in of_kind("rolled", log) if rolled["seat"] == seat][:6]

    dice = [(first_rolls(log, 0), first_rolls(log, 1)) for log in logs_by_slot(shell)]
    assert list(map(len, dice[0])) == [6, 6]
    assert dice[0] == dice[1] != dice[2] == dice[3]


def test_an_sprt_is_paired_and_stops_at_its_verdict(shell):
    options = ["--sprt", "0,200", "--seed", 1, "--concurrency", 3]
    summary = shell.json("match", "grasshopper", "greedy", "random", *options)

    test = summary["sprt"]
    assert (summary["paired"], summary["status"], test["verdict"]) == (True, "finished", "H1")
    assert "GSPRT" in test["model"]
    assert test["llr"] >= test["upper_bound"]
    assert 2 * test["pairs"] <= summary["matches"] < 100
    assert summary["comparison"]["conclusion"].startswith("greedy passes")


def test_an_sprt_on_points_stops_without_a_verdict_at_the_number_of_matches(shell):
    options = ["--sprt", "0,0.1", "--metric", "points", "--matches", 4, "--seed", 1]
    lines = shell.run("match", "grasshopper", "greedy", "random", *options).stdout.splitlines()

    assert lines[0] == "grasshopper, 4 matches"
    assert any("GSPRT on pairs, in points a game" in line for line in lines)
    assert lines[-1].startswith("No verdict yet")


def test_each_bots_faults_and_thinking_time_are_a_recount_of_the_log(shell):
    shell.write("clumsy.py", CLUMSY)

    summary = shell.json("match", "grasshopper", "search", "clumsy.py", "--illegal-limit", 2)

    search, clumsy = summary["bots"]
    faults = ("illegal_answers", "forfeit_losses", "timeouts", "crashes")
    assert [clumsy[key] for key in faults] == [2, 1, 0, 0]
    assert [search[key] for key in faults] == [0, 0, 0, 0]
    assert search["thinking_ms"] == sum(a["thinking_ms"] for a in of_kind("acted", shell.events()))
    assert "clumsy forfeited 1 of 1" in summary["comparison"]["conclusion"]


def test_bots_that_repeat_one_game_get_no_verdict_on_their_strength(shell):
    shell.write("first.py", "def choose(prompt):\n    return 0\n")

    done = shell.run("match", "grasshopper", "first.py", "first.py", "--matches", 6)

    assert "repeat the same games" in done.stdout.splitlines()[-1]


def test_an_sprt_against_a_bot_that_resigns_gives_its_verdict_and_then_a_warning(shell):
    shell.write("quitter.py", "def choose(prompt):\n    return 'resign'\n")

    done = shell.run("match", "grasshopper", "random", "quitter.py", "--sprt", "0,200")

    last = done.stdout.splitlines()[-1]
    assert last.startswith("random passes: it is stronger than quitter (95% sure). Early resign")
    assert "--" not in last
