import itertools
import math
from random import Random

import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.stats.sprt import POINTS, WINS, Hypotheses, Sprt, read_hypotheses
from tests.support.effort import EFFORT
from tests.support.simulated import cubed, mean_lead, pairs, results, score_at, single, twice

RUNS = 200 * EFFORT


def fed(hypotheses, matches):
    test = Sprt(hypotheses, "new")
    for match in matches:
        test.add(match)
    return test


def error_rate(hypotheses, odds, wrong):
    random, errors = Random(4), 0
    one_pair = [fed(hypotheses, results(leads)).sums for leads in odds]
    pairs_drawn = itertools.chain.from_iterable(
        random.choices(one_pair, list(odds.values()), k=1000) for _ in itertools.count()
    )
    for _ in range(RUNS):
        test = Sprt(hypotheses, "new")
        while not (verdict := test.verdict):
            pair = next(pairs_drawn)
            test.sums = test.sums.plus(pair.gain, pair.size)
        errors += verdict == wrong
    return errors / RUNS


@pytest.mark.parametrize(
    ("low", "high", "odds"),
    [
        (0, 70, lambda score: twice(single(score))),
        (0, 300, lambda score: twice(single(score))),
        (0, 120, lambda score: pairs(score, splits=0)),
        (-20, 20, lambda score: twice(single(score, draws=0.8))),
        (0, 20, lambda score: pairs(score, splits=2 - 2 * score)),  # it never loses a pair
        (300, 500, lambda score: twice(single(score))),
    ],
)
def test_each_error_is_made_about_5_percent_of_the_time_or_less_on_wins(low, high, odds):
    hypotheses = Hypotheses(low, high, WINS)
    assert error_rate(hypotheses, odds(score_at(low)), wrong="H1") <= 0.075
    assert error_rate(hypotheses, odds(score_at(high)), wrong="H0") <= 0.075


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        (twice(single(0.5)), twice(single(0.62))),
        (twice(cubed(0.5)), twice(cubed(0.65))),
        (twice(cubed(0.7)), twice(cubed(0.95))),
        (pairs(0.5, splits=1), pairs(0.55, splits=0.9)),
    ],
)
def test_each_error_is_made_about_5_percent_of_the_time_or_less_on_points(worse, better):
    hypotheses = Hypotheses(mean_lead(worse), mean_lead(better), POINTS)
    assert error_rate(hypotheses, worse, wrong="H1") <= 0.075
    assert error_rate(hypotheses, better, wrong="H0") <= 0.075


@pytest.mark.parametrize("hypotheses", [Hypotheses(0, 10), Hypotheses(0, 0.05, POINTS)])
@pytest.mark.parametrize(
    ("pair", "verdict"), [([1, 1], "H1"), ([-1, -1], "H0"), ([0, 0], "H0"), ([1, -1], "H0")]
)
def test_it_ends_when_every_pair_is_the_same_but_not_after_one(hypotheses, pair, verdict):
    assert not fed(hypotheses, results(pair)).verdict
    test = fed(hypotheses, results(pair * 300))
    assert test.verdict == verdict
    assert math.isfinite(test.llr)


def test_the_order_in_which_results_arrive_changes_nothing():
    random = Random(5)
    matches = results(random.choices([1, -1], k=1000))
    wins_first = sorted(matches, key=lambda match: match.winner == match.slot % 2)
    orders = (matches, matches[::-1], wins_first, random.sample(matches, len(matches)))

    tests = [fed(Hypotheses(0, 60), order) for order in orders]

    assert tests[0].verdict
    assert len({(test.verdict, test.pairs, test.llr) for test in tests}) == 1


def test_points_are_counted_by_game_as_in_the_standings():
    # Short matches won and long ones lost: even by game, though well ahead by match.
    short, long = results([4] * 800, games=1), results([-4] * 800, games=9)
    matches = [(short if slot // 2 % 2 else long)[slot] for slot in range(800)]
    assert fed(Hypotheses(0, 0.5, POINTS), matches).verdict == "H0"


def test_a_pair_with_a_void_match_is_left_out():
    matches = results([1, 1, 1, 1])
    matches[0] = matches[0]._replace(result=game_pb2.RESULT_VOID)
    assert fed(Hypotheses(0, 10), matches).pairs == 1


def test_bounds_are_read_with_spaces_signs_and_any_case():
    assert read_hypotheses(" -.5, +2 ", "Points") == Hypotheses(-0.5, 2, POINTS)


@pytest.mark.parametrize(
    ("text", "metric", "cause"),
    [
        ("10", "", "two numbers"),
        ("nan,1", "", "two numbers"),
        ("5,5", "", "E0 below E1"),
        ("0,5000", "", "within 1000"),
        ("0,5", "elo", "metric"),
    ],
)
def test_bad_bounds_are_refused_with_the_cause(text, metric, cause):
    with pytest.raises(InputError, match=cause):
        read_hypotheses(text, metric)
