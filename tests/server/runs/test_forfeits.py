"""With on_failure = "forfeit", a bot that cannot play loses its matches and the rest play on."""

import json
import os

import pytest

from barpoint_server.bots.output import telling_line
from tests.support import cup
from tests.support.folders import FIRST_ACTION, python_bot, write_folder

RUN = ("tournament", "run", "cup.toml")
BROKEN = "raise ValueError('no weights')\n"
CRASHER = "def choose(prompt):\n    raise KeyError('no idea')\n"


def flags_for(shell, where):
    if where == "server":
        return "--server", shell.serve().address
    return ("--cores", 1) if where == "cores" else ()


@pytest.mark.parametrize("where", ["here", "server", "cores"])
def test_each_failed_bot_has_a_reason_and_its_output_is_for_the_host_alone(shell, where):
    shell.write("broken.py", BROKEN)
    shell.write("crasher.py", CRASHER)
    bots = {"a": "random", "b": "broken.py", "c": "crasher.py", "d": "broken.py"}
    cup.write_cup(shell, bots, matches=12, on_failure="forfeit")
    run = shell.start(*RUN, *flags_for(shell, where), "--json")
    standings = cup.outcome(run)

    failures = cup.column(standings, "failure")
    assert (failures["a"], failures["c"]) == (None, "c crashed 5 times in a row: KeyError")
    assert failures["b"].startswith("b did not start")
    assert (cup.column(standings, "wins")["a"], cup.column(standings, "wins")["b"]) == (36, 0)
    table = run.stderr.partition("\nBot ")[2].splitlines()[1:]
    assert "Some bots met c before the failure" in run.stderr
    assert (shell.folder / "barpoint-logs/c.log").read_text().endswith(f"{failures['c']}\n")
    assert "ValueError: no weights" in table[0]
    assert "KeyError: 'no idea'" in table[1]
    assert table[1].endswith("barpoint-logs/c.log")
    assert "no weights" not in run.stdout

    details = {frozenset(match["bots"]): match["detail"] for match in cup.logged_matches(shell)}
    assert details[frozenset("ab")] == f"b did not show up: {failures['b']}"
    assert details[frozenset("bd")].startswith("neither bot showed up: ")
    shell.run("verify")


def test_a_failed_bot_is_not_started_again_until_the_advice_is_followed(shell):
    shell.write("broken.py", "open('starts', 'a').write('x')\n" + BROKEN)
    cup.write_cup(shell, {"a": "random", "b": "broken.py"}, on_failure="forfeit")
    shell.run(*RUN)
    again = shell.run(*RUN)
    shown = again.stdout
    assert (shell.folder / "starts").read_text() == "x"
    assert "b (failed)" in shown
    assert shown.count("b did not start") == 1

    shell.write("broken.py", python_bot("pass"))
    for command in again.stderr.splitlines()[-1].replace("BOT", "b").split("&&"):
        shell.run(*command.split()[1:])
    assert shell.json(*RUN)["endings"] == {"normal": 1}
    shell.run("verify")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("printf '0\\n0\\n'", "the engine wrote a line too many"),
        ("exit 139", "the engine exited with status 139 (Segmentation fault)"),
    ],
)
def test_the_standings_say_how_an_engine_crashed(shell, fault, cause):
    engine = f"cmd:read hello; echo ready; while read prompt; do {fault}; done"
    cup.write_cup(shell, {"a": engine, "b": "random"}, matches=6, on_failure="forfeit")
    failure = cup.column(shell.json(*RUN, "--cores", 1), "failure")["a"]
    assert failure == f"a crashed 5 times in a row: {cause}"


def test_if_every_bot_fails_all_are_reported_and_nothing_is_stored(shell):
    shell.write("broken.py", BROKEN)
    cup.write_cup(shell, {"a": "broken.py", "b": "broken.py"}, on_failure="forfeit")
    *_, first, second, last = shell.run(*RUN, status=2).stderr.splitlines()
    assert (first[:2], second[:2]) == ("a ", "b ")
    assert "no bot can play" in last
    assert cup.sql(shell, "SELECT name FROM tournaments") == []


@pytest.mark.parametrize(
    "output",
    [
        "bot.c: In function 'main':\n>bot.c:3:5: error: expected ';'\nbot.c:9:1: error: more",
        "   Compiling bot\n>error[E0425]: cannot find value `x`\nerror: could not compile",
        "# bot\n>./main.go:4:2: undefined: x\n./main.go:5:2: undefined: y",
        "Traceback (most recent call last):\nKeyError: 1\nTraceback (\n>ValueError: no\nbye",
        '>Exception in thread "main" java.lang.NullPointerException\n  at Bot.main(Bot.java:3)',
        "loading\n>Segmentation fault",
    ],
)
def test_the_line_that_says_most_is_picked(output):
    lines = output.splitlines()
    (wanted,) = (line[1:] for line in lines if line.startswith(">"))
    assert telling_line([line.removeprefix(">") for line in lines]) == wanted


@pytest.mark.parametrize("flags", [(), ("--cores", 1)])
def test_a_bot_that_fails_only_now_and_then_plays_on(shell, flags):
    """Each crashes in seat 0, so never twice in a row. The fourth start of all fails."""
    loading = """
        with open("starts", "a") as starts:
            starts.write("x")
            assert starts.tell() != 4
    """
    shell.write("bot.py", python_bot("assert prompt.seat", loading))
    bots = dict.fromkeys("abc", "bot.py")
    cup.write_cup(shell, bots, variant="grasshopper", matches=12, on_failure="forfeit")
    standings = shell.json(*RUN, *flags)
    assert standings["endings"] == {"crashed": 36}
    assert cup.column(standings, "wins") == {"a": 12, "b": 12, "c": 12}


def test_nobody_forfeits_for_a_cache_that_cannot_be_made(shell):
    shell.write("a.js", "")
    cup.write_cup(shell, {"a": "a.js", "b": "random"}, on_failure="forfeit")
    refusal = shell.run(*RUN, env={"BARPOINT_CACHE": "cup.toml/cache"}, status=2)
    assert "cannot make the cache" in refusal.stderr
    assert cup.sql(shell, "SELECT name FROM tournaments") == []


@pytest.mark.parametrize("where", ["here", "server", "cores"])
def test_nobody_forfeits_for_a_program_that_has_gone_since_it_played(shell, where):
    write_folder(shell.folder, {"a/bot.toml": 'run = "cmd:engine"'})
    engine = write_folder(shell.folder / "bin", {"engine": f"#!/bin/sh\n{FIRST_ACTION}"}) / "engine"
    engine.chmod(0o755)
    cup.write_cup(shell, {"a": "a", "b": "random"}, on_failure="forfeit", max_decisions=4)
    flags = flags_for(shell, where)
    shell.run(*RUN, *flags, env={"PATH": f"{engine.parent}:{os.environ['PATH']}"})
    assert "the same code built before" in shell.run(*RUN, *flags, status=2).stderr
    assert shell.json("tournament", "standings", "Cup")["rulings"] == []


@pytest.mark.parametrize(
    "run", [f"cmd:./{'x' * 300}", """cmd:echo '{"detail": 1e999}'; cat >/dev/null"""]
)
def test_an_odd_bot_fails_alone(shell, run):
    write_folder(shell.folder, {"a/bot.toml": f"run = {json.dumps(run)}"})
    cup.write_cup(shell, {"a": "a", "b": "random"}, on_failure="forfeit")
    assert cup.column(shell.json(*RUN), "failure")["a"].startswith("a did not start")
