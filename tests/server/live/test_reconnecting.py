"""A seat belongs to a bot, and not to a stream."""

import grpc
import pytest

from barpoint.v1 import event_pb2, game_pb2
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, ending, next_rejection, starts

CAME, WENT = event_pb2.PRESENCE_CHANGE_CAME, event_pb2.PRESENCE_CHANGE_WENT


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def open_decision(referee, match_id):
    referee.settle()
    live = referee.core.matches.get(match_id)
    return live and live.match.decision


@pytest.mark.parametrize(("variant", "decisions"), [("grasshopper", 1000), ("acey-deucey", 12)])
def test_a_stream_cut_after_each_event_gets_its_prompt_again(referee, variant, decisions):
    bots = [referee.connect(name, events=True) for name in ("ann", "bob")]
    match_id = referee.create(variant=variant, clock="move=5s,away=1h")
    cuts = catch_up_ms = 0
    while cuts < decisions and (decision := open_decision(referee, match_id)):
        seat = decision.seat
        first = bots[seat].next_prompt()
        referee.advance(1100)
        referee.cut(bots[seat])
        referee.advance(700)
        resent = len(referee.log(match_id))
        bot = bots[seat] = referee.connect(first.you.name, events=True)
        again = bot.next_prompt()
        # A refused answer leaves the bot the time that it got to read the events again.
        expected = (4000, 2900 + catch_up_ms) if cuts == 3 else (5000, 4000)
        assert (first.time_left_ms, again.time_left_ms) == expected
        catch_up_ms = resent // 4
        first.time_left_ms = again.time_left_ms
        assert again == first
        assert bot.welcome.match_ids == [match_id]
        assert [event.seq for event in bot.events[: again.seq]] == list(range(1, again.seq + 1))
        cuts += 1
        bot.answer(again, index=9999 if cuts == 3 else 0)
        referee.settle(bot)
    assert cuts >= 12
    referee.settle(*bots)
    assert bots[0].events == bots[1].events == referee.log(match_id)


def test_a_bot_stays_present_when_a_second_stream_opens_and_the_first_closes(referee):
    first, bob, prompt = referee.begin({"instance": "one"}, clock="move=1s,away=0")
    second = referee.connect("ann", instance="two", version="2.0")
    referee.settle(second)
    assert not second.events  # the match stays where it is
    referee.cut(first)
    assert second.next_prompt() == prompt
    came = referee.log(prompt.match_id, "presence")[-1]
    assert (came.change, came.seat, came.instance, came.version) == (CAME, 0, "two", "2.0")
    second.answer(prompt)
    assert bob.next_prompt().seq > prompt.seq


@pytest.mark.parametrize("instance", ["", "laptop"])
def test_a_new_stream_replaces_one_with_the_same_instance(referee, instance):
    old, bob, prompt = referee.begin({"instance": instance})
    new = referee.connect("ann", instance=instance)
    assert old.wait_for(lambda: old.status)[0] == grpc.StatusCode.ALREADY_EXISTS
    assert new.welcome.match_ids == [prompt.match_id]
    assert new.next_prompt() == prompt
    old.close()
    new.answer(prompt)
    assert bob.next_prompt()
    changes = [each.change for each in referee.log(prompt.match_id, "presence")]
    assert changes == [CAME, CAME, WENT, CAME]


def test_a_prompt_can_be_answered_from_any_of_the_bots_streams(referee):
    holder, bob, prompt = referee.begin()
    other = referee.connect("ann", instance="other")
    other.answer(prompt, index=9999)
    assert next_rejection(other).reason == game_pb2.REJECTION_REASON_ILLEGAL
    other.answer(holder.next_prompt())
    assert bob.next_prompt()
    assert not other.prompts


def test_a_match_moves_to_a_stream_ahead_of_new_ones(referee):
    first, _, moving = referee.begin({"instance": "one"})
    second, cat = referee.connect("ann", instance="two"), referee.connect("cat", capacity=3)
    referee.create("ann", "cat")
    busy = second.next_prompt()
    referee.create("ann", "cat")
    cat.seek("grasshopper")
    second.seek("grasshopper")
    referee.cut(first)
    referee.settle(second, cat)
    assert len(starts(second)) == 1  # it has no room yet
    second.answer(busy, action="resign")
    assert second.next_prompt(until_endings=2) == moving


def test_a_match_moves_only_to_a_stream_that_plays_its_variant(referee):
    ann, _, prompt = referee.begin()
    other = referee.connect("ann", instance="other", variants=["acey-deucey"])
    referee.cut(ann)
    referee.settle(other)
    assert not other.events
    assert referee.connect("ann").next_prompt() == prompt


def test_an_instance_gets_its_own_match_back_first(referee):
    referee.connect("bob", capacity=2)
    streams, ids = [], []
    for instance in ("one", "two"):
        streams.append(referee.connect("ann", instance=instance))
        ids.append(referee.create())
        streams[-1].next_prompt()
    for stream in streams:
        referee.cut(stream)
    assert referee.connect("ann", instance="two").welcome.match_ids == ids[1:]


def test_a_started_process_that_failed_in_one_match_may_come_back_for_its_others(referee):
    token = referee.admit("ann")
    ann, bob = referee.connect("", token=token, capacity=2), referee.connect("bob", capacity=2)
    for _ in range(3):
        referee.create()
    failed, other = ann.next_prompt(), ann.next_prompt()
    ann.answer(failed, failure="no memory")
    ending(bob)
    referee.cut(ann)
    assert not referee.connect("", token=referee.admit("ann"), instance="new").welcome.match_ids
    ann = referee.connect("", token=token, capacity=2)
    assert ann.welcome.match_ids == [other.match_id]
    assert ann.next_prompt() == other


def test_an_instance_hears_of_a_match_that_ended_while_it_was_away(referee):
    ann, bob, prompt = referee.begin({"instance": "laptop"})
    referee.cut(bob)
    ann.answer(prompt, action="resign", comment="no longer secret")
    ending(ann)
    assert not referee.connect("bob", instance="desktop").welcome.match_ids
    bob = referee.connect("bob", instance="laptop", events=True)
    assert bob.welcome.match_ids == [prompt.match_id]
    assert ending(bob) == ending(ann)
    assert bob.events == referee.log(prompt.match_id)


def test_each_missed_ending_is_kept_for_a_minute_of_its_own(referee):
    ann, bob = (referee.connect(name, instance="laptop", capacity=2) for name in ("ann", "bob"))
    referee.create()
    referee.create()
    prompts = ann.next_prompt(), ann.next_prompt()
    referee.cut(bob)
    for prompt in prompts:
        ann.answer(prompt, action="resign")
        referee.settle(ann)
        referee.advance(25_000)
    referee.advance(10_001)
    assert referee.connect("bob", instance="laptop").welcome.match_ids == [prompts[1].match_id]


def test_only_the_newest_missed_endings_are_kept(referee, monkeypatch):
    monkeypatch.setattr("barpoint_server.live.seats.MOST_KEPT_ENDINGS", 1)
    ann, bob = (referee.connect(name, instance="laptop", capacity=2) for name in ("ann", "bob"))
    referee.create()
    referee.create()
    prompts = ann.next_prompt(), ann.next_prompt()
    referee.cut(bob)
    for prompt in prompts:
        ann.answer(prompt, action="resign")
        referee.settle(ann)
    assert referee.connect("bob", instance="laptop").welcome.match_ids == [prompts[1].match_id]


def test_a_bot_that_closes_its_half_has_its_last_answer_taken_and_is_then_away(referee):
    ann, bob, prompt = referee.begin()
    ann.answer(prompt)
    ann.hang_up()
    assert ann.wait_for(lambda: ann.status)[0] == grpc.StatusCode.OK
    assert bob.next_prompt()
    wait_until(lambda: referee.log(prompt.match_id, "presence")[-1].change == WENT)


def test_a_stopping_referee_tells_bots_to_retry_and_blames_nobody(referee):
    ann, _, prompt = referee.begin()
    referee.stop()
    assert ann.wait_for(lambda: ann.status)[0] == grpc.StatusCode.UNAVAILABLE
    assert referee.core.reader.load(prompt.match_id).events[-1].seq == prompt.seq
