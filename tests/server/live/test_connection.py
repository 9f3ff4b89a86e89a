"""The referee plays over any Connection as it does over gRPC."""

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.match.replay import replay
from barpoint_server.live.referee import UNREAD_LIMIT_MS
from barpoint_server.live.stream import CloseReason
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, ending


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def first_action(prompt):
    return {"index": 0}


def test_bots_on_two_kinds_of_connection_play_one_match(referee):
    ann = referee.plug_in("ann", first_action, events=True)
    bob = referee.connect("bob", events=True)
    match_id = referee.create(max_decisions=10)

    bob.play_out()

    log = referee.log(match_id)
    assert replay(log).decisions_made == (5, 5)
    wait_until(lambda: ann.events == log)
    assert bob.events == log


def test_nothing_is_sent_before_it_is_committed(referee):
    ann, bob = referee.plug_in("ann"), referee.plug_in("bob")
    referee.create()
    (prompt,) = wait_until(lambda: ann.prompts)
    answer = play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq, index=0)
    live = referee.core.matches[prompt.match_id]

    with referee.store_held():
        referee.call(lambda: ann.put(play_pb2.PlayRequest(answers=[answer])))
        wait_until(lambda: referee.call(lambda: live.match.decision.seat == 1))
        assert referee.call(lambda: bob.prompts) == []

    assert wait_until(lambda: bob.prompts)


def test_a_seat_moves_from_one_kind_of_connection_to_the_other(referee):
    ann, _ = referee.plug_in("ann"), referee.connect("bob")
    referee.create()
    (prompt,) = wait_until(lambda: ann.prompts)

    referee.call(lambda: ann.put(None))

    assert wait_until(lambda: ann.end).reason is CloseReason.FINISHED
    assert referee.connect("ann").next_prompt().seq == prompt.seq


def test_a_connection_that_takes_no_frames_loses_on_time_and_is_then_closed(referee):
    ann, bob = referee.plug_in("ann"), referee.connect("bob")
    referee.call(ann.reading.clear)
    referee.create(clock="move=1s")
    referee.settle(bob)

    referee.advance(UNREAD_LIMIT_MS + 1)

    assert ending(bob).ending == game_pb2.ENDING_TIMEOUT
    assert wait_until(lambda: ann.end).reason is CloseReason.TRY_AGAIN
