"""200 watchers. With `pytest -s` it prints its figures, and CROWD_DECISIONS makes it longer."""

import contextlib
import itertools
import os
import selectors
import socket
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from barpoint.v1 import game_pb2
from tests.server.web.support import Table, any_play, fetch, page_pid
from tests.support.commands import wait_until
from tests.support.local_referee import play_together

WARM_UP = 400  # decisions: enough to fill the buffers of those who never read
DECISIONS = int(os.environ.get("CROWD_DECISIONS", "400"))
EACH_KIND = 100
MOST_GROWTH_MB = 8

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="memory is read from /proc")


def resident_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def watcher(url, path, reads):
    connection = socket.socket()
    if not reads:  # or the kernel would hold megabytes for the server
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    connection.connect(("127.0.0.1", urlsplit(url).port))
    connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    return connection


class Readers(threading.Thread):
    """Reads event streams, and keeps the last id and the size of each."""

    def __init__(self, connections):
        super().__init__()
        self.seqs, self.sizes = dict.fromkeys(connections, 0), dict.fromkeys(connections, 0)
        self._closing = False
        self.start()

    def run(self):
        tails = dict.fromkeys(self.seqs, b"")
        with selectors.DefaultSelector() as selector:
            for connection in self.seqs:
                selector.register(connection, selectors.EVENT_READ)
            while not self._closing:
                for (connection, *_), _ in selector.select(0.1):
                    data = connection.recv(2**20)
                    self.sizes[connection] += len(data)
                    text = tails[connection] + data
                    tails[connection] = text[-20:]
                    if (at := text.rfind(b"\nevent: entries")) > 0:
                        _, found, seq = text[:at].rpartition(b"id: ")
                        self.seqs[connection] = int(seq) if found else self.seqs[connection]

    def catch_up(self, seq):
        wait_until(lambda: min(self.seqs.values()) >= seq, "every reader to catch up")

    def close(self):
        self._closing = True
        self.join()


def test_a_crowd_costs_no_bot_its_match_and_memory_stays_flat(host, connect):
    assert fetch(host.url, "/api/index").status == 200
    table = Table(
        host, connect, variant="backgammon", points=1000, rules={"cube": "off"}, clock="move=5s"
    )
    pids = {"referee": host.process.popen.pid, "page": page_pid(host.process)}
    path, decisions, samples = f"/api/matches/{table.id}/events", itertools.count(), []

    def choose(prompt):
        number = next(decisions)
        if number in (WARM_UP, WARM_UP + DECISIONS):
            readers.catch_up(prompt.seq)
            samples.append(
                (
                    {name: resident_mb(pid) for name, pid in pids.items()},
                    min(readers.sizes.values()),
                    time.monotonic(),
                )
            )
        return any_play(prompt) if len(samples) < 2 else {"action": "resign"}

    with contextlib.ExitStack() as stack:
        reading, stalled = (
            [stack.enter_context(watcher(host.url, path, reads)) for _ in range(EACH_KIND)]
            for reads in (True, False)
        )
        readers = stack.enter_context(contextlib.closing(Readers(reading)))
        play_together(*table.bots, choose=choose)
        log = list(host.watch(table.id))
        readers.catch_up(len(log))
        assert all(connection.recv(12) == b"HTTP/1.1 200" for connection in stalled)

    (before, sent_before, began_at), (after, sent, ended_at) = samples
    unread_mb = EACH_KIND * (sent - sent_before) / 1e6
    times = sorted(event.acted.thinking_ms for event in log if event.HasField("acted"))
    print(f"\n{DECISIONS} decisions in {ended_at - began_at:.1f} s; {unread_mb:.0f} MB went unread")
    print(f"a decision: median {times[len(times) // 2]} ms, longest {times[-1]} ms")
    print(*(f"{name}: {before[name]:.1f} MB, then {after[name]:.1f} MB" for name in pids), sep="\n")
    assert log[-1].match_ended.ending == game_pb2.ENDING_RESIGNED
    assert unread_mb > 3 * MOST_GROWTH_MB  # so a queue for each watcher would show
    assert all(after[name] - before[name] < MOST_GROWTH_MB for name in pids)
