"""Clocks, with a given time. Seat 1 moves first, and the lag allowance is 100 ms unless set."""

import pytest

from barpoint.v1 import game_pb2 as pb
from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import DEFAULT_CLOCK, Clock, read_clock
from tests.referee.match.driver import Table


def assert_time_runs_out_after(table, ms):
    seat = table.seat
    table.tick(after=ms)
    assert not table.ended
    table.tick(after=1)
    assert table.ended.ending == pb.ENDING_TIMEOUT
    assert table.ended.result == (pb.RESULT_WIN_SEAT_1, pb.RESULT_WIN_SEAT_0)[seat]


@pytest.mark.parametrize(
    ("clock", "ms"),
    [
        ("move=5s", 5100),
        ("move=5s,lag=0", 5000),
        ("bank=3s,increment=10s", 3100),
        ("bank=3s,delay=2s", 5100),
        ("bank=3s,move=1s", 1100),
        ("bank=1s,move=3s", 1100),
    ],
)
class TestTheDeadline:
    def test_a_silent_bot_loses_on_time(self, clock, ms):
        assert_time_runs_out_after(Table(clock=clock), ms)

    def test_an_answer_at_the_last_moment_is_accepted(self, clock, ms):
        table = Table(clock=clock)
        assert table.answer(0, after=ms) is None
        assert table.seat == 0

    @pytest.mark.parametrize("choice", [0, "nonsense", "resign"])
    def test_a_late_answer_loses_on_time_though_no_timer_has_fired(self, clock, ms, choice):
        table = Table(clock=clock)
        assert table.answer(choice, after=ms + 1).reason == pb.REJECTION_REASON_LATE
        assert (table.ended.result, table.ended.ending) == (pb.RESULT_WIN_SEAT_0, pb.ENDING_TIMEOUT)
        assert table.kinds()[-3:] == ["game_started", "game_ended", "match_ended"]


def test_without_a_limit_time_is_measured_and_never_runs_out():
    table = Table(clock="none")
    assert table.prompt().time_left_ms == 0
    table.answer(0, after=86_400_000)
    assert table.events("acted")[0].thinking_ms == 86_400_000


def test_each_move_has_the_whole_move_time():
    table = Table(clock="move=1s")
    table.answer(0, after=900)
    table.answer(0, after=5)
    assert_time_runs_out_after(table, 1100)


@pytest.mark.parametrize(("thinking", "charged"), [(0, 0), (100, 0), (101, 1), (700, 600)])
def test_the_lag_allowance_is_not_charged(thinking, charged):
    table = Table(clock="move=1s")
    table.answer(0, after=thinking)
    (acted,) = table.events("acted")
    assert (acted.thinking_ms, acted.charged_ms) == (thinking, charged)


@pytest.mark.parametrize(
    ("clock", "thinking", "bank"),
    [
        ("bank=10s", 3100, 7000),
        ("bank=10s,increment=1s", 3100, 8000),
        ("bank=10s,increment=1s", 0, 11_000),
        ("bank=10s,delay=2s", 3100, 9000),
        ("bank=10s,delay=2s", 500, 10_000),
        ("bank=10s", 10_100, 0),
    ],
)
def test_the_bank_pays_beyond_the_delay_and_then_gains_the_increment(clock, thinking, bank):
    table = Table(clock=clock)
    table.answer(0, after=thinking)
    prompt = table.prompt()
    assert (prompt.opponent.bank_ms, prompt.you.bank_ms) == (bank, 10_000)


def test_an_empty_bank_leaves_only_the_lag_allowance():
    table = Table(clock="bank=1s")
    table.answer(0, after=1100)
    table.answer(0)
    assert table.prompt().time_left_ms == 1  # 0 would mean no limit
    assert_time_runs_out_after(table, 100)


def test_an_illegal_answer_keeps_the_deadline_and_earns_no_lag_or_increment():
    table = Table(clock="bank=1s,increment=5s")
    table.answer(99, after=400)
    assert table.prompt().time_left_ms == 700
    assert_time_runs_out_after(table, 700)


def test_the_charges_for_refusals_and_the_action_add_up_to_the_decision():
    table = Table(clock="bank=10s")
    for choice, ms in ((99, 60), (99, 240), (0, 500)):
        table.answer(choice, after=ms)
    assert [e.charged_ms for e in table.events("refused") + table.events("acted")] == [0, 200, 500]
    assert table.prompt().opponent.bank_ms == 9300


def test_waiting_for_a_bot_to_start_costs_nobody_anything():
    table = Table(clock="move=1s,away=2s", present=[1])
    table.tick(after=5000)
    table.arrive(0)
    table.leave(1)
    assert_time_runs_out_after(table, 3100)


def test_the_clock_does_not_run_until_the_events_are_stored():
    table = Table(clock="move=1s", present=[0])
    table.match.arrive(1, table.now)
    table.tick(after=30_000)
    assert_time_runs_out_after(table, 1100)


def test_an_absent_bot_spends_its_away_time_before_its_clock():
    table = Table(clock="move=1s")
    table.wait(300)
    table.leave(1)
    assert_time_runs_out_after(table, 10_000 + 800)
    assert table.ended.detail == "bob was away, and ran out of time"


@pytest.mark.parametrize(("absence", "left"), [(4000, 800), (10_500, 300)])
def test_a_bot_that_comes_back_is_told_the_true_time_left(absence, left):
    table = Table(clock="move=1s")
    table.wait(300)
    table.leave(1)
    table.wait(absence)
    table.arrive(1)
    assert table.prompt().time_left_ms == left
    assert_time_runs_out_after(table, left)


def test_away_time_is_for_the_whole_match_and_is_spent_only_on_the_bots_turn():
    table = Table(clock="move=5s")
    table.leave(1)
    table.wait(4000)
    table.arrive(1)
    table.play(0)
    table.leave(1)
    table.answer(0, after=3000)
    assert_time_runs_out_after(table, 6000 + 5100)


def test_leaving_does_not_rescue_a_bot_that_is_already_late():
    table = Table(clock="move=1s")
    table.wait(1101)
    table.leave(1)
    assert table.ended.ending == pb.ENDING_TIMEOUT


def test_after_a_restart_the_clock_waits_a_minute_more_for_its_bot():
    table = Table(clock="move=1s")
    table.restart()
    assert_time_runs_out_after(table, 60_000 + 10_000 + 1100)


def test_a_restart_keeps_the_prompt_and_the_bank_and_charges_nothing():
    table = Table(clock="bank=10s")
    table.answer(0, after=2100)
    table.answer(0)
    before = table.prompt()
    table.wait(3_600_000)
    table.restart()
    table.wait(59_000)
    table.arrive(1)
    assert (table.prompt(), before.time_left_ms) == (before, 8000)
    table.leave(1)  # what was left of the minute is gone
    assert_time_runs_out_after(table, 10_000 + 8100)


def test_a_restart_forgets_neither_illegal_answers_nor_spent_away_time():
    table = Table(clock="move=1s", illegal_limit=2)
    table.leave(1)
    table.wait(4000)
    table.arrive(1)
    table.answer(99, after=400)
    table.restart()
    table.arrive(1)
    assert (table.prompt().time_left_ms, table.events("presence")[-1].away_left_ms) == (700, 6000)
    table.answer(99)
    assert table.ended.ending == pb.ENDING_ILLEGAL


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("move=10s", DEFAULT_CLOCK),
        ("bank=60s,increment=1s", Clock(bank_ms=60_000, increment_ms=1000)),
        (" Bank = 2m, delay=12s", Clock(bank_ms=120_000, delay_ms=12_000)),
        ("move=1.5s,lag=0,away=1m30s", Clock(move_ms=1500, lag_ms=0, away_ms=90_000)),
        ("none", Clock()),
        ("none,lag=250ms", Clock(lag_ms=250)),
    ],
)
def test_a_clock_is_read_and_its_own_text_reads_back(text, clock):
    assert read_clock(text) == read_clock(str(clock)) == clock


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "needs either a limit or none"),
        ("lag=1s", "needs either a limit or none"),
        ("none,move=1s", "needs either a limit or none"),
        ("5s", "write move=5s"),
        ("turn=5s", "unknown clock setting 'turn': choose from move, bank, increment, delay"),
        ("move=5", "write a number and ms, s, m or h"),
        ("move=-1s", "cannot read the duration"),
        ("move=0s", "leaves no time to think"),
        ("move=1s,move=2s", "sets move twice"),
        ("move=1s,increment=1s", "has no bank"),
        ("bank=25h", "over the limit of 24h"),
        ("move=0.5ms", "not a whole number of milliseconds"),
    ],
)
def test_a_bad_clock_is_refused_with_the_cause(text, reason):
    with pytest.raises(InputError, match=reason):
        read_clock(text)
