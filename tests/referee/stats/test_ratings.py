import itertools
import math
from collections import Counter
from random import Random

import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.stats.intervals import student_t
from barpoint_referee.stats.ratings import UNBOUNDED, Ratings, points_per_game
from barpoint_referee.stats.samples import sample_of, samples_of
from barpoint_referee.stats.sprt import POINTS, Hypotheses, Sprt
from tests.support import simulated
from tests.support.effort import EFFORT
from tests.support.simulated import (
    cubed,
    elo_of,
    estimates,
    pairs,
    results,
    score_at,
    single,
    twice,
)

BOTS = ("new", "old")
RUNS = 300 * EFFORT
LEAST = 0.92  # a true 95% falls below this in about one simulation of a hundred


def lead(matches):
    return Ratings(BOTS, samples_of(matches)).head_to_head("new")


def coverage(estimates_and_truths):
    covered = [estimate.low <= truth <= estimate.high for estimate, truth in estimates_and_truths]
    return sum(covered) / len(covered)


@pytest.mark.parametrize("leads", [[], [1, -1], [1, 1], [0, 0], [1] * 400, [-1] * 400, [0] * 400])
@pytest.mark.parametrize("bots", [BOTS, (*BOTS, "absent")])
def test_every_figure_is_finite_and_inside_its_interval(bots, leads):
    samples = samples_of(results(leads))
    ratings = Ratings(bots, samples)
    points = points_per_game("new", samples, math.inf)

    assert (points is None) == (samples.total() < 2)
    elo = ratings.head_to_head("new")
    for estimate in filter(None, [*map(ratings.of, bots), elo, points]):
        assert all(map(math.isfinite, estimate))
        assert estimate.low < estimate.value < estimate.high


@pytest.mark.parametrize("leads", [[1, -1], [1, 1], [0, 0]])
def test_one_pair_rules_out_nothing_much(leads):
    elo = lead(results(leads))
    assert elo.low < -300 < 300 < elo.high


def test_a_perfect_score_has_only_a_lower_bound():
    elo = lead(results([1] * 100, paired=False))
    exact = elo_of(0.025 ** (1 / 100))
    assert exact - 60 < elo.low <= exact
    assert elo.high == UNBOUNDED


def test_three_wins_in_four_are_191_elo():
    assert lead(results([1, 1, 1, -1] * 500)).value == pytest.approx(191, abs=1)


def test_variance_is_taken_by_pair():
    def width(leads, paired):
        elo = lead(results(leads * 200, paired=paired))
        return elo.high - elo.low

    alike, mostly_split = [1, 1, -1, -1], [1, 1, -1, -1] + [1, -1] * 14
    assert width(alike, True) / width(alike, False) == pytest.approx(2**0.5, rel=0.03)
    assert width(mostly_split, True) / width(mostly_split, False) == pytest.approx(0.5, rel=0.03)


def test_no_shows_and_void_matches_say_nothing_of_strength():
    absent = simulated.result(1, ending=game_pb2.ENDING_NO_SHOW)
    void = simulated.result(0)._replace(result=game_pb2.RESULT_VOID)
    crashed = simulated.result(1, ending=game_pb2.ENDING_CRASHED)
    assert samples_of([absent, void, crashed]) == {sample_of([crashed]): 1}


@pytest.mark.parametrize(
    ("odds", "samples", "most"),
    [
        (single(0.5), 6, 1),
        (single(0.6), 200, 0.985),
        (single(0.99), 20, 1),
        (single(0.97), 100, 1),
        (single(0.55, draws=0.8), 100, 0.985),
        (single(0.6, draws=0.8), 10, 1),
        (pairs(0.55, splits=0), 100, 0.985),
        (pairs(0.52, splits=0.8), 100, 0.985),
        (pairs(0.6, splits=0.8), 10, 1),
    ],
)
def test_the_interval_of_a_lead_in_elo_covers_95_percent(odds, samples, most):
    random, truth = Random(1), elo_of((1 + simulated.mean_lead(odds)) / 2)
    runs = estimates(lambda s: Ratings(BOTS, s).head_to_head("new"), random, odds, samples, RUNS)
    assert LEAST <= coverage((run, truth) for run in runs) <= most


@pytest.mark.parametrize(
    ("bots", "spread", "ties", "each", "odds", "most"),
    [
        (4, 200, 6, 30, single, 0.98),
        (4, 200, 6, 2, single, 1),
        (8, 1200, 28, 4, single, 1),
        (6, 60, 15, 8, lambda score: single(score, draws=0.8), 0.99),
        (6, 300, 15, 8, lambda score: pairs(score, splits=0), 0.98),
        (6, 60, 15, 2, lambda score: pairs(score, splits=0.8), 1),
        (30, 600, 90, 1, single, 1),
        (30, 600, 90, 1, lambda score: pairs(score, splits=0), 1),
    ],
)
def test_the_intervals_of_a_field_cover_95_percent(bots, spread, ties, each, odds, most):
    random = Random(2)
    truth = {str(bot): spread * (bot / (bots - 1) - 0.5) for bot in range(bots)}
    meetings = {}
    for tie in itertools.combinations(truth, 2):
        chances = odds(score_at(truth[tie[0]] - truth[tie[1]]))
        made = [sample_of(results(leads, bots=tie)) for leads in chances]
        meetings[tie] = made, list(chances.values())

    def run():
        met = random.sample(list(meetings.values()), ties)
        samples = Counter(sample for tie in met for sample in random.choices(*tie, k=each))
        ratings = Ratings(list(truth), samples)
        rated = {bot: elo for bot, elo in truth.items() if ratings.of(bot)}
        average = sum(rated.values()) / len(rated)
        return [(ratings.of(bot), elo - average) for bot, elo in rated.items()]

    assert LEAST <= coverage(case for _ in range(2 * RUNS // bots) for case in run()) <= most


@pytest.mark.parametrize(
    ("odds", "samples", "most"),
    [
        (single(0.5), 3, 1),
        (single(0.6), 200, 0.985),
        (single(0.97), 30, 1),
        (pairs(0.55, splits=0), 100, 0.985),
        (pairs(0.6, splits=0.8), 10, 1),
        (cubed(0.5), 10, 1),
        (cubed(0.55), 300, 0.99),
        (cubed(0.95), 30, 1),
        (twice(cubed(0.8)), 50, 1),
    ],
)
def test_the_interval_of_points_a_game_covers_95_percent(odds, samples, most):
    random, truth = Random(3), simulated.mean_lead(odds)
    most_points = max(map(max, odds))
    runs = estimates(lambda s: points_per_game("new", s, most_points), random, odds, samples, RUNS)
    assert LEAST <= coverage((run, truth) for run in runs) <= most


@pytest.mark.parametrize(
    ("freedom", "quantile"), [(1, 12.706), (2, 4.303), (3, 3.182), (10, 2.228), (1000, 1.962)]
)
def test_students_t_agrees_with_the_tables(freedom, quantile):
    assert student_t(freedom) == pytest.approx(quantile, rel=0.002)


def test_matches_that_were_forfeited_before_any_game_give_no_points_a_game():
    forfeits = results([1, 1, 1, 1], games=0)
    test = Sprt(Hypotheses(0, 1, POINTS), "new")
    for forfeit in forfeits:
        test.add(forfeit)
    assert (points_per_game("new", samples_of(forfeits), 1), test.llr) == (None, 0)
