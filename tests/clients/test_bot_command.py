"""`barpoint bot`, with a person at the keyboard too."""

import os
import re
import signal

from barpoint.v1.game_pb2 import ENDING_NORMAL, ENDING_RESIGNED
from tests.support.commands import wait_until

SEEK = ("--seek", "grasshopper", "--against", "random")


def test_a_built_in_bot_seeks_under_a_name_of_its_own_and_exits(shell, referee):
    done = shell.run("bot", "greedy", "--server", referee.address, *SEEK, "--matches", 2)
    (name,) = re.findall(r"connected as (greedy-\w+)", done.stderr)
    assert referee.endings(name) == [ENDING_NORMAL] * 2
    assert all(f"match {match.match_id}: " in done.stderr for match in referee.matches(name))


def test_a_bot_that_thinks_has_a_process_for_each_match_at_once(shell, referee, name, variables):
    shell.write("pid.py", "import os\ndef choose(prompt): return 'resign', str(os.getpid())")
    shell.run("bot", "pid.py", *SEEK, "--matches", 3, "--capacity", 2, env=variables)
    assert referee.endings(name) == [ENDING_RESIGNED] * 3
    events = [event for match in referee.matches(name) for event in referee.events(match.match_id)]
    assert len({event.acted.comment for event in events} - {""}) == 2


def test_the_flag_names_a_bot_before_its_spec_and_without_a_seek_it_stays(shell, variables, name):
    bot = shell.start("bot", "other=random", "--name", f"{name}\x1b", env=variables)
    wait_until(lambda: f"connected as {name}\\x1b" in bot.stderr)
    os.kill(bot.popen.pid, signal.SIGTERM)
    assert bot.wait() == 128 + signal.SIGTERM


def test_a_refusal_is_one_line(shell, variables):
    done = shell.run("bot", "random", env=variables | {"BARPOINT_TOKEN": "made-up"}, status=2)
    (line,) = done.stderr.splitlines()
    assert "that token is not valid" in line


def test_a_human_slips_for_free_and_resigns_at_the_end_of_input(shell, referee, name, variables):
    typed = "nonsense\x1b[2J\n99\n0\n?\n1\n"
    shown = shell.run("bot", "human", *SEEK, env=variables, stdin=typed).stdout
    (match,) = referee.matches(name)
    events = referee.events(match.match_id)
    seat = list(match.started.bots).index(name)
    played = [e.acted.action for e in events if e.HasField("acted") and e.acted.seat == seat]
    assert played == [re.search(r" 1\. (\S+)", shown)[1], "resign"]
    assert not any(event.HasField("refused") for event in events)
    assert shown.count("The actions are numbered from 1") == 2
    assert "  A │" in shown
    assert "random wins the match" in shown
    assert "\x1b" not in shown
