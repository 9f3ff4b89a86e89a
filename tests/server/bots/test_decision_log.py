import contextlib
from types import SimpleNamespace

import pytest

from barpoint_server.bots.decision_log import DecisionLog, by_decision
from barpoint_server.bots.output import BotLog
from tests.support.contest import engine
from tests.support.folders import needs_sandbox


def written(folder, steps, marks):
    """Each step is a prompt's match and seq, or output."""
    with contextlib.closing(BotLog(folder, "owls", 1)) as file:
        log = DecisionLog(file, marks=marks)
        for step in steps:
            if isinstance(step, bytes):
                log.write(step)
            else:
                log.begin(SimpleNamespace(match_id=step[0], seq=step[1]))
    return file.path.read_bytes()


STEPS = [b"loaded\n", ("warm-up", 2), b"warm\n", ("m", 2), b"a", b"b", ("m", 4), ("m", 6), b"c\n"]


def test_each_part_has_its_decision_and_a_silent_decision_has_no_part(tmp_path):
    parts = by_decision(written(tmp_path, STEPS, marks=True), "m")
    assert parts == [(0, b"loaded\n"), (0, b"warm\n"), (2, b"ab\n"), (6, b"c\n")]


def test_without_marks_the_output_is_as_it_came(tmp_path):
    output = written(tmp_path, STEPS, marks=False)
    assert by_decision(output, "m") == [(0, b"loaded\nwarm\nabc\n")]


@pytest.mark.parametrize("cut", [3, 20])
def test_output_that_has_lost_its_start_keeps_its_later_decisions(tmp_path, cut):
    output = written(tmp_path, STEPS[3:], marks=True)
    assert [seq for seq, _ in by_decision(output[cut:], "m")] == [0, 6]


@needs_sandbox
def test_a_hosts_own_logs_have_no_marks(shell):
    engine(shell.folder / "owls", "while read -r line; do echo hm >&2; echo resign; done\n")
    engine(shell.folder / "foxes")
    shell.run("match", "grasshopper", "owls", "foxes", "--sandbox")
    assert (shell.folder / "barpoint-logs" / "owls.log").read_text().split() == [
        "hm"
    ] * 2  # with its hello
