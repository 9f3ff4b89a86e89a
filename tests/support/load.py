"""Bots that keep playing through faults, and the check that nothing they saw was lost."""

import queue
import threading

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from barpoint.v1 import game_pb2, play_pb2, play_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader, Selection
from barpoint_server.verify.verdict import verify_stored
from tests.support.commands import PATIENCE, wait_until
from tests.support.host import new_name

_CAPACITY = 4


class Load:
    """Two pairs of bots that seek each other and reconnect. Use it in a `with` block.

    Set `address` when the referee moves. `pace` is the seconds that a bot takes over a frame.
    """

    def __init__(self, address, pace=0.03):
        self.address = address
        self.events = []  # as they came, with those that were sent again
        self.prompts = []
        self._pace = pace
        self._stopping = threading.Event()
        self._calls = {}
        self._prompted = {}
        self._threads = []
        for variant in ("acey-deucey", "grasshopper"):
            names = new_name(), new_name()
            for name, opponent in (names, names[::-1]):
                seek = play_pb2.Seek(variant=variant, opponent=opponent, matches=1000)
                self._prompted[name] = 0
                self._threads.append(threading.Thread(target=self._stay, args=(name, seek)))

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            while thread.is_alive():
                for call in list(self._calls.values()):
                    call.cancel()
                thread.join(0.01)

    def play(self, prompts=20):
        """Wait until every bot has had this many more prompts."""
        before = dict(self._prompted)
        wait_until(
            lambda: all(self._prompted[name] >= had + prompts for name, had in before.items()),
            "every bot to play on",
        )

    def check(self, location):
        """Every log verifies and holds all that was seen, and none of these bots has forfeited.

        Call it inside the block, since bots that leave do forfeit. Returns their matches' logs.
        """
        events, prompts = list(self.events), list(self.prompts)
        with Database(str(location)) as database:
            reader = MatchReader(database)
            ids = list(reader.ids(Selection()))
            assert verify_stored(reader, ids).faults == []
            logs = {match_id: reader.load(match_id).events for match_id in ids}
        assert events
        assert prompts
        for event in events:
            assert logs[event.match_id][event.seq - 1] == event
        for prompt in prompts:
            assert prompt.seq <= len(logs[prompt.match_id])
        ours = [log for log in logs.values() if log[0].match_started.bots[0] in self._prompted]
        ends = [log[-1].match_ended for log in ours if log[-1].HasField("match_ended")]
        assert [end.detail for end in ends if end.ending != game_pb2.ENDING_NORMAL] == []
        return ours

    def _stay(self, name, seek):
        hello = play_pb2.Hello(name=name, capacity=_CAPACITY, events=True)
        while not self._stopping.is_set():
            outbox = queue.SimpleQueue()
            outbox.put(play_pb2.PlayRequest(hello=hello, seeks=[seek]))
            with Endpoint(self.address).channel() as channel:
                call = play_pb2_grpc.PlayServiceStub(channel).Play(iter(outbox.get, None))
                self._calls[name] = call
                try:
                    for frame in call:
                        self._answer(name, frame, outbox)
                except grpc.RpcError:
                    self._stopping.wait(0.1)
                finally:
                    outbox.put(None)

    def _answer(self, name, frame, outbox):
        self.events += list(frame.events)
        self.prompts += list(frame.prompts)
        self._prompted[name] += len(frame.prompts)
        if frame.prompts:
            self._stopping.wait(self._pace)
            answers = [
                play_pb2.Answer(match_id=p.match_id, seq=p.seq, index=p.bot_seed % len(p.actions))
                for p in frame.prompts
            ]
            outbox.put(play_pb2.PlayRequest(answers=answers))


def wait_for_health(address, status):
    """Wait until the referee says SERVING, or NOT_SERVING."""
    wanted = health_pb2.HealthCheckResponse.ServingStatus.Value(status)
    with Endpoint(address).channel() as channel:
        stub = health_pb2_grpc.HealthStub(channel)
        answers = stub.Watch(health_pb2.HealthCheckRequest(), PATIENCE)
        assert any(answer.status == wanted for answer in answers)
