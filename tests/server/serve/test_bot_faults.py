"""Bots and their connections fail. Here a sleep is the length of a fault."""

import queue
import random
import signal
import time
from datetime import UTC, datetime

from barpoint.v1 import event_pb2, game_pb2, play_pb2, play_pb2_grpc
from tests.support.commands import wait_until
from tests.support.load import Load
from tests.support.relay import Relay


def test_a_bot_that_is_killed_frozen_or_deaf_costs_only_itself(serve, shell, db):
    host = serve()

    def logged(event):
        """When it happened to each bot."""
        lines = (line for line in host.log() if line["event"] == event)
        return {line["bot"]: datetime.fromisoformat(line["timestamp"]) for line in lines}

    killed, frozen = (
        shell.start("bot", "random", "--server", host.address, "--name", name)
        for name in ("killed", "frozen")
    )
    outbox = queue.SimpleQueue()
    outbox.put(play_pb2.PlayRequest(hello=play_pb2.Hello(name="deaf", events=True)))
    never_read = play_pb2_grpc.PlayServiceStub(host.channel).Play(iter(outbox.get, None))
    wait_until(lambda: logged("bot connected").keys() == {"killed", "frozen", "deaf"})
    with Load(host.address, pace=0.2) as load:
        for bot in (killed, frozen):
            bot.popen.send_signal(signal.SIGSTOP)
        frozen_at = datetime.now(UTC)
        matches = {
            name: host.create([name, "random"], clock="move=4s,away=100ms").match_id
            for name in ("killed", "frozen", "deaf")
        }
        next(e for e in host.watch(matches["killed"]) if e.HasField("game_started"))
        killed.popen.kill()
        for name, match_id in matches.items():
            ended = list(host.watch(match_id))[-1].match_ended
            assert (ended.ending, ended.detail.split()[0]) == (game_pb2.ENDING_TIMEOUT, name)
        wait_until(lambda: time.sleep(0.1) or "frozen" in logged("bot disconnected"))
        assert (logged("bot disconnected")["frozen"] - frozen_at).total_seconds() < 10
        assert logged("bot disconnected").keys() == {"killed", "frozen"}
        load.play(2)
        load.check(db)
    never_read.cancel()
    outbox.put(None)


def test_cut_connections_lose_nothing_and_a_referee_that_is_cut_off_waits(serve, db):
    moments = random.Random(7)
    host = serve("--clock", "move=10s,away=10s")
    with Relay(host.address) as relay, Load(relay.address, pace=0.01) as load:
        load.play()
        relay.refusing = True
        relay.cut()
        host.process.logged("every remote bot has gone at once, and their clocks wait for them")
        time.sleep(1)
        relay.refusing = False
        load.play(8)
        assert {e.presence.away_left_ms for e in load.events if e.presence.change} == {10_000}
        for _ in range(3):
            load.play(8)
            time.sleep(moments.uniform(0, 0.05))
            relay.cut()
        load.play()
        changes = [event.presence.change for log in load.check(db) for event in log]
        assert changes.count(event_pb2.PRESENCE_CHANGE_WENT) >= 4 * 4
