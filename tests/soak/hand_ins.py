"""One command plays 30 hand-ins in six languages, a third of them broken in different ways."""

import json
import shutil
import time
import zipfile

from tests.support.folders import C_ENGINE, FIRST_ACTION, python_bot, write_folder

_WORKING = {"python": 7, "c++": 4, "javascript": 3, "rust": 2, "java": 2, "go": 2}
_LOOP = "def choose(prompt):\n    return 0\n"

# Each with its files, and words that its reason must have.
BROKEN = {
    "syntax": ({"bot.py": "def choose(prompt:\n"}, "SyntaxError"),
    "imports": ({"bot.py": "import torch_for_grasshoppers\n"}, "ModuleNotFoundError"),
    "requires": ({"bot.py": _LOOP, "requirements.txt": "no-such-net\n"}, "no-such-net"),
    "two-mains": ({"bot.py": _LOOP, "main.py": _LOOP}, "main file"),
    "misspelt": ({"bot.py": _LOOP, "bot.toml": 'rnu = "bot.py"'}, "did you mean run"),
    "crlf": (
        {"bot.toml": 'run = "cmd:./go.sh"', "go.sh": f"#!/bin/sh\r\n{FIRST_ACTION}"},
        "CRLF",
    ),
    "no-compile": ({"bot.c": C_ENGINE.replace(";", "", 1)}, "did not build"),
    "no-flush": ({"bot.c": C_ENGINE.replace("fflush(stdout);", "")}, "flush"),
    "memory": ({"bot.py": python_bot("global kept; kept = b'x' * 2**30")}, "limit on memory"),
}


def thirty_folders(shell, _, report):
    handed = shell.folder / "handins"
    for language, count in _WORKING.items():
        for number in range(count):
            folder = handed / f"{language}-{number}"
            shell.run("new", language, folder)
            (folder / "team.txt").write_text(folder.name)  # so that each has a build of its own
    shutil.make_archive(handed / "python-0", "zip", handed, "python-0")
    shutil.rmtree(handed / "python-0")
    for name, (files, _) in BROKEN.items():
        write_folder(handed / name, files)
    with zipfile.ZipFile(handed / "outside.zip", "w") as archive:
        archive.writestr("../bot.py", _LOOP)
    reasons = {name: words for name, (_, words) in BROKEN.items()} | {"outside": "../bot.py"}
    shell.write("cup.toml", 'variant = "backgammon"\nbots = "handins"\npaired = true\n')

    began_at, flags = time.monotonic(), ("--sandbox", "--cores", "auto", "--json")
    runner = shell.start("tournament", "run", "cup.toml", *flags, real_start=True)
    assert runner.popen.wait() == 0, runner.stderr
    played = json.loads(runner.stdout)
    report.claim(
        played["status"] == "finished" and played["matches"] == 30 * 29,
        f"{played['matches']} matches took {time.monotonic() - began_at:.0f} s with the builds, "
        f"and ended {played['endings']}",
    )
    for bot in played["bots"]:
        if words := reasons.get(bot["name"]):
            report.claim(words in (bot["failure"] or ""), bot["failure"])
    sound = [bot for bot in played["bots"] if bot["name"] not in reasons]
    report.claim(
        len(sound) == 20 and not any(bot["forfeit_losses"] or bot["failure"] for bot in sound),
        f"none of the {len(sound)} others forfeits a match",
    )
    report.claim(shell.start("verify").popen.wait() == 0, "`verify` passes")
