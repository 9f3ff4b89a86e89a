"""Runs on a real Dask scheduler with two worker processes, all on 127.0.0.1."""

import contextlib
import json
import re
import signal
import socket

import psutil
import pytest

from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader, Selection
from barpoint_server.verify.verdict import verify_stored
from tests.support import cup
from tests.support.commands import Shell, wait_until
from tests.support.contest import QUICK, RESIGNS, ServedContest
from tests.support.folders import needs_sandbox, write_folder
from tests.support.launcher import PYTHON

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")

# Once the file `gate` exists, it names its process in `waiting/` and waits until the file is gone.
GATED_BOT = """
import os, pathlib, time

def choose(prompt):
    print("thinking")
    while os.path.exists("gate"):
        pathlib.Path("waiting", str(os.getpid())).touch()
        time.sleep(0.01)
    return prompt.bot_seed % len(prompt.actions)
"""
SEEDED_BOT = "def choose(prompt): return prompt.bot_seed % len(prompt.actions)"
JUDGE = """
from barpoint_client import Choice

def choose(prompt):
    return Choice(0, value=sum(prompt.dice))
"""
SEEDED_ENGINE = """
import json, sys

for line in sys.stdin:
    prompt = json.loads(line).get("prompt")
    print(int(prompt["bot_seed"]) % len(prompt["actions"]) if prompt else "ready", flush=True)
"""


class Cluster:
    def __init__(self, shell, workers):
        self._shell = shell
        self._file = shell.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0")
        self.workers = []
        said = wait_until(lambda: re.search(r"Scheduler at: +(\S+)\n", self.scheduler.stderr))
        self.address = said[1]
        wait_until(self._file.exists)  # or a worker sleeps before it looks again
        self.add_workers(workers)

    def add_workers(self, count, **options):
        flags = "--no-nanny", "--nthreads", "1", "--local-directory", self._shell.folder
        self.workers += [self._start("worker", *flags, **options) for _ in range(count)]
        wait_until(lambda: all("Registered to" in worker.stderr for worker in self.workers))

    def kill_workers(self):
        while self.workers:
            self.workers.pop().popen.kill()

    def _start(self, role, *flags, **options):
        command = *PYTHON, "-m", f"distributed.cli.dask_{role}", *ON_LOOPBACK
        flags = "--scheduler-file", self._file, *flags
        return self._shell.start_program(*command, *flags, **options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("cluster"))) as shell:
        yield Cluster(shell, workers=2)


def stored(path):
    """Each stored match's place, bots, dice and actions, once its log has been verified."""
    with Database(str(path)) as database:
        reader = MatchReader(database)
        ids = list(reader.ids(Selection()))
        assert verify_stored(reader, ids).faults == []
        logs = [reader.load(match_id).events for match_id in ids]
    return sorted(
        (
            (started := log[0].match_started).round,
            started.slot,
            list(started.bots),
            started.dice_commitment,
            [event.acted.action for event in log if event.HasField("acted")],
        )
        for log in logs
    )


def test_workers_judge_luck_and_errors_with_a_folder_that_is_sent_to_them(shell, cluster):
    write_folder(shell.folder / "sage", {"bot.py": JUDGE})
    flags = "--judge", "sage", "--cluster", cluster.address
    short = "--matches", 2, "--max-decisions", 2

    standings = shell.json("match", "acey-deucey", "greedy", "random", *short, "--luck", *flags)
    analysis = shell.json("analyse", *flags)

    luck = {bot["name"]: bot["luck_per_game"] for bot in analysis["bots"]}
    stored = cup.sql(shell, "SELECT luck_points FROM matches ORDER BY slot")
    assert luck["greedy"] == pytest.approx((stored[0][0] - stored[1][0]) / 2, abs=1e-3)
    assert standings["bots"][0]["adjusted_points_per_game"] is not None


def gate(shell):
    shell.write("gated.py", GATED_BOT)
    (shell.folder / "waiting").mkdir()
    return shell.write("gate", "")


def waiting_bots(shell, count):
    def find():
        pids = [int(path.name) for path in (shell.folder / "waiting").iterdir()]
        return len(pids) >= count and pids

    return wait_until(find, "the bots to reach the gate")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def refusal_of(process):
    assert process.wait() == 2, process.stderr
    return process.stderr


def test_the_test_cluster_listens_only_on_loopback(cluster):
    for process in (cluster.scheduler, *cluster.workers):
        sockets = psutil.Process(process.popen.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


def test_a_knockout_is_stored_once_and_as_a_local_run_though_the_workers_die(cluster, shell):
    closed = gate(shell)
    terms = {"format": "knockout", "matches": 2, "seed": "1", "trusted": True, "concurrency": 2}
    cup.write_cup(shell, {"a": "greedy", "b": "random", "c": "gated.py"}, clock="none", **terms)
    run = "tournament", "run", "cup.toml", "--json"
    far = shell.start(*run, "--cluster", cluster.address)
    bots = waiting_bots(shell, 1)
    cluster.kill_workers()
    wait_until(lambda: all(map(has_ended, bots)), "the dead workers' bots to end")
    cluster.add_workers(2)
    closed.unlink()
    local = shell.start(*run, "--db", "local.db", "--log-dir", "local-logs")
    assert cup.outcome(far)["matches"] == cup.outcome(local)["matches"] >= 4
    assert stored(shell.folder / "barpoint.db") == stored(shell.folder / "local.db")
    assert "thinking" in (shell.folder / "barpoint-logs/c.log").read_text()


@needs_sandbox
def test_a_seed_gives_the_same_matches_wherever_they_are_played(cluster, shell):
    """`ann` is on pipes only in a sandbox, and `bob` is on gRPC only on a server."""
    files = {"ann/bot.py": SEEDED_BOT, "bob/main.py": SEEDED_ENGINE}
    files["bob/bot.toml"] = 'run = "cmd:python3 main.py"'
    write_folder(shell.folder, files | {"broken/bot.py": "raise ValueError('no weights')"})
    terms = {"matches": 2, "paired": True, "seed": "1", "trusted": True, "max_decisions": 20}
    bots = {"a": "ann", "b": "bob", "c": "broken", "d": "random"}
    cup.write_cup(shell, bots, variant="backgammon", on_failure="forfeit", **terms)
    places = {
        "live": (),
        "sandbox": ("--sandbox",),
        "server": ("--server", shell.serve("--db", "server.db").address),
        "cores": ("--cores", "auto"),
        "cluster": ("--cluster", cluster.address),
        "both": ("--cluster", cluster.address, "--sandbox"),
    }
    for name, flags in places.items():
        run = shell.run("tournament", "run", "cup.toml", "--db", f"{name}.db", *flags)
        assert re.search(r"\nc +did not start.* ValueError: no weights .*/c.log\n", run.stderr)
    live, *others = (stored(shell.folder / f"{name}.db") for name in places)
    assert sorted(bool(actions) for *_, actions in live) == [False] * 6 + [True] * 6
    assert others == [live] * 5


def test_a_named_run_moves_to_the_cluster_stops_on_ctrl_c_and_carries_on(cluster, shell):
    closed = gate(shell)
    run = "match", "grasshopper", "gated.py", "random", "--matches", "4", "--name", "Long"
    run += "--clock", "none", "--max-decisions", 4, "--json"
    on_cluster = *run, "--cluster", cluster.address
    for command, processes in ((run, 1), (on_cluster, 3)):  # one here, then one on each worker
        process = shell.start(*command)
        bots = waiting_bots(shell, processes)
        process.popen.send_signal(signal.SIGINT)
        assert process.wait() == 130, process.stderr
        assert process.stderr.endswith("Run the same command again to carry on.\n")
        wait_until(lambda bots=bots: all(map(has_ended, bots)), "the bots to end")
    closed.unlink()
    result = cup.outcome(shell.start(*on_cluster))
    assert result["endings"] == {"max_decisions": 4}
    assert "the run moved to a cluster" in json.dumps(result["rulings"])
    slots = [slot for _, slot, *_ in stored(shell.folder / "barpoint.db")]
    assert slots == [1, 1, 2, 3, 4]  # the first is the one that was called off


def test_a_withdrawal_ends_the_bots_batches(cluster, shell):
    gate(shell)
    run = "match", "grasshopper", "gated.py", "random", "--name", "Out", "--clock", "none"
    process = shell.start(*run, "--json", "--cluster", cluster.address)
    waiting_bots(shell, 1)
    shell.run("tournament", "withdraw", "Out", "gated")
    assert cup.outcome(process)["status"] == "finished"
    assert stored(shell.folder / "barpoint.db") == []


def test_faults_on_the_workers_and_on_the_way_there_are_named(cluster, shell):
    shell.write("crasher.py", "def choose(prompt):\n    raise ValueError('no idea')\n")
    shell.write("broken.py", "raise ValueError('no weights')\n")

    def match(bot, db, address=cluster.address):
        return "match", "grasshopper", bot, "random", "--db", db, "--cluster", address

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unused.getsockname()[1]}"
        impatient = {"barpoint_server.runs.dask_client._CONNECT_SECONDS": 0.1}
        unreachable = shell.start(*match("greedy", "a.db", nowhere), patched=impatient)
        broken = shell.start(*match("broken.py", "b.db"))
        crasher = shell.start(*match("crasher.py", "c.db"), "--matches", "8")
        older = {"barpoint_server.runs.dask_client.__version__": "0.0.0"}
        other_version = shell.start(*match("greedy", "d.db"), patched=older)
        assert f"cannot reach a Dask scheduler at {nowhere}" in refusal_of(unreachable)
    assert "broken did not start" in refusal_of(broken)
    assert "no weights" in broken.stderr
    assert "crasher crashed 5 times in a row" in refusal_of(crasher)
    assert "no idea" in crasher.stderr
    assert "its output is in barpoint-logs/crasher.log" in crasher.stderr
    assert "install 0.0.0 there" in refusal_of(other_version)


def test_from_real_starts_a_run_waits_for_a_worker_and_plays_on_it(shell):
    empty = Cluster(shell, workers=0)
    run = "match", "grasshopper", "random", "greedy", "--max-decisions", 4, "--json"
    process = shell.start(*run, "--cluster", empty.address, real_start=True)
    process.logged("waiting for a worker to join the cluster")
    empty.add_workers(1, real_start=True)
    assert cup.outcome(process)["endings"] == {"max_decisions": 1}


def test_a_run_stops_when_the_scheduler_is_lost(shell):
    empty = Cluster(shell, workers=0)
    process = shell.start("match", "grasshopper", "random", "greedy", "--cluster", empty.address)
    process.logged("waiting for a worker to join the cluster")
    empty.scheduler.popen.kill()
    lost = f"barpoint: lost the connection to the Dask scheduler at {empty.address}\n"
    assert refusal_of(process).endswith(lost)
    assert "Traceback" not in process.stderr, process.stderr


def test_what_a_cluster_cannot_do_is_refused_before_anything_is_stored(shell):
    shell.write(
        "cup.toml", 'name = "C"\nvariant = "grasshopper"\n[bots]\na = "random"\nb = "greedy"\n'
    )
    match, there = ("match", "grasshopper", "random"), ("--cluster", "127.0.0.1:1")
    no_dask = "import sys; sys.modules['distributed'] = None\n"
    no_dask += "from barpoint_server.cli import main; main()"
    refusals = {
        "remote is remote": shell.start(*match, "remote", *there),
        "human is human": shell.start(*match, "human", *there),
        "write it as tcp://HOST:PORT": shell.start(*match, "greedy", "--cluster", ""),
        "barpoint[cluster]": shell.start_program(*PYTHON, "-c", no_dask, *match, "greedy", *there),
        "leave out --server": shell.start(
            "tournament", "run", "cup.toml", *there, "--server", "127.0.0.1:1"
        ),
    }
    for words, process in refusals.items():
        assert words in refusal_of(process)
    assert not (shell.folder / "barpoint.db").exists()


@needs_sandbox
def test_a_contest_plays_its_ladder_and_its_marks_on_the_cluster(shell, cluster):
    text = f'{QUICK}marks.matches = 2\nbaselines.novice = "cmd:{RESIGNS.strip()}"\n'
    contest = ServedContest(shell, text, "--cluster", cluster.address, least_matches=40)
    contest.join("owls")
    contest.hand_in("owls")
    rated = contest.at_rest(2)["owls"]["matches"]
    assert contest.process.stderr.count('"match started"') < rated  # those were refereed live
    contest.call("AddContestRuling", ruling={"close": {}})
    contest.finished()
    (owls,) = shell.json("contest", "marks")["teams"]
    assert owls["baselines"]["novice"]["wins"] == 2
    assert shell.json("verify")["ok"]
