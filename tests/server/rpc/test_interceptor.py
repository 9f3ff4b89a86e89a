"""Every call is checked, bounded and counted before its request is parsed."""

import asyncio
import contextlib
import gc
import threading
from unittest import mock

import grpc
import pytest
from google.protobuf import descriptor_pool
from google.protobuf.message import Message

from barpoint.v1 import admin_pb2, admin_pb2_grpc, play_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee import limits
from barpoint_server.rpc.call import SMALL_BYTES
from barpoint_server.rpc.server import FRAMES
from barpoint_server.store.database import StoreError
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.listening import ListenConfig
from tests.support.commands import PATIENCE, wait_until
from tests.support.host import refused
from tests.support.local_referee import LocalReferee, round_trip
from tests.support.raw_fields import field

PLAY = "/barpoint.v1.PlayService/Play"
CHECK, WATCH = "/grpc.health.v1.Health/Check", "/grpc.health.v1.Health/Watch"
REFLECT = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
HELLO = field(1, field(1, b"eve"))
EMPTY_ANSWERS = field(2, b"") * 520_000


def methods(name):
    service = descriptor_pool.Default().FindServiceByName(f"barpoint.v1.{name}Service")
    return [f"/{service.full_name}/{method.name}" for method in service.methods]


@pytest.fixture
def referee(tmp_path, monkeypatch):
    with LocalReferee(tmp_path) as running:
        monkeypatch.setattr(running.server.access, "_admin_token", "host")
        yield running


@pytest.fixture
def send(referee):
    """Makes a call of any kind with messages of bytes, and keeps its sending half open."""
    test_over = threading.Event()

    def requests(messages):
        yield from messages
        test_over.wait(PATIENCE)

    def send(path, *messages, token="", **options):
        metadata = Endpoint(referee.address, token).metadata
        return channel.stream_stream(path)(requests(messages), PATIENCE, metadata, **options)

    with Endpoint(referee.address).channel() as channel:
        yield send
        test_over.set()


def test_a_wrong_token_is_refused_before_any_message_is_sent(referee, send, monkeypatch):
    monkeypatch.setattr(referee.server.access, "_listening", ListenConfig(private=True))
    for path in (PLAY, *methods("Match"), *methods("Admin")):
        with refused("UNAUTHENTICATED", "token"):
            list(send(path, token="wrong"))
    with refused("UNIMPLEMENTED", ""):
        list(send("/barpoint.v1.PlayService/Other"))


def test_a_request_that_needs_no_room_gets_none(send):
    for path in (*methods("Match"), CHECK, WATCH, REFLECT):
        with refused("INVALID_ARGUMENT", "may have 8,192 bytes"):
            list(send(path, field(15, bytes(SMALL_BYTES))))
    with refused("INVALID_ARGUMENT", "may have 8,192 bytes"):
        list(send(REFLECT, field(7, b""), EMPTY_ANSWERS))


def test_a_compressed_message_is_measured_at_its_full_size(send):
    with refused("RESOURCE_EXHAUSTED", "larger than max"):
        list(send(PLAY, bytes(2 * limits.FRAME_BYTES), compression=grpc.Compression.Gzip))


@pytest.mark.parametrize(
    "frames",
    [
        [field(1, field(1, b"eve") + field(4, b"") * 520_000)],
        [HELLO, EMPTY_ANSWERS],
        [HELLO + b"\x7b\x7c" * (FRAMES.entries // 2)],
    ],
    ids=["variants", "answers", "unknown groups"],
)
def test_a_frame_with_too_many_entries_is_refused(send, frames):
    with refused("RESOURCE_EXHAUSTED", "may have 32,768 entries"):
        list(send(PLAY, *frames))


def test_the_hosts_requests_have_a_limit_on_entries_too(send):
    with refused("RESOURCE_EXHAUSTED", "may have 131,072 entries"):
        list(send("/barpoint.v1.AdminService/AddBots", field(1, b"") * 520_000, token="host"))


def test_a_call_with_a_bad_request_or_none_says_so(referee, send):
    with refused("INVALID_ARGUMENT", "not a grpc.health.v1.HealthCheckRequest"):
        list(send(CHECK, b"\xff"))
    with Endpoint(referee.address).channel() as channel, refused("INVALID_ARGUMENT", "no request"):
        channel.stream_unary(CHECK)(iter(()), PATIENCE)


def test_no_message_is_kept_once_it_is_refused_or_acted_on(referee, send):
    padding = field(15, b"padding!" * 100_000)

    def large_messages():
        held = (each for holder in gc.get_objects() for each in gc.get_referents(holder))
        return {
            id(each): each
            for each in held
            if (type(each) is bytes and each.startswith(b"\x0a") and each.endswith(padding))
            or (issubclass(type(each), Message) and each.ByteSize() > len(padding))
        }

    def kept():
        return bool(large_messages().keys() - of_other_tests.keys())

    def padded(path, first, later=False, **options):
        """The test must hold no whole message either."""
        frames = (first + padding for _ in range(2 if later else 1))
        with Endpoint(referee.address).channel() as channel, pytest.raises(grpc.RpcError):
            list(channel.stream_stream(path)(frames, PATIENCE, **options))

    gc.collect()
    of_other_tests = large_messages()
    gc.disable()
    try:
        padded(PLAY, field(1, b""))
        padded(PLAY, HELLO, later=True)
        padded(CHECK, field(1, b""))
        as_host = Endpoint(referee.address, "host").metadata
        padded("/barpoint.v1.AdminService/AbortMatch", field(1, b"none"), metadata=as_host)
        bot = referee.connect("ann")
        bot.send(answers=[play_pb2.Answer(comment="x" * (len(padding) + 1))])
        bot.wait_for(lambda: bot.rejections)
        wait_until(lambda: not referee.call(kept), "the messages to be freed")
    finally:
        gc.enable()


@contextlib.contextmanager
def turns_held(referee):
    """No costly work is done during the block."""
    turns = referee.server._interceptor._turns
    asyncio.run_coroutine_threadsafe(turns._lock.acquire(), referee._loop).result(PATIENCE)
    try:
        yield turns
    finally:
        referee.call(turns._lock.release)


def test_a_caller_cannot_have_more_waiting_than_its_limit(referee, send, monkeypatch):
    monkeypatch.setattr("barpoint_server.rpc.call.HELD_BYTES", 1)
    (owl,) = Tokens(referee.database).add(["owl"])
    large = field(15, bytes(SMALL_BYTES))

    with turns_held(referee) as turns:
        waiting = send(PLAY, HELLO + large)
        guests = referee.call(lambda: turns.caller(("barpoint.v1.PlayService", "")))
        wait_until(lambda: guests.held_bytes)
        with refused("UNAVAILABLE", "messages are waiting"):
            list(send(PLAY, HELLO + large))
        entrant = send(PLAY, HELLO + large, token=owl.token)
        ann, bob, prompt = referee.begin()
        ann.answer(prompt)
        assert bob.next_prompt()

    assert next(waiting)
    assert next(entrant)
    assert guests.held_bytes == 0


def test_answers_that_no_match_calls_for_wait_and_keep_their_order(referee):
    eve = referee.connect("eve")
    with turns_held(referee):
        eve.send(answers=[play_pb2.Answer(seq=seq) for seq in range(200)])
        eve.wait_for(lambda: eve.rejections)
        round_trip(referee.connect("ann"))
        assert len(eve.rejections) == 16
    eve.wait_for(lambda: len(eve.rejections) == 200)
    assert [rejection.seq for rejection in eve.rejections] == list(range(200))


def test_a_frame_may_answer_a_full_stream_five_times_over(referee):
    eve = referee.connect("eve")
    answer = play_pb2.Answer(match_id="m" * 12, seq=1000, action="bar/22 13/9", comment="c" * 150)
    eve.send(answers=[answer] * (5 * limits.CAPACITY - 200), seeks=[play_pb2.Seek()])
    eve.wait_for(lambda: len(eve.rejections) == 5 * limits.CAPACITY - 199)
    assert eve.status is None


def test_a_large_roster_is_added_in_one_call(referee):
    names = [f"{number:040}" for number in range(3500)]
    endpoint = Endpoint(referee.address, "host")
    with endpoint.channel() as channel:
        add = admin_pb2_grpc.AdminServiceStub(channel).AddBots
        added = add(admin_pb2.AddBotsRequest(names=names), PATIENCE, endpoint.metadata)
    assert [bot.name for bot in added.bots] == names


def test_health_and_reflection_streams_are_counted_and_keep_out_no_check(send, monkeypatch):
    monkeypatch.setattr(limits, "WATCHES", 1)
    for path in (WATCH, REFLECT):
        held = send(path, b"")
        assert next(held)
        with refused("RESOURCE_EXHAUSTED", "1 watches are open"):
            list(send(path, b""))
        assert list(send(CHECK, b""))


def test_only_the_host_is_told_where_a_failing_database_is(referee, send, monkeypatch):
    failure = StoreError("cannot use the database postgresql://ann@inner/cup: it is down")
    monkeypatch.setattr(referee.core.reader, "page", mock.Mock(side_effect=failure))
    with refused("UNAVAILABLE", "cannot use its database just now"):
        list(send("/barpoint.v1.MatchService/ListMatches", b""))
    with refused("UNAVAILABLE", str(failure)):
        list(send("/barpoint.v1.MatchService/ListMatches", b"", token="host"))
