"""Counting a message's entries before it is parsed."""

import pytest
from google.protobuf.message import DecodeError

from barpoint.v1.event_pb2 import Rolled
from barpoint.v1.play_pb2 import Answer, Hello, PlayRequest
from barpoint.v1.tournament_pb2 import TournamentPlan
from barpoint_server.rpc.counting import entries
from tests.support.raw_fields import field

EMPTY_ANSWER = field(2, b"")
GROUP_START, GROUP_END = b"\x7b", b"\x7c"


@pytest.mark.parametrize(
    ("message", "count"),
    [
        (PlayRequest(), 0),
        (PlayRequest(hello=Hello(name="x" * 500, variants=["", "", ""], capacity=1024)), 6),
        (PlayRequest(answers=[Answer(match_id="a", seq=2**32 - 1, index=0, comment="b")] * 3), 15),
        (TournamentPlan(rules={"cube": "off", "checkers": "4"}), 6),
        (Rolled(dice=[6] * 300), 301),
    ],
)
def test_entries_are_counted_at_every_depth(message, count):
    assert sum(entries(message.SerializeToString(), type(message))) == count


@pytest.mark.parametrize(
    ("unknown", "count"),
    [
        (b"\x78" + b"\xff" * 9 + b"\x01", 1),
        (b"\x79" + bytes(8) + b"\x7d" + bytes(4), 2),
        (field(1000, EMPTY_ANSWER * 50), 1),
        (GROUP_START * 2 + field(2, b"\xff") + GROUP_END * 2, 5),
        (b"\x10\x05", 1),
    ],
    ids=["number", "fixed", "bytes", "groups", "a known field in another form"],
)
def test_an_unknown_field_counts_and_hides_nothing_that_follows(unknown, count):
    data = unknown + EMPTY_ANSWER * 7
    assert len(PlayRequest.FromString(data).answers) == 7
    assert sum(entries(data, PlayRequest)) == count + 7


@pytest.mark.parametrize(
    "data", [b"\x12", b"\x12\x05ab", b"\x12\x02\x0a\x03abc", b"\xff" * 11, b"\x0f", GROUP_END]
)
def test_what_cannot_be_counted_could_not_be_parsed_either(data):
    with pytest.raises(DecodeError):
        sum(entries(data, PlayRequest))
    with pytest.raises(DecodeError):
        PlayRequest.FromString(data)
