"""`barpoint match`: its summary, its terms, and bots that fail."""

import json
import re
import signal
import socket

import pytest

from tests.support.commands import PATIENCE, is_running, wait_until
from tests.support.played import ODD_NAME, by_match, of_kind

# Its first process raises, its second exits, and its third plays well.
FAULTY = """
import os, pathlib

with open("lives", "a") as lives:
    lives.write("x")
LIFE = len(pathlib.Path("lives").read_text())

def choose(prompt):
    if LIFE == 1:
        raise KeyError("no such opening")
    if LIFE == 2:
        os._exit(7)
    return 0
"""
STUCK = """
import os, time

def choose(prompt):
    if prompt.position.you.reserve == 14:
        return 0
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
    time.sleep(600)
"""
STUCK_ONCE = """
import os, time

def choose(prompt):
    if prompt.position.you.reserve == 14:
        return 0
    is_first = not os.path.exists("pids")
    with open("pids", "a") as pids:
        print(os.getpid(), file=pids)
    if is_first:
        time.sleep(600)
    return "resign"
"""


def test_the_summary_is_a_recount_of_the_log(played):
    logs, summary = played.logs[:2], played.summary
    tallies = {
        name: {"name": name, "wins": 0, "draws": 0, "losses": 0, "points": 0}
        for name in (ODD_NAME, "random")
    }
    for log in logs:
        ended = log[-1]["match_ended"]
        for seat, name in enumerate(log[0]["match_started"]["bots"]):
            outcomes = {f"RESULT_WIN_SEAT_{seat}": "wins", "RESULT_DRAW": "draws"}
            tallies[name][outcomes.get(ended["result"], "losses")] += 1
            tallies[name]["points"] += ended["score"][seat]

    assert summary["matches"] == 2
    assert summary["endings"] == {"normal": 2}
    assert summary["decisions"] == sum(len(of_kind("acted", log)) for log in logs)
    assert summary["seconds"] > 0
    for bot, tally in zip(summary["bots"], tallies.values(), strict=True):
        assert bot.items() >= tally.items()


def test_seats_alternate(played):
    seats = [log[0]["match_started"]["bots"] for log in played.logs[:2]]
    assert seats == [[ODD_NAME, "random"], ["random", ODD_NAME]]


def test_a_seed_gives_the_same_matches_at_any_concurrency_under_the_terms_given(shell):
    terms = ["--points", 3, "--random-opening", 3]
    terms += ["--illegal-limit", 5, "--clock", "bank=2m,increment=1s", "--matches", 3]

    def play(concurrency):
        db = f"{concurrency}.db"
        options = ["--seed", "spring", "--concurrency", concurrency, "--db", db]
        summary = shell.json("match", "backgammon", "random", "random", *terms, *options)
        assert [bot["name"] for bot in summary["bots"]] == ["random", "random-2"]
        logs = by_match(shell.events("--db", db))
        return sorted(logs, key=lambda log: log[0]["match_started"]["slot"])

    def actions(log):
        return tuple((acted["seat"], acted["action"]) for acted in of_kind("acted", log))

    alone, together = play(1), play(3)

    assert list(map(actions, alone)) == list(map(actions, together))
    assert len(set(map(actions, alone))) == 3
    for log in together:
        started = log[0]["match_started"]
        assert started["illegal_limit"] == 5
        assert (started["clock"]["bank_ms"], started["clock"]["increment_ms"]) == (120_000, 1000)
        assert max(log[-1]["match_ended"]["score"]) >= 3
        moves = [a for a in of_kind("acted", log) if a["kind"] == "PROMPT_KIND_MOVE"]
        assert [move["by_referee"] for move in moves[:4]] == [True, True, True, False]


def test_a_bot_that_raises_or_exits_loses_that_match_and_is_restarted(shell):
    shell.write("faulty.py", FAULTY)

    summary = shell.json(
        "match", "grasshopper", "faulty.py", "random", "--matches", 3, "--log-dir", "out"
    )

    assert summary["endings"] == {"crashed": 2, "normal": 1}
    assert [bot["crashes"] for bot in summary["bots"]] == [2, 0]
    raised, exited, _ = of_kind("match_ended", shell.events())
    assert (raised["result"], exited["result"]) == ("RESULT_WIN_SEAT_1", "RESULT_WIN_SEAT_0")
    assert "no such opening" in raised["detail"]
    assert "7" in exited["detail"]
    log = (shell.folder / "out" / "faulty.log").read_text()
    assert "Traceback" in log
    assert "KeyError: 'no such opening'" in log


def test_a_bot_that_runs_out_of_time_loses_and_plays_on_in_a_new_process(shell):
    shell.write("slow.py", STUCK_ONCE)
    options = ["--matches", 2, "--clock", "move=1500ms"]

    summary = shell.json("match", "grasshopper", "slow.py", "random", *options)

    assert summary["endings"] == {"timeout": 1, "resigned": 1}
    assert summary["bots"][0]["losses"] == 2
    assert [bot["timeouts"] for bot in summary["bots"]] == [1, 0]
    pids = (shell.folder / "pids").read_text().split()
    assert len(set(pids)) == 2
    assert not any(map(is_running, pids))


def test_five_crashes_in_a_row_stop_the_run_and_show_the_bots_output(shell):
    shell.write("broken.py", "def choose(prompt):\n    return 1 / 0\n")

    done = shell.run("match", "grasshopper", "broken.py", "random", "--matches", 50, status=2)

    assert "broken crashed 5 times in a row" in done.stderr
    assert "ZeroDivisionError" in done.stderr
    endings = [match["ended"]["ending"] for match in shell.json("list")["matches"]]
    assert endings.count("ENDING_CRASHED") == 5
    assert set(endings) <= {"ENDING_CRASHED", "ENDING_ABORTED"}


def test_a_bot_that_cannot_start_counts_no_match(shell):
    shell.write("needy.py", "import a_missing_library\n")

    done = shell.run("match", "grasshopper", "needy.py", "random", status=2)

    assert "needy did not start" in done.stderr
    assert "No module named 'a_missing_library'" in done.stderr
    assert shell.json("list") == {"matches": []}


def test_a_remote_bot_plays_on_the_address_shown(shell):
    options = ["--matches", 2, "--listen", "127.0.0.1:0", "--json"]
    run = shell.start("match", "grasshopper", "guest=remote", "random", *options)
    address = wait_until(lambda: re.search(r"remote bots on (\S+)\n", run.stderr))[1]

    shell.start("bot", "guest=greedy", "--server", address)

    assert run.wait() == 0, run.stderr
    summary = json.loads(run.stdout)
    assert summary["endings"] == {"normal": 2}
    assert [bot["name"] for bot in summary["bots"]] == ["guest", "random"]


def test_ctrl_c_keeps_every_committed_event_and_leaves_no_bot_process(shell):
    shell.write("slow.py", STUCK)
    options = ["--matches", 9, "--concurrency", 2, "--clock", "none", "--json"]
    run = shell.start("match", "grasshopper", "slow.py", "random", *options)
    pids = shell.folder / "pids"
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 2, "both to think")
    before = by_match(shell.events())

    run.popen.send_signal(signal.SIGINT)

    assert run.wait() == 130
    assert "Traceback" not in run.stderr
    summary = json.loads(run.stdout)
    assert (summary["status"], summary["endings"]) == ("unfinished", {"aborted": 2})
    assert summary["comparison"]["conclusion"].startswith("No match has been played")
    assert not any(map(is_running, pids.read_text().split()))
    assert len(before) == 2
    for committed, log in zip(before, by_match(shell.events()), strict=True):
        assert log[: len(committed)] == committed
        assert log[-1]["match_ended"]["ending"] == "ENDING_ABORTED"


def test_a_rule_option_is_among_the_logged_terms(shell):
    options = "--rule", "bear_off=standard", "--max-decisions", 2
    shell.run("match", "acey-deucey", "random", "random", *options)
    assert shell.events()[0]["match_started"]["rules"]["bear_off"] == "standard"


def test_a_game_that_would_never_end_is_drawn_at_the_limit(shell):
    command = ("match", "acey-deucey", "random", "random", "--max-decisions", 5)
    standings = shell.json(*command)
    assert (standings["endings"], standings["decisions"]) == ({"max_decisions": 1}, 5)


def test_ctrl_c_stops_a_run_that_waits_for_its_database(shell):
    pytest.importorskip("psycopg", reason="the postgres extra is not installed")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE)
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/cup?connect_timeout={2 * PATIENCE}"
        run = shell.start("match", "grasshopper", "random", "random", "--db", url)
        with silent.accept()[0]:
            run.popen.send_signal(signal.SIGINT)
            assert run.wait() == 130
