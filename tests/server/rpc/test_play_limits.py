"""Bad frames end their own stream with a clear status, and touch nobody else's match."""

import threading

import grpc
import pytest

from barpoint.v1 import play_pb2
from barpoint_client.channel import Endpoint
from barpoint_server.live.referee import UNREAD_LIMIT_MS
from barpoint_server.live.stream import MOST_USELESS
from tests.support.commands import PATIENCE, wait_until
from tests.support.local_referee import LocalReferee, next_rejection

INVALID, EXHAUSTED = grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.RESOURCE_EXHAUSTED


def frame(**fields):
    return play_pb2.PlayRequest(**fields).SerializeToString()


def hello(name="eve", **fields):
    return frame(hello=play_pb2.Hello(name=name, **fields))


OVERSIZED = frame(answers=[play_pb2.Answer(comment="x" * 1024 * 1024)])
BAD_STREAMS = {
    "no hello": ([frame(seeks=[play_pb2.Seek()])], INVALID, "must hold a hello"),
    "an empty first frame": ([b""], INVALID, "must hold a hello"),
    "a second hello": ([hello(), hello()], INVALID, "only the first frame"),
    "garbage first": ([b"\xff\xff\xff"], INVALID, "not a barpoint.v1.PlayRequest"),
    "garbage later": ([hello(), b"\xff\xff\xff"], INVALID, "not a barpoint.v1.PlayRequest"),
    "bad UTF-8": ([hello().replace(b"eve", b"\xff\xfe\xfd")], INVALID, "not a barpoint"),
    "no name": ([hello("")], INVALID, "needs a name"),
    "a long name": ([hello("x" * 41)], INVALID, "over 40 characters"),
    "a huge name": ([hello("\N{SNOWMAN}" * 300_000)], INVALID, "over 40 characters"),
    "a NUL in the name": ([hello("e\0ve")], INVALID, "cannot be stored"),
    "a long version": ([hello(version="x" * 257)], INVALID, "version is over 256 bytes"),
    "a long instance": ([hello(instance="x" * 257)], INVALID, "instance is over 256 bytes"),
    "too much capacity": ([hello(capacity=1025)], INVALID, "from 1 to 1024"),
    "an unknown detail": ([hello(detail=9)], INVALID, "no detail 9"),
    "no known variant": ([hello(variants=["chess"])], INVALID, "grasshopper"),
    "too many variants": ([hello(variants=["grasshopper"] * 257)], INVALID, "list 256 variants"),
    "a long variant": ([hello(variants=["x" * 257])], INVALID, "name is over 256 bytes"),
    "an oversized first frame": ([OVERSIZED], EXHAUSTED, "1048576"),
    "an oversized later frame": ([hello(), OVERSIZED], EXHAUSTED, "1048576"),
    "a flood of answers": (
        [hello(), frame(answers=[play_pb2.Answer(match_id="none")] * 2 * MOST_USELESS)],
        EXHAUSTED,
        "answer each prompt once",
    ),
    "a flood of seeks": (
        [hello(), frame(seeks=[play_pb2.Seek(variant="chess")] * 2 * MOST_USELESS)],
        EXHAUSTED,
        "rejected",
    ),
}


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


@pytest.fixture
def open_stream(referee):
    """Sends frames of bytes, and then keeps the stream open."""
    test_over = threading.Event()

    def requests(frames):
        yield from frames
        test_over.wait(PATIENCE)

    with Endpoint(referee.address).channel() as channel:
        play = channel.stream_stream("/barpoint.v1.PlayService/Play")
        yield lambda *frames: play(requests(frames), timeout=PATIENCE)
        test_over.set()


def status_of(call):
    with pytest.raises(grpc.RpcError):
        list(call)
    return call.code(), call.details()


@pytest.mark.parametrize("fault", BAD_STREAMS)
def test_a_bad_frame_ends_its_stream_and_no_other_match(referee, open_stream, fault):
    frames, expected_code, cause = BAD_STREAMS[fault]
    ann, bob, prompt = referee.begin()
    before = referee.log(prompt.match_id)
    code, details = status_of(open_stream(*frames))
    assert code == expected_code
    assert cause in details
    wait_until(lambda: not referee.count_streams("eve"))
    assert referee.log(prompt.match_id) == before
    ann.answer(prompt)
    assert bob.next_prompt()


def test_a_stream_that_is_closed_during_its_welcome_still_gets_its_status(open_stream):
    calls = [open_stream(hello(f"eve-{number}"), b"\xff") for number in range(50)]
    assert {status_of(call)[0] for call in calls} == {INVALID}


def test_a_hello_at_every_limit_is_welcome(referee):
    name = "\N{SNOWMAN}" * 40
    bot = referee.connect(name, version="x" * 256, instance="x" * 256, capacity=1024)
    assert bot.welcome.name == name


def test_a_bad_hello_does_not_replace_a_good_stream(referee):
    ann, bob, prompt = referee.begin()
    assert referee.connect("ann", capacity=1025).status[0] == INVALID
    ann.answer(prompt)
    assert bob.next_prompt()


def test_a_bot_keeps_its_seat_after_a_bad_frame(referee):
    ann, _, prompt = referee.begin()
    ann.send(hello=play_pb2.Hello(name="ann"))
    assert ann.wait_for(lambda: ann.status)[0] == INVALID
    assert referee.connect("ann").next_prompt() == prompt


def test_empty_frames_and_unknown_fields_are_let_pass(referee, open_stream):
    from_a_later_release = b"\xf8\x07\x01"
    call = open_stream(hello() + from_a_later_release, b"", frame(seeks=[play_pb2.Seek()]))
    assert any(play_pb2.PlayResponse.FromString(data).rejections for data in call)


def test_a_seek_cannot_pad_its_variant(referee):
    bot = referee.connect("eve")
    bot.seek("grasshopper".ljust(257))
    assert "unknown variant" in next_rejection(bot).message


def test_a_stream_that_never_says_hello_is_ended(open_stream, monkeypatch):
    monkeypatch.setattr("barpoint_server.rpc.interceptor.FIRST_MESSAGE_SECONDS", 0)
    code, details = status_of(open_stream())
    assert code == grpc.StatusCode.DEADLINE_EXCEEDED
    assert "no hello" in details


def test_a_bot_that_repeats_every_answer_is_not_a_flood(referee, monkeypatch):
    monkeypatch.setattr("barpoint_server.live.stream.MOST_USELESS", 8)
    monkeypatch.setattr("barpoint_server.live.stream._USELESS_PER_SECOND", 0)
    ann, bob, prompt = referee.begin()
    for _ in range(5):
        ann.send(answers=[play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq, index=0)] * 4)
        bob.answer(bob.next_prompt())
        prompt = ann.next_prompt()
    assert (len(ann.rejections), ann.status) == (15, None)


def test_a_stream_that_is_not_read_holds_up_nobody_and_is_closed(referee, open_stream, monkeypatch):
    monkeypatch.setattr("barpoint_server.live.stream.MOST_USELESS", 10**6)
    bulky = frame(answers=[play_pb2.Answer(match_id="x" * 256)] * 3000)
    unread = open_stream(hello(), *[bulky] * 12)  # more rejections than the buffers hold
    wait_until(lambda: referee.count_streams("eve"))
    ann, bob, prompt = referee.begin(clock="none")
    ann.answer(prompt)
    assert bob.next_prompt()

    def closed_after_a_while():
        referee.advance(UNREAD_LIMIT_MS // 20)
        return not referee.count_streams("eve")

    wait_until(closed_after_a_while)
    code, details = status_of(unread)
    assert code == grpc.StatusCode.UNAVAILABLE
    assert "has not read its stream" in details
