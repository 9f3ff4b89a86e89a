"""What is joined from encoded parts must be what protobuf itself would write."""

import pytest

from barpoint.v1 import event_pb2, play_pb2
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.encoding import encode_frame
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import Prompter
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import VARIANTS, make_variant


@pytest.mark.parametrize("length", [0, 1, 125, 126, 16_380, 16_381, 2**21])
@pytest.mark.parametrize("notices", [[], ["hello"]])
def test_a_frame_with_parts_of_any_length(notices, length):
    """A text of 126 makes a part of 128, the first whose size takes two bytes."""
    event, prompt = event_pb2.Event(match_id="e" * length), play_pb2.Prompt(match_id="p" * length)
    head = play_pb2.PlayResponse(notices=notices) if notices else None
    frame = encode_frame(head, [event.SerializeToString()] * 2, [prompt.SerializeToString()])
    wanted = play_pb2.PlayResponse(notices=notices, events=[event] * 2, prompts=[prompt])
    assert (play_pb2.PlayResponse.FromString(frame), len(frame)) == (wanted, wanted.ByteSize())


@pytest.mark.parametrize("clock", ["move=1s", "bank=1m,increment=1s"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_events_and_prompts_of_a_match(variant, clock):
    terms = Terms(make_variant(variant), 3, read_clock(clock), random_opening=2)
    match = Match("m", terms, Lineup(("ann", "bob")), Chance(bytes(32)))
    prompters = [Prompter(match, seat) for seat in (0, 1)]
    for seat in (0, 1):
        match.arrive(seat, 0)
    while (decision := match.decision) and match.seq < 200:
        match.start_clock(0)
        encoded = prompters[decision.seat].encode(play_pb2.DETAIL_OUTCOMES, 0)
        prompt = play_pb2.Prompt.FromString(encoded)
        assert prompt.ByteSize() == len(encoded)  # so no field came in two parts
        index, comment = prompt.bot_seed % prompt.action_count, "é" * (prompt.seq % 3 * 50)
        answer = play_pb2.Answer(seq=prompt.seq, index=index, comment=comment)
        assert match.answer(prompt.seat, answer, prompt.seq) is None
    for body in match.take_encoded_events(1_234)[
        1:
    ]:  # the first holds a map, which has no one order
        event = event_pb2.Event.FromString(body)
        assert (event.SerializeToString(), event.at.ToMilliseconds()) == (body, 1_234)
