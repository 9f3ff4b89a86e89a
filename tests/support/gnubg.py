"""Running the real GNU Backgammon, as the judge of what we say to it and write for it."""

import os
import shutil
import subprocess
import tempfile

import pytest

from tests.support.commands import PATIENCE


def find_gnubg():
    """The program's path. Skips the test where it is missing."""
    folders = os.pathsep.join([*os.get_exec_path(), "/usr/games"])
    return shutil.which("gnubg", path=folders) or pytest.skip("gnubg is not installed")


def run_gnubg(commands):
    """Type a list of commands into a fresh gnubg. Returns its stdout and stderr together."""
    with tempfile.TemporaryDirectory() as home:
        return subprocess.run(
            [find_gnubg(), "-t", "-q", "-r"],
            input=commands if isinstance(commands, str) else "\n".join([*commands, ""]),
            env={"HOME": home, "LC_ALL": "C"},
            cwd=home,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=PATIENCE,
            check=True,
        ).stdout
