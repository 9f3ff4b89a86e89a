"""With on_failure = "forfeit", a bot that cannot play loses its matches and the rest play on."""

import pytest

from barpoint_server.bots.output import telling_line
from tests.support import cup

RUN = ("tournament", "run", "cup.toml")
BROKEN = "raise ValueError('no weights')\n"
CRASHER = "def choose(prompt):\n    raise KeyError('no idea')\n"


@pytest.mark.parametrize("where", ["here", "server", "cores"])
def test_each_failed_bot_has_a_reason_and_its_output_is_for_the_host_alone(shell, where):
    shell.write("broken.py", BROKEN)
    shell.write("crasher.py", CRASHER)
    bots = {"a": "random", "b": "broken.py", "c": "crasher.py", "d": "broken.py"}
    cup.write_cup(shell, bots, matches=12, on_failure="forfeit")
    flags = ("--cores", 1) if where == "cores" else ()
    if where == "server":
        flags = "--server", shell.serve().address
    run = shell.start(*RUN, *flags, "--json")
    standings = cup.outcome(run)

    failures = cup.column(standings, "failure")
    assert (failures["a"], failures["c"]) == (None, "c crashed 5 times in a row: KeyError")
    assert failures["b"].startswith("b did not start")
    assert (cup.column(standings, "wins")["a"], cup.column(standings, "wins")["b"]) == (36, 0)
    table = run.stderr.splitlines()[-3:]
    assert "ValueError: no weights" in table[0]
    assert "KeyError: 'no idea'" in table[1]
    assert table[1].endswith("barpoint-logs/c.log")
    assert "no weights" not in run.stdout

    details = {frozenset(match["bots"]): match["detail"] for match in cup.logged_matches(shell)}
    assert details[frozenset("ab")] == f"b did not show up: {failures['b']}"
    assert details[frozenset("bd")].startswith("neither bot showed up: ")
    shell.run("verify")


def test_a_failed_bot_is_not_started_when_the_run_is_carried_on(shell):
    shell.write("broken.py", "open('starts', 'a').write('x')\n" + BROKEN)
    cup.write_cup(shell, {"a": "random", "b": "broken.py"}, on_failure="forfeit")
    shell.run(*RUN)
    shown = shell.run(*RUN).stdout
    assert (shell.folder / "starts").read_text() == "x"
    assert "b (failed)" in shown
    assert shown.count("b did not start") == 1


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
