"""Time that a busy referee gives away is logged and reported, and catching up is not charged."""

import pytest
import structlog

from barpoint_referee.match.clock import SeatClock, read_clock
from barpoint_referee.match.replay import replay
from barpoint_server.live.fair_time import FairTime, Overload
from tests.support.local_referee import LocalReferee


def test_fair_time_sums_its_stalls_and_its_pauses():
    seconds = [0.0]
    time = FairTime(lambda: seconds[0])
    for step in (0.01, 0.52, 0.01, 0.32):
        seconds[0] += step
        time.tick()
    time.pause()
    seconds[0] += 2
    assert (time.lost, time.now()) == (pytest.approx(2.8), 60)


def test_many_short_stalls_are_reported_once_and_one_freeze_is_not():
    seconds = [0.0]
    overload = Overload(lambda: seconds[0])

    def report_after(count, stall):
        for _ in range(count):
            seconds[0] += 1
            overload.stalled(stall)
            overload.check()
        return overload.report

    with structlog.testing.capture_logs() as logged:
        assert not report_after(1, 30)
        assert not report_after(20, 0.05)
        assert "the clocks stood still for 40% of the last 10 s" in report_after(10, 0.395)
        assert not report_after(20, 0)

    assert [line["event"][:25] for line in logged] == [
        "the referee is overloaded",
        "the clocks keep up again",
    ]


def test_the_log_shows_for_how_long_the_clock_of_a_decision_stood_still(tmp_path):
    with LocalReferee(tmp_path) as referee:
        referee.time.lost = 50.0
        ann, bob, prompt = referee.begin(clock="move=1s")
        referee.time.lost += 3.75
        ann.answer(prompt)
        bob.answer(bob.next_prompt())
        ann.next_prompt()
        referee.time.lost += 0.5
        referee.advance(1200)
        ann.wait_for(lambda: ann.endings)

        assert [acted.stalled_ms for acted in referee.log(prompt.match_id, "acted")] == [3750, 0]
        ended = referee.log(prompt.match_id, "game_ended")[0]
        assert (ended.thinking_ms, ended.stalled_ms) == (1200, 500)
        assert replay(referee.log(prompt.match_id)).ended


@pytest.mark.parametrize(("events", "charged_ms"), [(True, 0), (False, 700)])
def test_a_bot_is_not_charged_while_it_reads_a_long_log_again(tmp_path, events, charged_ms):
    with LocalReferee(tmp_path) as referee:
        ann, _, prompt = referee.begin(clock="move=1s,lag=0")

        def lengthen_the_log():
            live = referee.core.matches[prompt.match_id]
            for _ in range(1500):
                live.match.leave(1, 0)
                live.match.arrive(1, 0)
            live.queue_events()

        referee.call(lengthen_the_log)
        referee.settle()
        referee.cut(ann)
        back = referee.connect("ann", events=events)
        again = back.next_prompt()
        referee.advance(700)
        back.answer(again)
        referee.settle(back)

        assert referee.log(prompt.match_id, "acted")[0].charged_ms == charged_ms


def test_catching_up_costs_only_the_time_away_that_it_takes():
    back = SeatClock.full(read_clock("move=1s,lag=0,away=10s")).arrived(0, catch_up_ms=8000)
    assert back.started(0).deadline == 9000

    answered = back.started(0).stopped(300)
    assert (answered.charged_ms, answered.away_ms) == (0, 9700)
    assert answered.decided().started(0).deadline == 1000
