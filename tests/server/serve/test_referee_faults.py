"""The referee's process is killed, stopped or frozen. Here a sleep is the length of a fault."""

import random
import signal
import time

from barpoint.v1 import event_pb2
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from tests.support.load import Load
from tests.support.relay import Relay


def expire_leases(db):
    """Spares the next referee its wait, which test_recovery.py covers."""
    with Database(str(db)) as database, database.writing() as connection:
        connection.execute(schema.owners.delete())


def restarts(log):
    return [event.presence.change for event in log].count(event_pb2.PRESENCE_CHANGE_RESTARTED)


def test_kills_at_random_moments_and_a_stop_lose_nothing(serve, db):
    moments = random.Random(7)
    clock = "--clock", "move=10s,away=0"
    host = serve(*clock)
    with Load(host.address, pace=0.002) as load:
        for stop in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
            load.play(4)
            time.sleep(moments.uniform(0, 0.1))
            host.process.popen.send_signal(stop)
            if stop == signal.SIGTERM:
                assert host.process.wait() == 0
                assert host.process.logged("stopped")["unfinished_matches"] > 0
            else:
                host.process.wait()
                expire_leases(db)
            host = serve(*clock)
            load.address = host.address
        load.play()
        host.process.popen.terminate()
        assert host.process.wait() == 0
        assert sum(restarts(log) for log in load.check(db)) >= 3


def test_a_freeze_longer_than_the_clock_costs_no_bot_its_match_or_its_time_away(serve, db, connect):
    host = serve("--clock", "move=1s,lag=1s")
    with Load(host.address) as load, Relay(host.address) as relay:
        match_id = host.create(["ann", "bob"], clock="move=10s,away=100ms").match_id
        load.play()
        for name in ("ann", "bob"):
            connect(relay.address, name, events=True)
        next(event for event in host.watch(match_id) if event.HasField("game_started"))
        host.process.popen.send_signal(signal.SIGSTOP)
        relay.cut()  # as the bots' keep-alives do in a longer freeze
        time.sleep(2.3)
        host.process.popen.send_signal(signal.SIGCONT)
        assert host.process.logged("the referee was frozen, and no bot is charged")["seconds"] >= 2
        time.sleep(0.2)
        load.play()
        connect(host.address, "ann"), connect(host.address, "bob")
        host.abort(match_id)
        log = list(host.watch(match_id))
        came = [e.presence for e in log if e.presence.change == event_pb2.PRESENCE_CHANGE_CAME]
        assert [presence.away_left_ms for presence in came] == [100] * 4
        load.check(db)
