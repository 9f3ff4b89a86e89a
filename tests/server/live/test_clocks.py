"""Clocks over real sockets. The tests give the time, so none of them sleeps."""

import sqlite3
from contextlib import closing

import pytest

from barpoint.v1 import game_pb2
from barpoint_server.live.fair_time import FairTime
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, ending, next_rejection, round_trip

LAG_MS = 100
ANN_TIMED_OUT = game_pb2.RESULT_WIN_SEAT_1, game_pb2.ENDING_TIMEOUT
ONE_SECOND_CLOCKS = ["move=1s", "bank=1s,increment=1m", "bank=400ms,delay=600ms"]


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


@pytest.fixture
def referee_without_timer(tmp_path, monkeypatch):
    monkeypatch.setattr("barpoint_server.live.referee._CLOCK_CHECK_SECONDS", 3600)
    with LocalReferee(tmp_path) as running:
        yield running


class Seconds:
    value = 0.0

    def __call__(self):
        return self.value


def outcome(bot):
    return ending(bot).result, ending(bot).ending


@pytest.mark.parametrize("clock", ONE_SECOND_CLOCKS)
def test_a_silent_bot_loses_on_time(referee, clock):
    ann, bob, prompt = referee.begin(clock=clock)
    assert prompt.time_left_ms == 1000
    referee.advance(1000 + LAG_MS + 1)
    assert outcome(ann) == outcome(bob) == ANN_TIMED_OUT


@pytest.mark.parametrize("clock", ONE_SECOND_CLOCKS[:2])
@pytest.mark.parametrize("choice", [{"index": 0}, {"index": 9999}, {"action": "resign"}])
def test_a_late_answer_loses_on_time_before_the_timer_fires(referee_without_timer, clock, choice):
    referee = referee_without_timer
    ann, _, prompt = referee.begin(clock=clock)
    referee.advance(1000 + LAG_MS + 1)
    ann.answer(prompt, **choice)
    assert next_rejection(ann).reason == game_pb2.REJECTION_REASON_LATE
    assert outcome(ann) == ANN_TIMED_OUT
    assert referee.log(prompt.match_id, "acted") == referee.log(prompt.match_id, "refused") == []


def test_leaving_does_not_rescue_a_bot_that_is_already_late(referee_without_timer):
    ann, bob, _ = referee_without_timer.begin(clock="move=1s")
    referee_without_timer.advance(1000 + LAG_MS + 1)
    ann.close()
    assert outcome(bob) == ANN_TIMED_OUT


def test_an_answer_at_the_last_moment_is_in_time(referee):
    ann, bob, prompt = referee.begin(clock="move=1s")
    referee.advance(1000 + LAG_MS)
    ann.answer(prompt)
    assert bob.next_prompt().time_left_ms == 1000
    (acted,) = referee.log(prompt.match_id, "acted")
    assert (acted.charged_ms, acted.thinking_ms) == (1000, 1000 + LAG_MS)


def test_a_prompt_shows_both_banks(referee):
    ann, bob, prompt = referee.begin(clock="bank=60s,increment=1s")
    referee.advance(5000 + LAG_MS)
    ann.answer(prompt)
    reply = bob.next_prompt()
    assert (reply.you.bank_ms, reply.opponent.bank_ms) == (60_000, 56_000)


def test_without_a_limit_time_is_measured_and_never_runs_out(referee):
    ann, bob, prompt = referee.begin(clock="none")
    referee.advance(25_000)
    ann.answer(prompt)
    assert prompt.time_left_ms == bob.next_prompt().time_left_ms == 0
    assert referee.log(prompt.match_id, "acted")[0].thinking_ms == 25_000


def test_an_illegal_answer_keeps_the_deadline_and_earns_no_second_lag(referee):
    ann, _, prompt = referee.begin(clock="move=1s")
    referee.advance(600)
    ann.answer(prompt, index=9999)
    assert ann.next_prompt().time_left_ms == 500
    referee.advance(501)
    assert outcome(ann) == ANN_TIMED_OUT


def test_a_slow_start_is_not_charged(referee):
    match_id = referee.create(clock="bank=1s,away=1s")
    ann = referee.connect("ann")
    referee.settle(ann)
    referee.advance(5000)
    referee.connect("bob")
    assert ann.next_prompt().time_left_ms == 1000
    assert [came.away_left_ms for came in referee.log(match_id, "presence")] == [1000, 1000]


def test_an_absent_bot_spends_its_away_time_and_then_its_clock(referee):
    ann, bob, _ = referee.begin(clock="move=1s,away=2s")
    referee.cut(ann)
    referee.advance(2000 + LAG_MS + 300)
    ann = referee.connect("ann")
    assert ann.next_prompt().time_left_ms == 700
    referee.cut(ann)
    referee.advance(701)
    assert outcome(bob) == ANN_TIMED_OUT
    assert ending(bob).detail == "ann was away, and ran out of time"


def test_being_away_on_the_opponents_turn_costs_nothing(referee):
    ann, bob, prompt = referee.begin(clock="move=10s,away=1s")
    referee.cut(bob)
    referee.advance(9000)
    bob = referee.connect("bob")
    ann.answer(prompt)
    assert bob.next_prompt().time_left_ms == 10_000
    assert referee.log(prompt.match_id, "presence")[-1].away_left_ms == 1000


def test_nothing_is_sent_or_charged_until_it_is_stored(referee):
    ann, bob, prompt = referee.begin({"events": True}, clock="move=1s")
    referee.settle(ann, bob)
    told = len(ann.events), len(bob.events)
    with referee.store_held():
        ann.answer(prompt)
        round_trip(ann)
        referee.advance(20_000)
        round_trip(bob)
        assert (len(ann.events), len(bob.events)) == told
        assert not bob.prompts
    assert bob.next_prompt().time_left_ms == 1000


def test_hundreds_of_instant_bots_never_time_out_on_a_slow_store(referee):
    def resign_soon(prompt):
        return {"index": 0} if prompt.seq < 8 else {"action": "resign"}

    bots = [referee.plug_in(f"bot-{number}", resign_soon) for number in range(200)]

    def take_longer_than_the_clock():
        matches = referee.core.matches
        wait_until(lambda: all(live.match.deadline is None for live in list(matches.values())))
        referee.advance(2000)

    with referee.store_held():
        for n in range(0, 200, 2):
            last = referee.create(f"bot-{n}", f"bot-{n + 1}", clock="move=1s")
        referee.before_commit = take_longer_than_the_clock
    wait_until(lambda: all(bot.endings for bot in bots))
    assert referee.time.now() >= 4 * 2000
    assert {bot.endings[0].ending for bot in bots} == {game_pb2.ENDING_RESIGNED}
    assert {acted.charged_ms for acted in referee.log(last, "acted")} == {0}


def test_a_frozen_referee_charges_nobody_for_the_stall(tmp_path):
    seconds = Seconds()
    with LocalReferee(tmp_path, time=FairTime(seconds)) as referee:
        ann, bob, prompt = referee.begin(clock="move=1s")
        seconds.value += 3600
        ann.answer(prompt)
        assert bob.next_prompt().time_left_ms == 1000
        assert referee.log(prompt.match_id, "acted")[0].charged_ms == 0


def test_the_clocks_stand_still_while_the_database_is_locked(tmp_path):
    seconds = Seconds()
    with LocalReferee(tmp_path, time=FairTime(seconds)) as referee:

        def attend_for_two_seconds():
            for _ in range(128):
                seconds.value += 1 / 64
                referee.time.tick()

        ann, bob, prompt = referee.begin(clock="move=1s")
        with closing(sqlite3.connect(referee.database.path, timeout=60)) as other:
            other.execute("BEGIN IMMEDIATE")
            referee.create("cat", "dan")
            wait_until(lambda: referee.core.committer.fault)
            referee.call(attend_for_two_seconds)
        ann.answer(prompt)
        assert bob.next_prompt().time_left_ms == 1000
        referee.call(attend_for_two_seconds)
        assert outcome(bob) == (game_pb2.RESULT_WIN_SEAT_0, game_pb2.ENDING_TIMEOUT)


def test_fair_time_keeps_pace_while_it_is_ticked():
    seconds = Seconds()
    time = FairTime(seconds)
    for _ in range(128):
        seconds.value += 1 / 128
        assert time.tick() == 0
    assert time.now() == 1000


def test_fair_time_gives_back_a_stall_even_before_the_next_tick():
    seconds = Seconds()
    time = FairTime(seconds)
    seconds.value += 5
    assert time.now() == 20
    assert time.tick() == pytest.approx(4.98)
    assert time.now() == 20
