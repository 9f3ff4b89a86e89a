"""`barpoint bot` with a bot that hangs, crashes or is slow to warm up."""

import contextlib
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.engines.pipes import seconds_past_due
from barpoint_client.program import NoAnswerError, PythonProgram
from barpoint_client.session import Session
from tests.support.commands import Shell, is_running, wait_until
from tests.support.screen import on_screen
from tests.support.scripted_referee import start_of

SEEK = ("--seek", "grasshopper", "--against", "random")
# Its first process does something at one step. The matches of the next are short.
ONCE = """
import ctypes, os, pathlib, signal, sys, time

def once():
    if not pathlib.Path("done").exists():
        pathlib.Path("done").write_text(str(os.getpid()))
        {deed}

class Bot:
    decisions = 0

    def __init__(self):
        if "{step}" == "init":
            once()

    def choose(self, prompt):
        self.decisions += 1
        if self.decisions == 2 and "{step}" == "choose":
            once()
        return 0 if self.decisions < 3 else "resign"
"""
# It never answers its process's first prompt in time, unless that one is off the clock.
SLOW_AT_FIRST = """
import time

warm = False

def choose(prompt):
    global warm
    if not warm:
        print("first asked about", prompt.variant)
        time.sleep(0 if prompt.match_id.startswith("warm-up") else 600)
        warm = True
    return "resign"
"""
SAVER = """
import atexit, pathlib, signal, sys, time

heard = []
atexit.register(lambda: pathlib.Path("learnt").write_text(" ".join(heard)))
signal.signal(signal.SIGTERM, lambda *_: sys.exit(heard.append("SIGTERM")))

class Bot:
    def choose(self, prompt):
        return input()

    def on_event(self, event):
        if event.HasField("match_ended"):
            time.sleep(0.1)
            heard.append("the end")
"""
FAULTY = {
    "choose": ONCE.format(step="choose", deed="ctypes.PyDLL(None).sleep(600)"),  # with the GIL
    "init": ONCE.format(step="init", deed="time.sleep(600)"),
    "killed": ONCE.format(step="choose", deed="os.kill(os.getpid(), signal.SIGKILL)"),
    "slow": SLOW_AT_FIRST,
}


@pytest.fixture(scope="module")
def three_matches(tmp_path_factory):
    """What each faulty bot's command wrote. They play at once, since most wait out a clock."""
    folder = tmp_path_factory.mktemp("timed")

    def play(name):
        (folder / name).mkdir()
        own = Shell(folder / name)
        own.write("bot.py", FAULTY[name])
        variant = "backgammon" if name == "slow" else "grasshopper"  # no double cuts that short
        seek = "--seek", variant, "--against", "random", "--matches", 3
        done = own.run("bot", f"{name}=bot.py", "--server", address, *seek)
        matches = timed.json("list", "--bot", name)["matches"][::-1]
        done.endings = [m["ended"]["ending"].removeprefix("ENDING_").lower() for m in matches]
        done.folder = own.folder
        return done

    with contextlib.closing(Shell(folder)) as timed, ThreadPoolExecutor(len(FAULTY)) as threads:
        address = timed.serve("--clock", "move=1s").address
        yield {name: threads.submit(play, name) for name in FAULTY}


@pytest.mark.parametrize(
    ("name", "ending", "message"),
    [
        ("choose", "timeout", "no answer within"),
        ("init", "timeout", "no answer within"),
        ("killed", "crashed", "ended by signal 9"),
    ],
)
def test_a_file_that_hangs_or_dies_loses_one_match_and_is_restarted(
    three_matches, name, ending, message
):
    done = three_matches[name].result()

    assert done.endings == [ending, "resigned", "resigned"]
    assert message in done.stderr
    assert done.stderr.count("restarting the bot") == 1
    assert ("throwaway" in done.stderr) == (name == "init")
    assert not is_running((done.folder / "done").read_text())


def test_a_file_that_is_slow_on_its_first_decision_loses_once(three_matches):
    done = three_matches["slow"].result()

    assert done.endings == ["timeout", "resigned", "resigned"]
    assert done.stdout.splitlines() == ["first asked about backgammon"] * 2
    assert "Loading before the hello is never charged" in done.stderr
    assert "match warm-up" not in done.stderr


def test_warm_ups_are_asked_for_once_by_each_new_process_until_one_fails():
    def choose(prompt):
        if prompt.seq == 1:
            raise NoAnswerError
        return 0

    def decide(match_id, *, in_time):
        session.read(play_pb2.PlayResponse(events=[start_of(match_id)]))
        terms = {"variant": "backgammon", "kind": game_pb2.PROMPT_KIND_MOVE}
        session.answer(play_pb2.Prompt(match_id=match_id, seq=1 + in_time, **terms))
        if not in_time:
            session.warm_up.restarted()
        hello = play_pb2.Hello()
        session.warm_up.add_to(hello)
        return hello.warm_up

    session = Session(PythonProgram(choose), None)
    assert not decide("a", in_time=True)
    assert not decide("b", in_time=False)
    assert decide("c", in_time=False)
    assert not decide("warm-up-1", in_time=True)
    assert decide("d", in_time=False)
    assert not decide("warm-up-2", in_time=False)
    assert not decide("e", in_time=False)


def test_a_file_that_exits_ends_the_command_with_its_status(shell, variables):
    shell.write("bot.py", ONCE.format(step="init", deed="sys.exit(7)"))
    shell.run("bot", "bot.py", *SEEK, "--matches", 2, env=variables, status=7)


def test_a_file_that_cannot_load_is_reported_with_its_traceback(shell, variables):
    shell.write("bot.py", "import a_missing_package")
    done = shell.run("bot", "bot.py", env=variables, status=2)
    assert "Traceback" in done.stderr
    assert done.stderr.splitlines()[-1].startswith("barpoint: bot.py raised ModuleNotFoundError")


def test_a_file_reads_the_commands_input_and_hears_its_last_event(shell, variables):
    shell.write("bot.py", SAVER)
    shell.run("bot", "bot.py", *SEEK, env=variables, stdin="resign\n")
    assert (shell.folder / "learnt").read_text() == "the end"


def test_a_file_gets_the_commands_sigterm(shell, variables):
    shell.write("bot.py", SAVER)
    bot = shell.start("bot", "bot.py", env=variables)
    wait_until(lambda: "connected as" in bot.stderr)

    bot.popen.terminate()

    assert bot.wait() == 128 + signal.SIGTERM
    assert (shell.folder / "learnt").read_text() == "SIGTERM"


def test_at_a_terminal_a_file_can_read_it_and_its_workers_end_with_it(tmp_path, referee, name):
    (tmp_path / "bot.py").write_text(
        "import subprocess\n"
        "def choose(prompt):\n"
        "    worker = subprocess.Popen('trap \"\" HUP; exec sleep 600', shell=True)\n"
        "    print(f'worker {worker.pid} started')\n"
        "    return input()\n"
    )
    options = "--server", referee.address, "--name", name
    with on_screen(tmp_path, "bot", "bot.py", *SEEK, *options) as screen:
        worker = int(re.search(r"worker (\d+)", screen.showing(" started"))[1])
        screen.press("resign\n")
        assert screen.wait() == 0
    assert referee.endings(name) == [game_pb2.ENDING_RESIGNED]
    with contextlib.suppress(psutil.NoSuchProcess):  # init may take seconds to reap an orphan
        wait_until(lambda: psutil.Process(worker).status() == psutil.STATUS_ZOMBIE)


def test_a_bot_is_not_killed_while_the_referee_lets_it_catch_up():
    prompt = play_pb2.Prompt(clock={"lag_ms": 100})
    assert seconds_past_due(prompt, events_told=30_000) > 7.6
