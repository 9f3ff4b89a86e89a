"""The store fails under a running referee. Here a sleep is the length of a fault."""

import contextlib
import resource
import sqlite3
import sys
import time

import pytest

from barpoint_server.live.fair_time import FairTime
from tests.support.commands import PATIENCE, wait_until
from tests.support.load import Load, wait_for_health
from tests.support.local_referee import LocalReferee, round_trip

PAUSED = "play is paused until the database can commit"


@contextlib.contextmanager
def full_disk(host, db):
    """No file can be written, and its log is a file too."""
    pid = host.process.popen.pid
    before = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, before[1]))
    yield
    resource.prlimit(pid, resource.RLIMIT_FSIZE, before)


@contextlib.contextmanager
def locked(host, db):
    with contextlib.closing(sqlite3.connect(db, timeout=PATIENCE)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def causes_of_pauses(host):
    return [line["cause"] for line in host.log() if line["event"] == PAUSED]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has prlimit")
def test_play_pauses_with_the_clocks_stopped_until_the_store_commits(serve, shell, db, connect):
    host = serve()
    with Load(host.address) as load:
        for fault in (full_disk, locked):
            began = time.monotonic()
            match_id, thinker, _ = host.begin(connect, clock="move=5m,lag=0")
            prompt = thinker.next_prompt()
            load.play(8)
            with fault(host, db):
                wait_for_health(host.address, "NOT_SERVING")
                paused_at = time.monotonic()
                health = shell.run("health", "--server", host.address, status=1)
                assert health.stdout == "NOT_SERVING\n"
                paused = time.monotonic() - paused_at
            wait_for_health(host.address, "SERVING")
            thinker.answer(prompt)
            acted = next(e.acted for e in host.watch(match_id) if e.HasField("acted"))
            assert acted.charged_ms / 1000 <= time.monotonic() - began - paused
            load.play(8)
        load.check(db)
    assert shell.run("health", "--server", host.address).stdout == "SERVING\n"
    host.process.popen.terminate()
    assert host.process.wait() == 0
    assert "cannot reach" in shell.run("health", "--server", host.address, status=1).stderr


def test_a_commit_that_hangs_stops_the_clocks_until_it_finishes(tmp_path):
    with LocalReferee(tmp_path, time=FairTime()) as referee:
        ann, bob, prompt = referee.begin()
        with referee.store_held():
            ann.answer(prompt)
            wait_for_health(referee.address, "NOT_SERVING")
            stopped_at = referee.call(referee.time.now)
            time.sleep(0.05)
            assert referee.call(referee.time.now) == stopped_at
            assert bob.prompts == []
        wait_for_health(referee.address, "SERVING")
        assert bob.next_prompt()
        time.sleep(0.01)
        assert referee.call(referee.time.now) > stopped_at


def test_a_deleted_database_pauses_play_and_is_rescued(serve, db):
    host = serve()
    with Load(host.address, pace=0.01) as load:
        load.play()
        for file in db.parent.glob("barpoint.db*"):
            file.unlink()
        wait_for_health(host.address, "NOT_SERVING")
        cause, *_ = wait_until(lambda: [c for c in causes_of_pauses(host) if "rescued-" in c])
        (rescued,) = db.parent.glob("barpoint.db.rescued-*")
        assert str(rescued) in cause
        assert rescued.stat().st_mode & 0o777 == 0o600
        host.process.popen.terminate()
        assert host.process.wait() == 0
        load.check(rescued)


@pytest.mark.parametrize("name", ["barpoint.db", "barpoint.db-wal"])
def test_nothing_is_sent_while_another_file_has_the_name_of_ours(tmp_path, name):
    with LocalReferee(tmp_path) as referee:
        ann, bob, prompt = referee.begin()
        ours = (tmp_path / name).rename(tmp_path / "ours")
        (tmp_path / name).touch()
        ann.answer(prompt)
        wait_for_health(referee.address, "NOT_SERVING")
        round_trip(bob)
        assert bob.prompts == []
        ours.replace(tmp_path / name)
        assert bob.next_prompt()
        assert len(referee.log(prompt.match_id, "acted")) == 1
