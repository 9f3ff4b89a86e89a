"""`barpoint demo`, and the commands that it suggests."""

import re
import shlex

from barpoint_referee.rules.variants import VARIANTS


def test_the_demo_plays_each_variant_and_its_advice_works(shell):
    shown = shell.run("demo").stdout

    matches = shell.json("list")["matches"]
    assert sorted(match["started"]["variant"] for match in matches) == sorted(VARIANTS)
    assert {match["ended"]["ending"] for match in matches} == {"ENDING_NORMAL"}
    assert shown.count("┌") >= 2 * len(VARIANTS)

    advice = shown[shown.index("Every match is logged") :]
    shell.write("mybot.py", "\n".join(re.findall(r"^    ((?:def |    ).*)", advice, re.MULTILINE)))
    commands = re.findall(r"^    \S*barpoint (.*)", advice, re.MULTILINE)
    assert [command.split()[0] for command in commands] == ["replay", "verify", "match"]
    replay, verify, match = map(shlex.split, commands)
    shell.run(*replay)
    shell.run(*verify)
    shell.run(*match, "--max-decisions", 4)
