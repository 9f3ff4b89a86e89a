"""The guide to training a bot, run as it is written."""

import re
import shlex
import sys

from tests.support.commands import ROOT

GUIDE = (ROOT / "docs/guides/training-a-bot.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def test_its_bot_beats_random(shell):
    for text in blocks("python"):
        shell.write(text.splitlines()[0].removeprefix("# "), text)

    for line in "".join(blocks("sh")).splitlines():
        command, _, file = line.partition(" > ")
        program, *words = shlex.split(command)
        if program == "python":
            learning = shell.start_program(sys.executable, *words)
            assert learning.wait() == 0, learning.stderr
            continue
        printed = shell.run(*words).stdout
        if file:
            shell.write(file, printed)

    assert printed.splitlines()[-1].startswith("student is stronger than random")
