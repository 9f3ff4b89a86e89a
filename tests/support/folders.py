"""Bots as folders, and putting one question to one of them in this process."""

import contextlib
import shutil
import subprocess
import textwrap

import pytest

from barpoint_client.specs import read_bot
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.prompts import match_prompt
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.bots.builds import prepare_alone
from barpoint_server.check import scenarios

M = 2**20
FIRST_ACTION = "while read -r line; do echo 0; done\n"
C_ENGINE = r"""#include <stdio.h>
int main(void) {
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, stdin) > 0) { puts("0"); fflush(stdout); }
}
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def _bubblewrap_works():
    trial = "bwrap --unshare-all --unshare-user --disable-userns --ro-bind / / --proc /proc true"
    return not subprocess.run(trial, shell=True, capture_output=True, check=False).returncode


needs_sandbox = pytest.mark.skipif(not _bubblewrap_works(), reason="bwrap cannot run here")


def write_folder(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text), encoding="utf-8", newline="")
    return folder


def python_bot(thinking, loading=""):
    """A file whose `choose` runs some lines, and comments with the value of `said`."""
    body = textwrap.indent(textwrap.dedent(thinking).strip(), "    ")
    return (
        f"import os, subprocess, sys, threading, time\n{textwrap.dedent(loading)}\n"
        f"def choose(prompt):\n    said = ''\n{body}\n    return 0, str(said)\n"
    )


@contextlib.contextmanager
def asking(bot, sandbox=None):
    """A function that gives a started bot's answer to the next prompt of one match."""
    spec = prepare_alone(read_bot(str(bot)), sandbox)
    match = scenarios.opening("grasshopper").reach("m", ("a", "b"), Clock())
    with contextlib.closing(spec.load()) as program:
        program.prepare()
        player = program.new_bot()
        player.on_event(match.take_events()[0])
        prompt = match_prompt(match, program.hello.detail, 0)

        def ask():
            prompt.seq += 1
            return player.choose(prompt)

        yield ask


def answer_in_sandbox(folder, thinking, loading="", **limits):
    write_folder(folder, {"bot.py": python_bot(thinking, loading)})
    with asking(folder, SandboxLimits(**limits)) as ask:
        return ask()
