"""`barpoint check`, and `ask` for bots in other processes."""

import contextlib
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from barpoint_client import processes
from barpoint_client.specs import BotSpec, Kind, read_bot
from barpoint_referee.match.clock import DEFAULT_CLOCK, Clock, read_clock
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_server.check import scenarios, steps
from barpoint_server.check.checking import check_bot
from tests.support import launcher

FAULTY_BOT = Path(__file__).with_name("faulty_bot.py")
NAMES = [step.name for step in steps.STEPS]
ECHO = "cmd:while read line; do echo 0; done"
OPENING = ("grasshopper", "in:14 | in:14")

# It fails unless the events, without a gap, lead to the position of each prompt.
FOLLOWER = """
class Follower:
    seq = 0

    def on_event(self, event):
        assert event.seq == self.seq + 1
        self.seq = event.seq
        if event.HasField("game_started"):
            self.seat, self.position = event.game_started.first_seat, event.game_started.position
        if event.HasField("acted"):
            self.seat, self.position = event.acted.seat, event.acted.position

    def choose(self, prompt):
        mine = self.position.you if self.seat == prompt.seat else self.position.opponent
        assert list(mine.points) == list(prompt.position.you.points)
        return prompt.actions[-1]
"""


@pytest.fixture(scope="module", autouse=True)
def _forked_bots():
    """The bots that this process starts are forked, as those of a command are."""
    forking = SimpleNamespace(**vars(subprocess) | {"Popen": launcher.start})
    with mock.patch.object(processes, "subprocess", forking):
        yield


class Faulty(BotSpec):
    """faulty_bot.py, by a command that the tests' launcher can fork: a check starts it often."""

    def __init__(self, fault):
        super().__init__("faulty", Kind.GRPC, f"grpc:{fault}")

    def command(self, capacity):
        return [*launcher.PYTHON, "-c", FAULTY_BOT.read_text(), self.argument]


def failures(spec, clock=DEFAULT_CLOCK):
    findings = check_bot(spec, "grasshopper", clock)
    return {finding.name: finding for finding in findings if finding.status == "failed"}


def first_failure(engine):
    findings = check_bot(read_bot(f"cmd:{engine}"), "grasshopper", DEFAULT_CLOCK)
    with contextlib.closing(findings):
        return next(finding for finding in findings if finding.status == "failed")


def test_a_python_bot_that_follows_the_events_passes_every_step(shell):
    follower = read_bot(str(shell.write("follower.py", FOLLOWER)))
    findings = {finding.name: finding for finding in check_bot(follower, None, DEFAULT_CLOCK)}
    assert [(f.name, f.status) for f in findings.values()] == [(n, "passed") for n in NAMES]
    assert "NAME_DOUBLE" in findings["prompts"].detail
    assert "its own pass and the opponent's pass" in findings["passes"].detail


def test_the_report_in_json_names_the_bot_and_each_step(shell):
    report = shell.json("check", "random", "--variant", "grasshopper")
    assert (report["bot"], report["passed"]) == ("random", True)
    assert [(s["name"], s["status"]) for s in report["steps"]] == [(n, "passed") for n in NAMES]
    assert report["steps"][-1]["detail"] == "it exited when told"


def test_a_shell_loop_passes_every_step(shell):
    shown = shell.run("check", ECHO, "--variant", "acey-deucey").stdout
    assert "2,312 actions" in shown
    assert shown.endswith(f"\n{len(NAMES)} passed\n")


@pytest.mark.parametrize("step", NAMES)
def test_a_bot_with_one_fault_fails_that_step_and_no_other(monkeypatch, step):
    if step == "clock":  # no wait is long enough for these two faults
        monkeypatch.setattr(steps, "_SHORT_CLOCK", Clock(move_ms=50, lag_ms=0))
    if step == "exit":
        monkeypatch.setattr(steps, "_EXIT_SECONDS", 0.05)
    failed = failures(Faulty(step))
    assert list(failed) == [step]
    assert failed[step].advice
    assert "never charged" not in failed[step].advice


@pytest.fixture(scope="module")
def slow_checks():
    """The failures of those that have to wait out a limit, all checked at once."""
    with ThreadPoolExecutor() as threads:
        yield {
            "move=10s": threads.submit(failures, Faulty("cold"), read_clock("move=10s")),
            "move=1s": threads.submit(failures, Faulty("cold"), read_clock("move=1s")),
            "lingers": threads.submit(failures, read_bot(f"{ECHO}; sleep 60")),
        }


@pytest.mark.parametrize(("clock", "step"), [("move=10s", "clock"), ("move=1s", "prompts")])
def test_a_slow_first_decision_fails_once_and_is_named(slow_checks, clock, step):
    failed = slow_checks[clock].result()
    assert list(failed) == [step]
    assert "never charged" in failed[step].advice


def test_an_engine_that_outlives_its_input_fails_to_exit(slow_checks):
    failed = slow_checks["lingers"].result()
    assert list(failed) == ["exit"]
    assert "stdin" in failed["exit"].detail


def test_a_bot_that_asks_to_warm_up_may_be_slow_at_first():
    assert failures(Faulty("asks-to-warm-up")) == {}


@pytest.mark.parametrize(
    ("engine", "step"),
    [
        ("printf 'debug\\nready\\n'; cat >/dev/null", "hello"),
        ("read line; echo ready; while read line; do printf 'debug\\n0\\n'; done", "prompts"),
    ],
)
def test_a_surplus_line_is_named_as_the_cause(engine, step):
    first = first_failure(engine)
    assert first.name == step
    assert "the engine wrote 'debug'" in first.detail
    assert "stderr, or start it with #" in first.advice


def test_a_remark_long_before_its_answer_gets_the_same_advice():
    first = first_failure("read line; echo ready; read line; echo hmm; cat >/dev/null")
    assert "stderr, or start it with #" in first.advice


def test_a_bot_that_stops_at_an_unknown_kind_of_event_fails():
    assert list(failures(Faulty("unknown-event"))) == ["unknown-fields"]


def test_a_bot_that_does_not_start_has_its_output_shown_and_the_rest_skipped(shell):
    shown = shell.run("check", "grpc:echo no such luck; exit 5", status=1).stdout
    assert "exited with status 5" in shown
    assert "| no such luck" in shown
    assert shown.endswith(f"\n1 failed, {len(NAMES) - 1} skipped\n")


@pytest.mark.parametrize("bot", ["remote", "human"])
def test_a_bot_that_is_no_program_to_start_is_refused(shell, bot):
    assert f"cannot take {bot}" in shell.run("check", bot, status=2).stderr


@pytest.mark.parametrize("name", VARIANTS)
def test_the_busiest_position_has_as_many_actions_as_any_that_random_play_meets(name):
    variant = make_variant(name)
    text, dice = variant.busiest_position
    actions = variant.actions(variant.at(variant.read_position(text), dice))
    assert len(actions) >= scenarios.most_actions(name).action_count


def faulty(fault):
    return "grpc:" + shlex.join([sys.executable, str(FAULTY_BOT), fault])


@pytest.mark.parametrize("bot", [ECHO, faulty("none")], ids=["cmd", "grpc"])
def test_ask_starts_a_bot_for_one_prompt(shell, bot):
    assert shell.json("ask", bot, *OPENING)["action"] == "in/A1"


def test_ask_says_so_when_a_grpc_bot_answers_another_prompt(shell):
    assert "seq 2" in shell.json("ask", faulty("wrong-seq"), *OPENING, status=1)["error"]
