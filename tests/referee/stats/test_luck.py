"""The figures without luck, in seeded simulations. `make bench` runs many more."""

import random
from statistics import fmean

import pytest

from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee.errors import InputError
from barpoint_referee.match.results import Luck
from barpoint_referee.stats.luck import Adjusted, variance_left
from barpoint_referee.tournament.ledger import Ledger
from tests.referee.tournament.paper import Paper
from tests.support import simulated_luck
from tests.support.effort import EFFORT
from tests.support.simulated_luck import good, wrong

JUDGES = pytest.mark.parametrize("judge", [good, wrong])
EXPERT = Entrant(name="expert", spec="expert")


@JUDGES
@pytest.mark.parametrize(("score", "paired"), [(0.5, True), (0.75, False)])
def test_the_intervals_hold_the_truth(judge, score, paired):
    chance = random.Random(1)
    runs = [
        simulated_luck.holds_the_truth(score, judge, chance, 40, paired=paired)
        for _ in range(100 * EFFORT)
    ]
    assert min(map(fmean, zip(*runs, strict=True))) >= 0.92


@JUDGES
def test_the_ratings_of_many_bots_hold_the_truth(judge):
    chance, elos = random.Random(1), {"a": 120, "b": 20, "c": -40, "d": -100}
    runs = (simulated_luck.ratings_hold(elos, judge, chance, 15) for _ in range(40 * EFFORT))
    assert fmean(map(fmean, runs)) >= 0.92


@JUDGES
@pytest.mark.parametrize("metric", ["wins", "points"])
def test_an_sprt_keeps_its_error_rates(judge, metric):
    chance, runs = random.Random(1), 25 * EFFORT
    wrong_verdicts = [
        simulated_luck.tested(elo, (0, 150), metric, judge, chance).verdict != right
        for elo, right in ((0, "H0"), (150, "H1"))
        for _ in range(runs)
    ]
    assert fmean(wrong_verdicts) <= 0.08


def test_a_good_judge_leaves_little_variance_and_a_wrong_one_adds_little():
    def left(judge):
        chance = random.Random(1)
        results = [simulated_luck.match(0.6, judge, chance, n, paired=False) for n in range(1, 999)]
        return variance_left([Adjusted().after(results).score])

    assert left(good) < 0.15
    assert left(wrong) < 1.1


def test_a_samples_weight_owes_nothing_to_that_sample():
    chance = random.Random(1)
    *earlier, last = [
        simulated_luck.match(0.5, wrong, chance, n, paired=False) for n in range(1, 6)
    ]
    totals = [
        Adjusted().after([*earlier, last._replace(luck=Luck(luck, luck))]).score.adjusted.gain
        for luck in (-5, 0, 5)
    ]
    assert totals[0] != totals[1] == pytest.approx((totals[0] + totals[2]) / 2)


def judged(matches, lucks, **keys):
    """`a` wins every match, with this luck. One whose luck is None awaits its judge."""
    paper = Paper("ab", matches=matches, judge=EXPERT, **keys)
    for fixture, luck in zip(paper.due(), lucks, strict=False):
        paper.record(fixture, "a")
        sign = 1 if fixture.bots[0] == "a" else -1
        if luck is not None:
            paper.results[-1] = paper.results[-1]._replace(luck=Luck(sign * luck, sign * luck / 2))
    return paper


def test_scores_and_ranks_are_as_played():
    paper = judged(2, [3, 3])
    assert (paper.column("rank"), paper.column("wins")) == ([1, 2], [2, 0])
    assert paper.column("points_per_game") == [1, -1]
    first, second = paper.column("adjusted_points_per_game")
    assert first == -second < 0


def test_a_run_is_not_over_until_each_match_is_judged_and_its_subtotals_wait_too():
    paper = judged(4, [0.5, 0.25, None, 1])
    subtotals = paper.ledger.subtotals()
    assert paper.standings["status"] == "unfinished"
    assert (subtotals.tallies[0].matches, [result.slot for result in subtotals.loose]) == (2, [4])

    paper.results[2] = paper.results[2]._replace(luck=Luck(1, 0.5))

    later = Ledger(paper.plan, paper.rounds, paper.results[2:3], [], subtotals)
    assert later.finished
    assert later.subtotals() == paper.ledger.subtotals()


def test_an_sprt_goes_on_from_subtotals_as_if_it_had_not_stopped():
    lucks = [0.3, -0.1, 0.9, 0.2, 0.5, 0.4, 0.8, 0.1]
    whole, half = (judged(20, some, sprt="0,10") for some in (lucks, lucks[:4]))
    resumed = Ledger(whole.plan, whole.rounds, whole.results[4:], [], half.ledger.subtotals())
    assert resumed.sprt.sums == whole.ledger.sprt.sums
    assert resumed.sprt.sums.gain == pytest.approx(
        whole.ledger.ties[0].tally.adjusted.score[1].gain
    )


def test_a_match_that_was_played_out_cannot_be_dropped_but_an_award_keeps_its_luck():
    paper = judged(3, [1, 1])
    played = paper.results[0].match_id
    with pytest.raises(InputError, match="would bias"):
        paper.rule(rematch={"match_ids": [played]})
    paper.rule(rematch={"match_ids": [paper.play("ab", "a", ending="timeout")]})

    paper.rule(award={"match_id": played, "winner": "b"})

    assert paper.ledger.ties[0].tally.adjusted.points.luck == 2


def test_without_chances_only_the_points_are_adjusted():
    paper = judged(2, [0, 0])
    paper.results[:] = [result._replace(luck=Luck(0.5, None)) for result in paper.results]
    assert paper.column("adjusted_elo") == [None, None]
    assert None not in paper.column("adjusted_points_per_game")
