"""The examples in the pages for bot authors, run as they are written."""

import doctest
import re
import shlex
import shutil
import sys

import pytest

from barpoint.v1 import game_pb2
from tests.support.commands import ROOT, wait_until

GUIDE, BOTS_PAGE, PROTOCOL_PAGE = (
    (ROOT / "docs" / page).read_text(encoding="utf-8")
    for page in ("guides/writing-a-bot.md", "reference/bots.md", "reference/protocol.md")
)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE + BOTS_PAGE + PROTOCOL_PAGE, re.DOTALL)


FILES = {text.splitlines()[0].removeprefix("# "): text for text in blocks("python")}
PROGRAMS = {"connect.py", "host.py"}  # each has a test of its own; the others are bot files


@pytest.fixture(autouse=True)
def _files(shell):
    for file, text in FILES.items():
        shell.write(file, text)


@pytest.mark.parametrize("file", sorted(FILES.keys() - PROGRAMS))
def test_each_bot_file_plays_a_match(shell, referee, name, variables, file):
    shell.run("bot", file, "--seek", "grasshopper", "--against", "random", env=variables)
    assert referee.endings(name) == [game_pb2.ENDING_NORMAL]


def test_run_connects_a_bot_and_shows_its_results(shell, referee, name, variables):
    program = shell.start_program(sys.executable, "connect.py", env=variables)
    assert program.wait() == 0, program.stderr
    assert referee.endings(name) == [game_pb2.ENDING_NORMAL] * 2
    assert all(match.match_id in program.stderr for match in referee.matches(name))


def test_the_host_creates_a_match_for_a_bot_that_waits(shell, referee, variables):
    shutil.copy(referee.folder / "barpoint.db.admin-token", shell.folder)
    bot = shell.start_program(
        sys.executable,
        ROOT / "clients/python/examples/bare_bot.py",
        env=variables | {"BARPOINT_NAME": "hopper"},
    )
    host = shell.start_program(sys.executable, "host.py", env=variables)
    assert host.wait() == 0, host.stderr
    wait_until(lambda: bot.stdout)
    assert bot.stdout.split()[0] == host.stdout.strip()


def test_ask_prints_an_action(shell):
    (line,) = blocks("sh")
    assert shell.run(*shlex.split(line)[1:]).stdout == "in/A1\n"


def test_the_session_with_state_prints_what_is_shown():
    (session,) = blocks("pycon")
    test = doctest.DocTestParser().get_doctest(session, {}, "State", None, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed


def test_every_rejection_reason_is_explained():
    reasons = [key.removeprefix("REJECTION_REASON_") for key, _ in game_pb2.RejectionReason.items()]
    table = PROTOCOL_PAGE.partition("`REJECTION_REASON_`")[2].partition("\n\n")[0]
    assert sorted(re.findall(r"`([A-Z_]+)`", table)) == sorted(reasons[1:])
