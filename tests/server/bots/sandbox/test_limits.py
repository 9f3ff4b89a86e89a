"""A bot that passes a limit loses, and the limit is named. Every hog here stops by itself."""

import signal
import uuid

import pytest

from barpoint_client.engines.pipes import EngineError
from barpoint_client.specs import read_bot
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.bots.builds import prepare_alone
from barpoint_server.bots.sandbox import build
from tests.support import cup
from tests.support.commands import running_with, wait_until
from tests.support.folders import (
    M,
    answer_in_sandbox,
    asking,
    needs_sandbox,
    python_bot,
    write_folder,
)

pytestmark = needs_sandbox

SMALL = {"memory": 100 * M, "processes": 8, "disk": 2 * M, "output": M}
HOLD = "import time; kept = b'x' * 45 * 2**20; print(flush=True); time.sleep(60)"
HOGS = {
    "memory": ("memory (100M)", "global kept; kept = b'x' * 200 * 2**20"),
    "memory at one go": ("memory (100M)", "kept = bytearray(8 * 2**30)"),
    "memory in children": (
        "memory (100M)",
        f"""
        for _ in range(3):
            subprocess.Popen([sys.executable, "-c", {HOLD!r}], stdout=-1).stdout.readline()
        """,
    ),
    "children": ("processes (8)", "[subprocess.Popen(['sleep', '60']) for _ in range(10)]"),
    "threads": (
        "processes (8)",
        "[threading.Timer(60, print).start() for _ in range(10)]; time.sleep(0.01)",
    ),
    "disk": ("disk (2M)", "open('/tmp/x', 'wb').write(bytes(8 * 2**20))"),
    "disk in two folders": (
        "disk (2M)",
        "[open(f'{f}/x', 'wb').write(bytes(3 * 2**19)) for f in ('/tmp', '/dev/shm')]; time.sleep(0.01)",  # noqa: E501
    ),
    "empty files": ("disk (2M)", "[open(f'/tmp/{n}', 'w').close() for n in range(3000)]"),
    "stderr": ("output (1M)", "os.write(2, b'noise\\n' * 2**19)"),
    "prints": ("output (1M)", "print('noise\\n' * 2**19)"),
}


@pytest.mark.parametrize("hog", HOGS)
def test_a_hog_fails_and_the_limit_is_named(tmp_path, hog):
    limit, thinking = HOGS[hog]
    answer = answer_in_sandbox(tmp_path, thinking, **SMALL)
    assert answer.failure == f"it passed the limit on {limit}"


def test_what_a_bot_said_earlier_is_not_taken_for_a_limit(tmp_path):
    answer = answer_in_sandbox(tmp_path, "raise KeyError", "print('I may run out of memory')")
    assert answer.failure.startswith("KeyError")


def test_a_bot_within_its_limits_plays_though_its_forks_share_memory(tmp_path):
    thinking = """
        kept = b"x" * 40 * 2**20
        for _ in range(4):
            if not os.fork():
                time.sleep(60)
        open("/tmp/x", "wb").write(bytes(2**20))
        print("noise\\n" * 2**16)
        time.sleep(0.01)
    """
    assert answer_in_sandbox(tmp_path, thinking, **SMALL).WhichOneof("choice") == "index"


@pytest.mark.parametrize(
    ("fault", "limit"),
    [("head -c 8M /dev/zero >/tmp/x || exit", "disk"), ("yes '#' | head -c 2M", "output")],
    ids=["it exits on a full disk", "it floods stdout with remarks"],
)
def test_so_it_is_for_an_engine(tmp_path, fault, limit):
    script = f"read -r line; echo ok; read -r line; {fault}; echo 0"
    write_folder(tmp_path, {"bot.toml": 'run = "cmd:sh a.sh"', "a.sh": script})
    with asking(tmp_path, SandboxLimits(**SMALL)) as ask:
        assert ask().failure.startswith(f"it passed the limit on {limit}")


def test_so_it_is_while_a_bot_loads(tmp_path):
    with pytest.raises(EngineError, match="limit on memory"):
        answer_in_sandbox(tmp_path, "pass", "kept = b'x' * 200 * 2**20", **SMALL)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("sleep 60", r"limit on build_time \(1s\)"),
        ("head -c 8M /dev/zero > big", r"limit on disk \(2M\)"),
        ("truncate -s 1G holes", "made over 2M of files"),
        ("yes | head -c 2M", r"limit on output \(1M\)"),
    ],
)
def test_a_build_has_limits_too(tmp_path, monkeypatch, command, cause):
    monkeypatch.setattr(build, "_LEAST", SandboxLimits(**SMALL))
    write_folder(tmp_path, {"bot.toml": f"build = '{command}'", "bot.py": ""})
    limits = SandboxLimits(**SMALL, build_ms=1000 if "sleep" in command else 60_000)
    with pytest.raises(InputError, match=cause):
        prepare_alone(read_bot(str(tmp_path)), limits)


def test_the_log_names_the_limit_for_all_to_read(shell):
    write_folder(shell.folder / "hog", {"bot.py": python_bot(HOGS["memory"][1])})
    listener = "class Bot:\n    def choose(self, p): return 0\n    def on_event(self, e): print(e)"
    write_folder(shell.folder / "rival", {"bot.py": listener})
    played = shell.json("match", "grasshopper", "hog", "rival", "--sandbox", "--memory", "100M")
    assert [bot["losses"] for bot in played["bots"]] == [1, 0]
    detail = "hog crashed: it passed the limit on memory (100M)"
    assert shell.events()[-1]["match_ended"]["detail"] == detail
    assert detail in (shell.folder / "barpoint-logs/rival.log").read_text()
    shell.run("verify")


def leaving_a_child(mark):
    return f"subprocess.Popen(['sh', '-c', 'sleep 600; :', '{mark}'], start_new_session=True)"


def test_a_child_ends_with_its_bot(tmp_path):
    mark = uuid.uuid4().hex
    write_folder(tmp_path, {"bot.py": python_bot(leaving_a_child(mark))})
    with asking(tmp_path, SandboxLimits()) as ask:
        ask()
        assert running_with(mark)
    wait_until(lambda: not running_with(mark), "the child to end")


def test_a_child_ends_with_a_referee_that_is_killed(shell):
    mark = uuid.uuid4().hex
    write_folder(shell.folder / "mine", {"bot.py": python_bot("pass", leaving_a_child(mark))})
    runner = shell.start("match", "grasshopper", "mine", "random", "--sandbox", "--matches", 10**5)
    cup.wait_for_results(shell, 1)
    assert running_with(mark)
    runner.popen.send_signal(signal.SIGKILL)
    wait_until(lambda: not running_with(mark), "the child to end")
