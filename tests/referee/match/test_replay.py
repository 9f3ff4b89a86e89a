"""Replaying a log finds what was changed in it, and says where."""

import random

import pytest

from barpoint.v1 import event_pb2
from barpoint.v1 import game_pb2 as pb
from barpoint_referee.match.replay import LogError, _compare, _MismatchError, replay
from barpoint_referee.match.results import result_of
from barpoint_referee.rules.variants import VARIANTS
from tests.referee.match.driver import ZERO_SECRET, Table, random_table
from tests.support.effort import EFFORT


@pytest.fixture
def table():
    """A short finished match, with a random opening and a refusal."""
    table = Table("acey-deucey", "move=1s", random_opening=1)
    table.answer("nonsense", after=200)
    for _ in range(4):
        table.answer(0, after=300)
    table.play("resign")
    return table


def first(table, kind, where=lambda _: True):
    return next(e for e in table.log if e.HasField(kind) and where(getattr(e, kind)))


def by_a_bot(table):
    return first(table, "acted", lambda acted: not acted.by_referee)


def assert_fault(log, seq, fault, secret=None):
    with pytest.raises(LogError) as raised:
        replay(log, secret)
    assert str(raised.value).startswith(f"match m1, event {seq}: ")
    assert (raised.value.match_id, raised.value.seq) == ("m1", seq)
    assert fault in raised.value.fault


def test_a_changed_die_is_found(table):
    event = first(table, "rolled")
    event.rolled.dice[0] = 5
    assert_fault(table.log, event.seq, "rolled.dice is [5, 1], and should be [6, 1]")


def test_a_changed_die_in_an_unfinished_log_is_found_with_the_stored_secret(table):
    event = first(table, "rolled")
    event.rolled.dice[:] = [1, 6]
    assert replay(table.log[:-3]).decision
    assert_fault(table.log[:-3], event.seq, "rolled.dice", ZERO_SECRET)


def test_a_changed_roll_for_first_move_is_found(table):
    table.log[3].game_started.opening_rolls[0].dice[0] = 2
    assert_fault(table.log, 4, "game_started.opening_rolls")


def test_an_illegal_action_is_found(table):
    event = by_a_bot(table)
    event.acted.action = "in/1"
    assert_fault(table.log, event.seq, "the action was not legal: in/1 cannot be played with 3-4")


def test_another_legal_action_is_found_by_the_position_that_it_reaches(table):
    event = by_a_bot(table)
    assert event.acted.action == "in/21 in/22"
    event.acted.action = "in/18"
    assert_fault(table.log, event.seq, "acted.position.you.points")


@pytest.mark.parametrize("text", ["nonsense", "resign", "in/18"])
def test_a_changed_action_of_a_random_opening_is_found(table, text):
    event = first(table, "acted")
    assert event.acted.action == "in/19 in/24"
    event.acted.action = text
    assert_fault(table.log, event.seq, "the random opening")


def test_a_bots_action_cannot_be_passed_off_as_the_referees(table):
    event = by_a_bot(table)
    event.acted.by_referee = True
    assert_fault(table.log, event.seq, "acted.by_referee")


def test_an_action_by_the_wrong_seat_is_found(table):
    event = by_a_bot(table)
    event.acted.seat = 7
    assert_fault(table.log, event.seq, "not the turn of seat 7")


def test_a_refusal_of_a_legal_action_is_found(table):
    event = first(table, "refused")
    event.refused.action = legal = by_a_bot(table).acted.action
    assert_fault(table.log, event.seq, f"'{legal}' was refused, but it is legal")


def test_a_spelling_may_have_been_unreadable_but_not_illegal(table):
    event = first(table, "refused")
    event.refused.action = "in/18"
    assert replay(table.log).ended == table.ended

    event.refused.reason = pb.REJECTION_REASON_ILLEGAL
    assert_fault(table.log, event.seq, "'in/18' was refused, but it is legal")


def test_each_missing_event_is_found(table):
    for index in range(len(table.log)):
        assert_fault(table.log[:index] + table.log[index + 1 :], index + 1, "it is missing")


def test_a_missing_event_is_found_though_the_rest_are_renumbered(table):
    seq = first(table, "rolled").seq
    del table.log[seq - 1]
    for number, event in enumerate(table.log, start=1):
        event.seq = number
    assert_fault(table.log, seq, "the rules call for rolled here, not acted")


def test_an_event_after_the_end_is_found(table):
    extra = event_pb2.Event(match_id="m1", seq=len(table.log) + 1, passed={})
    assert_fault([*table.log, extra], extra.seq, "the match is already over")


def test_an_event_of_another_match_is_found(table):
    table.log[5].match_id = "m2"
    assert_fault(table.log, 6, "match_id is 'm2'")


@pytest.mark.parametrize("secret", ["01" * 32, "00", "not hex", ""])
def test_a_changed_secret_is_found(table, secret):
    table.log[-1].match_ended.dice_secret = secret
    assert_fault(table.log, len(table.log), "not the one that the first event commits to")


def test_a_wrong_stored_secret_is_found(table):
    assert_fault(table.log[:-3], 1, "dice_commitment", bytes([1]) * 32)


def test_a_time_beyond_the_clock_is_found(table):
    event = by_a_bot(table)
    event.acted.charged_ms = 901
    assert_fault(table.log, event.seq, "1001 ms is more than the seat had on its clock")


def test_a_charge_that_does_not_fit_the_thinking_time_is_found(table):
    event = by_a_bot(table)
    event.acted.charged_ms -= 1
    assert_fault(table.log, event.seq, "acted.thinking_ms is 500, and should be 499")


def test_a_changed_result_is_found(table):
    ended = table.log[-1].match_ended
    ended.result = pb.RESULT_DRAW
    assert_fault(
        table.log, len(table.log), "match_ended.result is RESULT_DRAW, and should be RESULT_WIN"
    )


def test_changed_points_are_found(table):
    table.log[-2].game_ended.points = 3
    assert_fault(table.log, len(table.log) - 1, "game_ended.points is 3, and should be 15")


def test_a_time_out_in_a_match_without_a_limit_is_found():
    table = Table(clock="move=1s")
    table.tick(after=2000)
    table.log[0].match_started.clock.move_ms = 0
    assert_fault(table.log, 5, "nothing here gives the ending timeout")


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"variant": "chess"}, "unknown variant"),
        ({"rules_revision": 99}, "revision 99"),
        ({"bots": ["cy"]}, "two bots"),
    ],
)
def test_terms_that_this_version_cannot_play_are_named(table, change, fault):
    table.log[0].match_started.MergeFrom(event_pb2.MatchStarted(**change))
    assert_fault(table.log, 1, fault)


def test_an_empty_log_is_a_fault():
    with pytest.raises(LogError, match="the log is empty"):
        replay([])


def test_other_spellings_wordings_and_dates_are_no_fault(table):
    for event in table.log:
        event.at.seconds = event.seq
        if event.HasField("acted"):
            event.acted.action = ", ".join(reversed(event.acted.action.upper().split()))
    first(table, "refused").refused.message = table.log[-1].match_ended.detail = "other words"
    assert replay(table.log).ended.ending == pb.ENDING_RESIGNED


def test_a_log_from_before_a_rule_option_was_added_still_replays():
    table = Table().play_out(random.Random(0))
    del table.log[0].match_started.rules["crown_reach"]
    assert replay(table.log).ended == table.ended


@pytest.mark.parametrize(
    ("present", "end"),
    [
        pytest.param((0, 1), lambda table: table.tick(after=2000), id="time-out"),
        pytest.param((0, 1), lambda table: table.answer(99), id="illegal"),
        pytest.param((0, 1), lambda table: table.match.crash(0, "exit 1"), id="crash"),
        pytest.param((0, 1), lambda table: table.match.abort("lunch"), id="abort"),
        pytest.param((0,), lambda table: table.match.crash(0, "exit 1"), id="early crash"),
        pytest.param((0,), lambda table: table.match.abort("lunch"), id="early abort"),
        pytest.param((0,), lambda table: table.match.no_show([1]), id="one no-show"),
        pytest.param((), lambda table: table.match.no_show([0, 1]), id="two no-shows"),
    ],
)
def test_every_ending_replays_with_its_cause(present, end):
    table = Table(clock="move=1s", illegal_limit=1, present=present)
    end(table)
    table.commit()
    assert table.ended
    assert replay(table.log).ended == table.ended


def test_a_time_out_logs_its_time_and_one_that_was_in_time_is_found():
    table = Table(clock="move=1s")
    table.tick(after=1250)
    ended = first(table, "game_ended")
    assert (ended.game_ended.thinking_ms, replay(table.log).ended) == (1250, table.ended)

    ended.game_ended.thinking_ms = 1100
    assert_fault(table.log, ended.seq, "it is a time-out after 1100 ms of 1100 ms")


def test_a_field_is_not_skipped_for_having_the_name_of_one_that_is():
    logged = event_pb2.Event(refused={"action": "in/1", "message": "these words may change"})
    made = event_pb2.Event(refused={"action": "in/2", "message": "so may these"})
    with pytest.raises(_MismatchError, match=r"refused\.action is 'in/1'"):
        _compare(made, logged)


CLOCKS = ["none", "move=2s", "bank=2m,increment=300ms", "bank=1m,delay=500ms,lag=0,away=3s"]


def take_an_eventful_step(table, rng):
    """Mostly a legal answer after some thought; sometimes a refusal, an absence or a restart."""
    luck, thinking = rng.random(), rng.choice([0, 40, 100, 101, 700])
    if luck < 0.01:
        table.restart()
    elif luck < 0.05:
        table.wait(thinking)
        table.leave(rng.randrange(2))
    elif not table.match.clocks[table.seat].present:
        table.wait(thinking)
        table.arrive(table.seat)
    elif luck < 0.12:
        table.answer(rng.choice([10**6, "", "pass", "A1/D6", "1/24", "x" * 300]), after=thinking)
    else:
        table.answer(rng.randrange(len(table.match.decision.actions)), after=thinking)


def standing(match):
    """All that a log must preserve."""
    decision = match.decision and match.decision._replace(actions=match.decision.actions.texts())
    clocks = [(clock.bank_ms, clock.present) for clock in match.clocks]
    counts = (match.decisions_made, match.thinking_ms, match.refusals)
    return match.seq, match.score, decision, clocks, counts, match.ended, result_of(match)


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("seed", range(len(CLOCKS) * EFFORT))
def test_a_log_replays_to_the_same_state_finished_or_not(name, seed):
    rng = random.Random(seed)
    terms = {"points": rng.choice([0, 2]), "random_opening": rng.choice([0, 1, 6])}
    table = random_table(name, rng, clock=CLOCKS[seed % len(CLOCKS)], **terms)
    while not table.ended and len(table.log) < 300 * EFFORT:
        if rng.random() < 0.02:
            secret = rng.choice([None, table.match.chance.secret])
            assert standing(replay(table.log, secret)) == standing(table.match)
        take_an_eventful_step(table, rng)
    table.play_out(rng)
    assert standing(replay(table.log)) == standing(table.match)
