"""A bot in a sandbox runs on one core, on its own turn, and never meets the same dice twice."""

import asyncio
import contextlib
import os
import signal
import uuid
from collections import defaultdict
from pathlib import Path

from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from barpoint_server.bots.sandbox.cores import Cores
from tests.support import cup
from tests.support.commands import running_with, wait_until
from tests.support.folders import (
    answer_in_sandbox,
    asking,
    needs_sandbox,
    python_bot,
    write_folder,
)

pytestmark = needs_sandbox


def pondering(mark):
    """A child that thinks for as long as it lives, and tries to leave its bot's process group."""
    words = ["sh", "-c", "while :; do :; done", mark]
    return f"child = subprocess.Popen({words}, process_group=0)"


def test_it_stays_on_one_core_whatever_it_asks_for(tmp_path):
    thinking = """
        os.sched_setaffinity(0, range(os.cpu_count()))
        said = len(os.sched_getaffinity(0)), int(subprocess.check_output("nproc"))
    """
    assert answer_in_sandbox(tmp_path, thinking).comment == "(1, 1)"


def test_a_child_that_ponders_is_stopped_between_turns(tmp_path):
    mark = uuid.uuid4().hex
    loading = pondering(mark)
    state = "open(f'/proc/{child.pid}/stat').read().split()[2]"
    write_folder(tmp_path, {"bot.py": python_bot(f"while {state} != 'R': pass", loading)})
    with asking(tmp_path, SandboxLimits()) as ask:
        (child,) = running_with(mark)
        for _ in range(2):
            assert ask().WhichOneof("choice") == "index"
            wait_until(lambda: Path(f"/proc/{child}/stat").read_text().split()[2] == "T", "a stop")


def test_a_bot_that_is_woken_loses_on_its_opponents_turn(shell):
    """The test does what a timer of the bot's own could."""
    mark = uuid.uuid4().hex
    shell.write("waker.py", python_bot("pass", pondering(mark)))
    shell.write("slow.py", python_bot("time.sleep(600)"))
    bots = "waker.py", "slow.py"
    runner = shell.start("match", "grasshopper", *bots, "--sandbox", "--clock", "none", "--json")
    wait_until(lambda: cup.sql(shell, "SELECT id FROM matches"), "the match")
    (child,) = running_with(mark)
    waking = os.pidfd_open(int(child))
    with contextlib.suppress(ProcessLookupError):
        wait_until(lambda: signal.pidfd_send_signal(waking, signal.SIGCONT), "the child to end")
    os.close(waking)
    assert [bot["losses"] for bot in cup.outcome(runner)["bots"]] == [1, 0]
    assert "limit on CPU out of turn" in shell.events()[-1]["match_ended"]["detail"]


def test_no_sandbox_sees_the_same_dice_twice_or_a_second_opponent(shell):
    loading = """
        with open("/tmp/mark", "a+") as file:
            file.write(os.urandom(4).hex())
            file.seek(0)
            mark = file.read()
    """
    shell.write("marks.py", python_bot("said = f'{mark} {os.sched_getaffinity(0)}'", loading))
    bots = {"a": "marks.py", "b": "marks.py", "c": "random"}
    cup.write_cup(shell, bots, sandbox=True, paired=True, matches=4, max_decisions=4)
    assert shell.json("tournament", "run", "cup.toml")["matches"] == 12
    started, played_in, cores = {}, defaultdict(set), defaultdict(set)
    for event in shell.events():
        if "match_started" in event:
            started[event["match_id"]] = event["match_started"]
        elif comment := event.get("acted", {}).get("comment"):
            mark, core = comment.split()
            played_in[mark].add(event["match_id"])
            cores[event["match_id"]].add(core)
    assert {len(mark) for mark in played_in} == {8}  # no file was left from an earlier one
    for match_ids in played_in.values():
        matches = [started[match_id] for match_id in match_ids]
        assert len({match["dice_commitment"] for match in matches}) == len(matches)
        assert len({frozenset(match["bots"]) for match in matches}) == 1
    assert {len(each) for each in cores.values()} == {1}


def test_matches_spread_over_the_cores_and_a_start_gives_way(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1001, 1002})

    async def share():
        cores = Cores()

        async def start():
            async with cores.for_start() as (core, _):
                return core

        with cores.for_match("a", 1002) as first, cores.for_match("a", 1001) as same:
            assert (first, same) == (1002, 1002)
            async with cores.for_start() as (starting, wanted):
                assert (starting, wanted.is_set()) == (1001, False)
                second = cores.for_match("b", 1002)
                assert (second.__enter__(), wanted.is_set()) == (1001, True)
            waiting = asyncio.create_task(start())
            await asyncio.sleep(0)
            assert not waiting.done()
            second.__exit__(None, None, None)
            assert await waiting == 1001

    asyncio.run(share())


def test_resumed_matches_leave_a_core_for_the_sandboxes_that_they_wait_for(shell):
    shell.write("bot.py", python_bot("time.sleep(600 * (int(os.environ['GOMEMLIMIT']) < 2**29))"))
    bots = dict.fromkeys("abcd", "bot.py")
    run = "tournament", "run", "cup.toml", "--sandbox"
    cup.write_cup(shell, bots, max_decisions=4, concurrency=6)
    runner = shell.start(*run)  # with the usual memory, they all think until it is killed
    wait_until(lambda: len(cup.sql(shell, "SELECT id FROM matches")) == 6, "every match")
    cup.kill(shell, runner)

    cup.write_cup(shell, bots, max_decisions=4, concurrency=1)
    assert shell.json(*run, "--memory", "1G")["endings"] == {"max_decisions": 6}
