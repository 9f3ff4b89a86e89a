"""What a bot is told, and what becomes of its answers."""

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.match.notes import notes_in
from barpoint_referee.match.replay import replay
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.rules.variants.acey_deucey import AceyDeucey
from barpoint_referee.version import __version__
from barpoint_server.store.reader import MatchReader
from tests.support.local_referee import (
    LocalReferee,
    ending,
    next_rejection,
    play_together,
    round_trip,
    starts,
)

MIB = 1024 * 1024


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def kinds(events):
    return [event.WhichOneof("kind") for event in events]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_name_and_index_0_are_a_complete_bot(referee, variant):
    ann, bob = referee.connect("ann"), referee.connect("bob")
    assert ann.welcome == play_pb2.Welcome(
        name="ann", referee_version=__version__, variants=VARIANTS
    )
    referee.create(variant=variant)
    play_together(ann, bob)
    assert ending(ann).ending == game_pb2.ENDING_NORMAL
    assert kinds(ann.events) == kinds(bob.events) == ["match_started", "match_ended"]
    assert not ann.rejections
    assert not any(frame.HasField("welcome") for frame in ann.frames[1:])


def test_with_events_a_bot_hears_the_whole_log_and_each_prompt_after_its_events(referee):
    ann, bob = referee.connect("ann", events=True), referee.connect("bob")
    match_id = referee.create()
    play_together(ann, bob)
    assert ann.events == referee.log(match_id)
    heard = 0
    for frame in ann.frames:
        heard += len(frame.events)
        assert [prompt.seq for prompt in frame.prompts] in ([], [heard])


@pytest.mark.parametrize(
    ("detail", "lists_actions", "lists_outcomes"),
    [
        (play_pb2.DETAIL_UNSPECIFIED, True, False),
        (play_pb2.DETAIL_ACTIONS, True, False),
        (play_pb2.DETAIL_OUTCOMES, True, True),
        (play_pb2.DETAIL_NONE, False, False),
    ],
)
def test_detail_chooses_what_a_prompt_lists(referee, detail, lists_actions, lists_outcomes):
    _, _, prompt = referee.begin({"detail": detail})
    assert prompt.action_count > 1
    assert len(prompt.actions) == prompt.action_count * lists_actions
    assert len(prompt.outcomes) == prompt.action_count * lists_outcomes
    assert "resign" not in prompt.actions


def test_an_action_given_as_text_leads_to_its_listed_outcome(referee):
    ann, _, prompt = referee.begin({"detail": play_pb2.DETAIL_OUTCOMES}, variant="acey-deucey")
    ann.answer(prompt, action=prompt.actions[-1])
    referee.settle(ann)
    (acted,) = referee.log(prompt.match_id, "acted")
    assert (acted.action, acted.position) == (prompt.actions[-1], prompt.outcomes[-1])


def test_a_comment_is_logged_and_withheld_from_the_opponent(referee):
    comment = 'my "plan"\n{<b>'
    ann, bob, prompt = referee.begin({"events": True})
    ann.answer(prompt, comment=comment)
    referee.settle(ann, bob)
    bob_again = referee.connect("bob", events=True)
    referee.settle(bob_again)
    heard = [
        [event.acted.comment for event in bot.events if event.HasField("acted")]
        for bot in (ann, bob, bob_again)
    ]
    assert heard == [[comment], [""], [""]]
    assert referee.log(prompt.match_id, "acted")[0].comment == comment


def test_values_are_logged_and_withheld_until_the_end_and_a_wrong_one_is_left_out(referee):
    ann, bob, prompt = referee.begin({"events": True})
    ann.answer(prompt, index=0, value=0, win_chance=0.5, match_chance=float("nan"))
    answer = bob.next_prompt()
    watched = MatchReader(referee.database).public_events

    def values(events):
        acted = next(event.acted for event in events if event.HasField("acted"))
        return notes_in(acted)[1:]

    assert values(bob.events) == values(watched(prompt.match_id, 0)[0]) == (None, None, None)
    bob.answer(answer, action="resign")
    ann.wait_for(lambda: ann.endings)
    assert values(ann.events) == values(log := watched(prompt.match_id, 0)[0]) == (0, 0.5, None)
    assert replay(log).ended


@pytest.mark.parametrize(("capacity", "at_once"), [(0, 1), (3, 3)])
def test_a_stream_carries_no_more_matches_than_its_capacity(referee, capacity, at_once):
    ann, bob = referee.connect("ann", capacity=capacity), referee.connect("bob", capacity=9)
    for _ in range(5):
        referee.create()
    referee.settle(ann, bob)
    assert len(ann.prompts) == len(starts(bob)) == at_once
    ann.answer(ann.next_prompt(), action="resign")
    ann.wait_for(lambda: len(ann.prompts) > at_once)
    referee.settle(ann)
    assert len(ann.prompts) == at_once + 1


def test_a_match_waits_for_a_stream_that_plays_its_variant(referee):
    ann = referee.connect("ann", variants=["acey-deucey", "a later variant"])
    referee.connect("bob")
    match_id = referee.create()
    referee.settle(ann)
    assert not ann.events
    assert referee.connect("ann", instance="other").next_prompt().match_id == match_id


def test_what_is_ready_together_goes_in_one_frame_both_ways(referee):
    for _ in range(50):
        referee.create()
    ann, bob = (referee.connect(name, capacity=50) for name in ("ann", "bob"))
    ann.wait_for(lambda: ann.prompts)
    ann.send(
        answers=[play_pb2.Answer(match_id=p.match_id, seq=p.seq, index=0) for p in ann.prompts]
    )
    bob.wait_for(lambda: bob.prompts)
    for bot in (ann, bob):
        assert [len(frame.prompts) for frame in bot.frames if frame.prompts] == [50]


class CrowdedAceyDeucey(AceyDeucey):
    def start(self, first_seat, opening_roll, stakes):
        position = "in 23 21 20 18 17 15 13 12 10 9 7 6 4 3 | in:5 24 23 20 17 14 11 9 6 3 1"
        return self.at(self.read_position(position), (1, 1))


def test_many_of_the_largest_prompts_at_once_are_split_into_frames_that_fit(referee):
    for _ in range(24):
        referee.create(variant=CrowdedAceyDeucey({}))
    ann = referee.connect("ann", capacity=24, detail=play_pb2.DETAIL_OUTCOMES)
    referee.connect("bob", capacity=24)
    ann.wait_for(lambda: len(ann.prompts) == 24 or ann.status)
    assert [len(prompt.outcomes) for prompt in ann.prompts] == [2312] * 24
    sizes = [frame.ByteSize() for frame in ann.frames]
    assert sum(sizes) > 4 * MIB
    assert max(sizes) < 1.5 * MIB


def test_an_answer_that_arrives_twice_advances_the_match_once(referee):
    ann, bob, prompt = referee.begin()
    ann.send(answers=[play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq, index=0)] * 2)
    bob.answer(bob.next_prompt())
    ann.next_prompt()
    ann.answer(prompt)
    referee.settle(ann)
    assert [r.reason for r in ann.rejections] == [game_pb2.REJECTION_REASON_STALE] * 2
    assert [acted.seat for acted in referee.log(prompt.match_id, "acted")] == [0, 1]


def test_a_stale_or_foreign_answer_is_rejected_and_changes_nothing(referee):
    ann, bob, prompt = referee.begin()
    before = referee.log(prompt.match_id)
    stale, foreign = game_pb2.REJECTION_REASON_STALE, game_pb2.REJECTION_REASON_NOT_YOUR_TURN
    for bot, match_id, seq, reason in [
        (ann, prompt.match_id, prompt.seq - 1, stale),
        (ann, prompt.match_id, prompt.seq + 1, stale),
        (ann, "x" * 1000, prompt.seq, stale),
        (bob, prompt.match_id, prompt.seq, foreign),
        (referee.connect("cat"), prompt.match_id, prompt.seq, foreign),
    ]:
        for choice in ({"index": 0}, {"action": "resign"}, {"failure": "broken"}):
            bot.send(answers=[play_pb2.Answer(match_id=match_id, seq=seq, **choice)])
            rejection = next_rejection(bot)
            assert (rejection.match_id, rejection.seq) == (match_id[:256], seq)
            assert rejection.reason == reason
    assert referee.log(prompt.match_id) == before


def test_a_prompt_cannot_be_answered_before_it_is_sent(referee):
    ann, bob, prompt = referee.begin()
    with referee.store_held():
        ann.answer(prompt)
        round_trip(ann)
        bob.send(answers=[play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq + 1, index=0)])
        assert next_rejection(bob).reason == game_pb2.REJECTION_REASON_STALE
    assert bob.next_prompt().seq == prompt.seq + 1


@pytest.mark.parametrize(
    ("choice", "reason", "cause"),
    [
        ({"index": 9999}, game_pb2.REJECTION_REASON_ILLEGAL, "no action 9999"),
        ({"action": "pass"}, game_pb2.REJECTION_REASON_ILLEGAL, "may not pass"),
        ({"action": "?" * 256}, game_pb2.REJECTION_REASON_UNREADABLE, "???"),
        ({"index": None}, game_pb2.REJECTION_REASON_EMPTY, "no index or action"),
        ({"action": "é" * 129}, game_pb2.REJECTION_REASON_TOO_LONG, "256 bytes"),
        ({"comment": "x" * 1025}, game_pb2.REJECTION_REASON_TOO_LONG, "1024 bytes"),
    ],
)
def test_an_illegal_answer_is_rejected_logged_and_asked_again(referee, choice, reason, cause):
    ann, bob, prompt = referee.begin()
    ann.answer(prompt, **choice)
    again = ann.next_prompt()
    (rejection,) = ann.rejections
    assert (rejection.seq, rejection.reason) == (prompt.seq, reason)
    assert cause in rejection.message
    assert referee.log(prompt.match_id, "refused")[0].message == rejection.message
    assert (again.seq, again.actions) == (prompt.seq + 1, prompt.actions)
    ann.answer(again, comment="x" * 1024)
    assert bob.next_prompt()


def test_the_third_illegal_answer_to_one_decision_loses(referee):
    ann, bob, prompt = referee.begin()
    for index in (9999, 9999):
        ann.answer(prompt, index=index)
        ann.answer(prompt, index=index)  # a repeat is not a second offence
        prompt = ann.next_prompt()
    ann.answer(prompt)
    bob.answer(bob.next_prompt())
    play_together(ann, bob, choose=lambda _: {"index": 9999})
    assert len(referee.log(prompt.match_id, "refused")) == 2 + 3
    assert ending(bob).result == game_pb2.RESULT_WIN_SEAT_1
    assert ending(bob).ending == game_pb2.ENDING_ILLEGAL


@pytest.mark.parametrize(
    ("choice", "how", "detail"),
    [
        ({"action": "resign"}, game_pb2.ENDING_RESIGNED, "ann resigned"),
        ({"failure": "no memory"}, game_pb2.ENDING_CRASHED, "ann crashed: no memory"),
        ({"failure": ""}, game_pb2.ENDING_CRASHED, "ann crashed"),
        ({"failure": "x" * 9999}, game_pb2.ENDING_CRASHED, "ann crashed: " + "x" * 1024),
        ({"action": "pass"}, game_pb2.ENDING_ILLEGAL, "ann gave an illegal answer"),
    ],
    ids=["resign", "failure", "empty failure", "long failure", "illegal limit of 1"],
)
def test_a_forfeit_loses_the_whole_match(referee, choice, how, detail):
    ann, bob, prompt = referee.begin(points=99, illegal_limit=1)
    ann.answer(prompt, **choice)
    assert (ending(ann).result, ending(ann).ending) == (game_pb2.RESULT_WIN_SEAT_1, how)
    assert (ending(bob).result, ending(bob).ending) == (game_pb2.RESULT_WIN_SEAT_1, how)
    assert ending(ann).detail.startswith(detail)
    assert len(ending(ann).detail) < 1100
