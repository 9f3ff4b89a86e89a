"""No bot or watcher can take what the others need. The limits are lowered to keep this quick."""

import contextlib
import threading

import grpc
import pytest

from barpoint.v1 import match_pb2, match_pb2_grpc, play_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee import limits
from barpoint_referee.match.clock import DEFAULT_CLOCK
from barpoint_server.live.seeks import Seeks
from barpoint_server.store.tokens import hash_of
from tests.support.commands import PATIENCE, wait_until
from tests.support.local_referee import LocalReferee, next_rejection, starts

UNAVAILABLE, EXHAUSTED = grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


@pytest.fixture
def lower(monkeypatch):
    return lambda name, value: monkeypatch.setattr(limits, name, value)


def test_one_name_cannot_take_every_stream(referee, lower):
    lower("STREAMS_PER_BOT", 2)
    assert all(referee.connect("eve", instance=instance).welcome for instance in "ab")
    code, details = referee.connect("eve", instance="c").status
    assert (code, "(2)" in details) == (EXHAUSTED, True)
    assert referee.connect("eve", instance="a").welcome
    assert referee.connect("ann").welcome


def test_a_full_referee_refuses_newcomers_until_a_stream_ends(referee, lower):
    lower("STREAMS", 2)
    ann, _ = referee.connect("ann"), referee.connect("bob")
    code, details = referee.connect("eve").status
    assert (code, "is full" in details) == (UNAVAILABLE, True)
    assert referee.connect("bob").welcome  # in place of its own
    referee.cut(ann)
    assert referee.connect("eve").welcome


def test_a_full_referee_lets_a_bot_back_to_its_match_on_one_stream(referee, lower):
    lower("STREAMS", 2)
    ann, _, prompt = referee.begin()
    referee.cut(ann)
    assert referee.connect("eve").welcome
    assert referee.connect("ann").next_prompt() == prompt
    assert referee.connect("ann", instance="more").status[0] == UNAVAILABLE


def test_a_full_referee_lets_in_one_stream_of_an_entrant(referee, lower, monkeypatch):
    lower("STREAMS", 1)
    monkeypatch.setattr(referee.server.access.tokens, "hashes", lambda: {"owl": hash_of("key")})
    referee.connect("eve")
    assert referee.connect("owl", token="key").welcome
    assert referee.connect("owl", token="key", instance="more").status[0] == UNAVAILABLE


def test_the_oldest_silent_stream_gives_way_to_a_bot(referee, lower, monkeypatch):
    lower("STREAMS_BEFORE_HELLO", 2)
    monkeypatch.setattr("barpoint_server.rpc.interceptor.FIRST_MESSAGE_SECONDS", PATIENCE)
    with Endpoint(referee.address).channel() as channel, silence() as no_frames:
        play = channel.stream_stream("/barpoint.v1.PlayService/Play")
        silent = []
        for _ in range(2):
            silent.append(play(no_frames(), timeout=PATIENCE))
            silent[-1].initial_metadata()
        assert referee.connect("ann").welcome
        assert silent[0].code() == UNAVAILABLE
        assert "send the hello at once" in silent[0].details()
        assert silent[1].is_active()


@contextlib.contextmanager
def silence():
    over = threading.Event()
    try:
        yield lambda: iter(over.wait, True)
    finally:
        over.set()


def test_a_bot_that_reconnects_in_a_loop_waits_and_its_log_stops_growing(referee, lower):
    lower("RECONNECTIONS", 3)
    ann, bob, prompt = referee.begin()
    for _ in range(3):
        referee.cut(ann)
        ann = referee.connect("ann")
        assert ann.welcome
    referee.cut(ann)
    before = referee.log(prompt.match_id)
    for instance in "abc":
        code, details = referee.connect("ann", instance=instance).status
        assert (code, details) == (UNAVAILABLE, "this bot reconnects too often: wait 100 ms")
    assert referee.log(prompt.match_id) == before
    referee.cut(bob)
    assert referee.connect("bob").welcome
    referee.advance(100)
    assert referee.connect("ann").next_prompt().seq == prompt.seq


def test_a_reconnection_is_charged_for_each_match_but_never_waits_over_five_seconds(referee, lower):
    lower("RECONNECTIONS", 1)
    ann, _ = (referee.connect(name, capacity=60) for name in ("ann", "bob"))
    for _ in range(60):
        referee.create()
    ann.wait_for(lambda: len(ann.prompts) == 60)
    referee.cut(ann)
    assert "wait 5000 ms" in referee.connect("ann").status[1]
    referee.advance(5000)
    assert len(referee.connect("ann", capacity=60).welcome.match_ids) == 60


def test_a_flood_gets_no_fresh_allowance_by_reconnecting(referee, lower, monkeypatch):
    lower("RECONNECTIONS", 100)
    monkeypatch.setattr("barpoint_server.live.stream.MOST_USELESS", 8)
    eve = referee.connect("eve")
    eve.send(answers=[play_pb2.Answer(match_id="none")] * 1000)
    assert eve.wait_for(lambda: eve.status)[0] == EXHAUSTED
    assert referee.connect("eve").status[0] == UNAVAILABLE


def test_a_bots_seeks_are_counted_over_all_its_streams(referee, lower):
    lower("SEEKS_PER_BOT", 2)
    first, second = (referee.connect("eve", instance=instance) for instance in "ab")
    first.send(seeks=[play_pb2.Seek(variant="grasshopper")] * 2)
    referee.settle(first)
    second.seek("grasshopper")
    assert "a bot may have 2 seeks" in next_rejection(second).message
    referee.cut(first)
    second.seek("grasshopper")
    referee.connect("ann").seek("grasshopper")
    assert set(second.wait_for(lambda: starts(second))[0].bots) == {"ann", "eve"}


def test_one_bot_cannot_hold_every_place_of_a_built_in_bot(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "tests.support.local_referee.Seeks",
        lambda core, _, __, short: Seeks(core, DEFAULT_CLOCK, {"house": 8}, short),
    )
    with LocalReferee(tmp_path) as referee:
        house, eve, ann = (referee.connect(name, capacity=8) for name in ("house", "eve", "ann"))
        eve.seek("grasshopper", "house", matches=100)
        referee.settle(eve, house)
        assert len(starts(eve)) == 6
        ann.seek("grasshopper", "house")
        assert ann.wait_for(lambda: starts(ann))
        first = eve.events[0].match_id
        referee.call(lambda: referee.core.abort(referee.core.matches[first], "to free a place"))
        assert eve.wait_for(lambda: len(starts(eve)) == 7)


def test_watches_are_limited_and_a_closed_one_frees_its_place(referee, lower, monkeypatch):
    lower("WATCHES", 2)
    monkeypatch.setattr(referee.server.access, "_admin_token", "host")
    _, _, prompt = referee.begin()
    with Endpoint(referee.address).channel() as channel:
        stub = match_pb2_grpc.MatchServiceStub(channel)

        def opened(call):
            with contextlib.suppress(grpc.RpcError):
                next(call)
            return call

        def watch_all(**options):
            return opened(stub.WatchMatches(match_pb2.WatchMatchesRequest(), **options))

        def watch_one():
            return opened(stub.WatchMatch(match_pb2.WatchMatchRequest(match_id=prompt.match_id)))

        held = watch_all(), watch_one()
        assert all(call.is_active() for call in held)
        assert watch_all().code() == watch_one().code() == EXHAUSTED
        assert watch_all(metadata=Endpoint(referee.address, "host").metadata).cancel()
        held[0].cancel()
        wait_until(lambda: watch_one().is_active())
