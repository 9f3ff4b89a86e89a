"""Bots that ask for matches."""

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_server.live.seeks import OPEN_SEEKS_PER_STREAM
from tests.support.local_referee import (
    LocalReferee,
    ending,
    next_rejection,
    play_together,
    resign,
    starts,
)


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def seats(bot):
    return [list(started.bots).index(bot.welcome.name) for started in starts(bot)]


def test_the_built_in_bots_always_accept_on_the_servers_clock(shell, connect):
    server = shell.serve("--clock", "move=90s")
    opponents = ["random", "greedy", "search"]
    bots = [connect(server.address, f"against-{name}") for name in opponents]
    for bot, name in zip(bots, opponents, strict=True):
        bot.seek("grasshopper", name, matches=3, request_id="mine")
    play_together(*bots, endings=3, choose=resign)
    for bot, name in zip(bots, opponents, strict=True):
        assert seats(bot) == [0, 1, 0]
        second = starts(bot)[1]
        assert (second.bots[0], second.seek_ids) == (name, ["", "mine"])
        assert second.clock.move_ms == 90_000
        assert ending(bot).ending == game_pb2.ENDING_RESIGNED
    assert "is taken" in connect(server.address, "random").status[1]
    server.popen.terminate()
    assert server.wait() == 0


@pytest.mark.parametrize(
    ("ann_wants", "bob_wants"), [("bob", "ann"), ("bob", ""), ("", "ann"), ("", "")]
)
def test_two_seeks_that_agree_make_a_match(referee, ann_wants, bob_wants):
    ann, bob = referee.connect("ann"), referee.connect("bob")
    ann.seek("acey-deucey", ann_wants, request_id="of ann")
    referee.settle(ann, bob)
    assert not ann.events  # bob must seek too
    bob.seek("acey-deucey", bob_wants, request_id="of bob")
    play_together(ann, bob, choose=resign)
    referee.settle(ann, bob)
    (started,) = starts(ann)
    assert started.variant == "acey-deucey"
    assert started.seek_ids == [f"of {name}" for name in started.bots]


@pytest.mark.parametrize(("variant", "opponent"), [("acey-deucey", "ann"), ("grasshopper", "cat")])
def test_two_seeks_that_disagree_wait(referee, variant, opponent):
    ann, bob = referee.connect("ann"), referee.connect("bob")
    ann.seek("grasshopper")
    bob.seek(variant, opponent)
    referee.settle(ann, bob)
    assert ann.events == ann.rejections == bob.rejections == []


def test_seats_alternate_whichever_bot_has_room_last(referee):
    ann, bob = referee.connect("ann", capacity=2), referee.connect("bob")
    ann.seek("grasshopper", "bob", matches=6)
    referee.settle(ann)
    bob.seek("grasshopper", "ann", matches=6)
    play_together(ann, bob, endings=6, choose=resign)
    assert seats(ann) in ([0, 1] * 3, [1, 0] * 3)


def test_an_open_seek_alternates_seats_across_opponents(referee):
    ann = referee.connect("ann", capacity=4)
    ann.seek("grasshopper", matches=4)
    for name in ("bob", "cat", "dan", "eve"):
        other = referee.connect(name)
        other.seek("grasshopper")
        referee.settle(ann, other)
    assert seats(ann) in ([0, 1] * 2, [1, 0] * 2)


def test_a_seek_ends_with_its_stream(referee):
    ann, bob = referee.connect("ann"), referee.connect("bob")
    ann.seek("grasshopper")
    referee.settle(ann)
    ann = referee.connect("ann")
    bob.seek("grasshopper")
    referee.settle(ann, bob)
    assert not bob.events


def test_a_bot_never_plays_itself(referee):
    streams = [referee.connect("ann", instance=name, capacity=2) for name in ("one", "two")]
    for stream in streams * 2:
        stream.seek("grasshopper")
    referee.settle(*streams)
    assert not referee.core.matches


def test_a_repeated_request_id_is_one_seek(referee):
    ann, bob = (referee.connect(name, capacity=5) for name in ("ann", "bob"))
    bob.seek("grasshopper", matches=5)
    for label in ("same", "same", "", ""):
        ann.seek("grasshopper", request_id=label)
        referee.settle(bob, ann)
    assert len(starts(ann)) == 3


@pytest.mark.parametrize(
    ("seek", "cause"),
    [
        ({"variant": "chess"}, "grasshopper"),
        ({"variant": "x" * 500_000}, "unknown variant"),
        ({"variant": "acey-deucey"}, "did not list acey-deucey"),
        ({"variant": "grasshopper", "opponent": "ann"}, "cannot play itself"),
        ({"variant": "grasshopper", "opponent": "x" * 41}, "over 40 characters"),
        ({"variant": "grasshopper", "request_id": "x" * 257}, "over 256 bytes"),
    ],
)
def test_a_bad_seek_is_rejected_with_its_cause(referee, seek, cause):
    ann = referee.connect("ann", variants=["grasshopper"])
    seek = {"request_id": "label", **seek}
    ann.seek(**seek)
    rejection = next_rejection(ann)
    assert rejection.reason == game_pb2.REJECTION_REASON_BAD_SEEK
    assert rejection.request_id == seek["request_id"][:256]
    assert cause in rejection.message
    assert len(rejection.message) < 500


def test_a_stream_has_a_limit_of_open_seeks(referee):
    ann = referee.connect("ann")
    labels = [str(number) for number in range(OPEN_SEEKS_PER_STREAM + 1)]
    ann.send(seeks=[play_pb2.Seek(variant="grasshopper", request_id=label) for label in labels])
    referee.settle(ann)
    assert [rejection.request_id for rejection in ann.rejections] == labels[-1:]


def test_a_referee_with_a_schedule_rejects_seeks(tmp_path):
    with LocalReferee(tmp_path, takes_seeks=False) as referee:
        ann = referee.connect("ann")
        ann.seek("grasshopper")
        assert "do not seek" in next_rejection(ann).message
