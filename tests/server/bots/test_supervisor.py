"""No started process outlives the runner, and one that cannot start counts no match."""

import os
import signal
import sys
from datetime import datetime

import pytest

from barpoint_server.bots import output
from barpoint_server.bots.output import BotLog
from tests.support import cup
from tests.support.commands import ROOT, wait_until

BARE_BOT = f"{sys.executable} {ROOT / 'clients/python/examples/bare_bot.py'}"
# Each process of these holds the pipe `alive` open, so it reads as closed only once all are gone.
STUBBORN = "exec 9>alive; trap '' TERM INT HUP; sleep 600 & "
WRAPPED = {
    "cmd": f"cmd:{STUBBORN} (while read line; do echo 0; done; sleep 600); sleep 600",
    "grpc": f"grpc:{STUBBORN} {BARE_BOT}; sleep 600",
}
STUBBORN_MATCH = ("match", "grasshopper", *(f"{route}={bot}" for route, bot in WRAPPED.items()))


@pytest.fixture
def any_alive(shell):
    os.mkfifo(shell.folder / "alive")
    pipe = os.open(shell.folder / "alive", os.O_RDONLY | os.O_NONBLOCK)

    def check():
        try:
            return os.read(pipe, 1) != b""
        except BlockingIOError:
            return True

    yield check
    os.close(pipe)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_engine_survives_a_runner_that_is_stopped(shell, any_alive, stop):
    impatient = {"barpoint_server.bots.launcher._EXIT_SECONDS": 0.1}
    runner = shell.start(
        *STUBBORN_MATCH, "--matches", 10**6, "--max-decisions", 4, patched=impatient
    )
    cup.wait_for_results(shell, 1)
    assert any_alive()
    runner.popen.send_signal(stop)
    assert runner.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    wait_until(lambda: not any_alive(), "every engine process to end")
    shell.run("verify")


def test_no_engine_survives_a_runner_that_finishes(shell, any_alive):
    assert shell.json(*STUBBORN_MATCH)["endings"] == {"normal": 1}
    wait_until(lambda: not any_alive(), "every engine process to end")


def test_no_engine_survives_a_killed_bot_command(shell, any_alive):
    bot = shell.start("bot", WRAPPED["cmd"], "--server", shell.serve().address)
    wait_until(any_alive)
    bot.popen.kill()
    wait_until(lambda: not any_alive(), "every engine process to end")


@pytest.mark.parametrize("route", ["cmd", "grpc"])
def test_a_wrong_path_gives_the_stderr_and_counts_no_match(shell, route):
    failed = shell.run("match", "grasshopper", f"{route}:./missing --fast", "random", status=2)
    assert "missing did not start" in failed.stderr
    assert "./missing: not found" in failed.stderr
    assert shell.events() == []


def test_a_grpc_bot_that_exits_loses_that_match_and_is_restarted(shell):
    shell.write(
        "once.py",
        """import os, pathlib, barpoint_client
def choose(prompt):
    if not os.path.exists("tried"):
        pathlib.Path("tried").touch()
        os._exit(9)
    return 0
barpoint_client.run(choose)""",
    )
    bot = f"grpc:{sys.executable} once.py"
    played = shell.json("match", "grasshopper", bot, "random", "--matches", 2)
    assert played["endings"] == {"crashed": 1, "normal": 1}


def test_start_up_is_off_the_clock(shell):
    slow = "cmd:sleep 0.3; touch started; while read line; do echo 0; done"
    shell.run("match", "grasshopper", slow, "random", "--max-decisions", 2)

    match_began = datetime.fromisoformat(shell.events()[0]["at"]).timestamp()
    assert match_began > (shell.folder / "started").stat().st_mtime


def test_a_flooded_log_keeps_only_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "LARGEST_BYTES", 2 * 2**20)
    log = BotLog(tmp_path, "../a b", 1)
    log.file.write(b"noise\n" * 2**19 + b"the end\n")
    log.trim()
    assert log.tail()[-1] == "the end"
    log.close()
    assert [path.name for path in tmp_path.iterdir()] == ["___a b~75e96e29.log"]
    assert log.path.stat().st_size < 2 * 2**20


def test_each_bot_has_a_log_of_its_own(tmp_path):
    names = ["a b", "a_b", "a.b", "a/b", "a_b.2", "\U00020000" * 64, "\U00020000" * 63]
    logs = [BotLog(tmp_path, name, process) for name in names for process in (1, 2)]
    assert len(list(tmp_path.iterdir())) == len(logs)
    assert [log.path.name for log in logs[:2]] == ["a b.log", "a b.2.log"]
    for log in logs:
        log.close()
