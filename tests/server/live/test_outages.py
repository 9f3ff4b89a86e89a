"""A bot that loses its stream through the referee's fault pays nothing, to the millisecond."""

import pytest

from barpoint.v1 import game_pb2
from barpoint_server.live.fair_time import FairTime
from tests.support.local_referee import LocalReferee


class Seconds:
    """Moves on a millisecond each time it is read, so no two steps of the referee are at once."""

    value = 0.0

    def __call__(self):
        self.value += 0.001
        return self.value


@pytest.fixture
def seconds():
    return Seconds()


@pytest.fixture
def referee(tmp_path, seconds):
    with LocalReferee(tmp_path, time=FairTime(seconds)) as running:
        yield running


def away_left_on_coming_back(referee, prompt):
    referee.connect("ann")
    return referee.log(prompt.match_id, "presence")[-1].away_left_ms


def test_a_stream_that_is_missed_after_a_freeze_costs_nothing(referee, seconds):
    ann, _, prompt = referee.begin(clock="move=1m,away=5s")

    def freeze():
        seconds.value += 3
        referee.core._tick()

    referee.call(freeze)
    referee.cut(ann)
    assert away_left_on_coming_back(referee, prompt) == 5000


def test_a_stream_that_is_missed_before_the_freeze_is_noticed_costs_nothing(referee, seconds):
    _, _, prompt = referee.begin(clock="move=1m,away=5s")

    def freeze():
        seconds.value += 3
        referee.core.seats.disconnect(*referee.core.lobby.streams("ann"))
        referee.core._tick()

    referee.call(freeze)
    assert away_left_on_coming_back(referee, prompt) == 5000


def test_time_away_before_a_freeze_is_still_spent(referee, seconds):
    ann, _, prompt = referee.begin(clock="move=1m,away=1m")
    referee.cut(ann)

    def attend_for_two_seconds_and_freeze():
        for _ in range(200):
            seconds.value += 0.009
            referee.time.tick()
        seconds.value += 3
        referee.core._tick()

    referee.call(attend_for_two_seconds_and_freeze)
    assert 0 < away_left_on_coming_back(referee, prompt) <= 58_000


@pytest.mark.parametrize(("bystander", "away_left_ms"), [(False, 5000), (True, 2000)])
def test_the_first_bot_to_be_cut_off_does_not_pay_until_the_last_is(
    tmp_path, bystander, away_left_ms
):
    with LocalReferee(tmp_path) as referee:
        if bystander:
            referee.connect("cat")
        ann, bob, prompt = referee.begin(clock="move=1s,away=5s")
        referee.cut(ann)
        referee.advance(3000)
        referee.cut(bob)
        assert away_left_on_coming_back(referee, prompt) == away_left_ms


@pytest.mark.parametrize(
    ("bystander", "waited_ms", "timed_out"),
    [(False, 61_100, False), (False, 61_101, True), (True, 1101, True)],
)
def test_bots_that_leave_together_get_a_minute_only_if_no_other_stays(
    tmp_path, bystander, waited_ms, timed_out
):
    with LocalReferee(tmp_path) as referee:
        if bystander:
            referee.connect("cat")
        ann, bob, prompt = referee.begin(clock="move=1s,away=0")
        referee.cut(ann)
        referee.cut(bob)
        referee.advance(waited_ms)
        referee.connect("ann")
        endings = [end.ending for end in referee.log(prompt.match_id, "match_ended")]
        assert endings == ([game_pb2.ENDING_TIMEOUT] if timed_out else [])


def stage_an_outage(referee):
    """Two other bots begin a match, and drop it."""
    pair = [referee.connect(name) for name in ("cy", "di")]
    match_id = referee.create("cy", "di", clock="none")
    pair[0].next_prompt()
    for bot in pair:
        referee.cut(bot)
    referee.call(lambda: referee.core.abort(referee.core.matches[match_id], "it was staged"))


def test_a_bot_that_left_before_an_outage_is_not_excused_by_it(tmp_path):
    with LocalReferee(tmp_path) as referee:
        ann = referee.connect("ann")
        referee.connect("bob", token=referee.admit("bob"))
        match_id = referee.create(clock="move=1s,away=1s")
        ann.next_prompt()
        referee.cut(ann)
        referee.advance(500)

        stage_an_outage(referee)
        referee.advance(1601)
        referee.connect("ann")

        assert referee.log(match_id, "match_ended")[0].detail == "ann was away, and ran out of time"


def test_a_seat_is_excused_three_times_in_a_match_and_no_more(tmp_path):
    with LocalReferee(tmp_path) as referee:
        *bots, prompt = referee.begin(clock="move=1s,away=1s")
        ended = []
        for _ in range(4):
            for bot in bots:
                referee.cut(bot)
            referee.advance(40_000)
            bots = [referee.connect(name) for name in ("ann", "bob")]
            ended.append(bool(referee.log(prompt.match_id, "match_ended")))
        assert ended == [False, False, False, True]
