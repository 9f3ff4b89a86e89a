import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.tournament.conclusion import conclude
from barpoint_referee.tournament.ratings import Ratings
from barpoint_referee.tournament.sprt import POINTS, Hypotheses, Sprt
from barpoint_referee.tournament.tally import tally_of
from tests.support.simulated import results

BOTS = ("new", "old")


def sentence(matches, hypotheses=None):
    tally = tally_of(matches)
    test = hypotheses and Sprt(hypotheses, "new")
    for match in matches if test else ():
        test.add(match)
    return conclude(BOTS, tally, Ratings(BOTS, tally.samples).head_to_head("new"), test)


@pytest.mark.parametrize(
    ("leads", "words"),
    [
        ([], "No match has been played"),
        ([1], "too few matches"),
        ([1] * 5, "too few matches"),
        ([1] * 10, "new is stronger than old, by at least"),
        ([-1] * 10, "old is stronger than new, by at least"),
        ([-1, -1, -1, 1] * 100, "old is stronger than new, by about 191 Elo"),
        ([1, -1] * 50, "play about 400 matches"),
        ([0] * 50, "cannot tell which bot is stronger"),
    ],
)
def test_a_fixed_number_of_matches_claims_only_what_the_interval_shows(leads, words):
    assert words in sentence(results(leads, paired=False))


@pytest.mark.parametrize(
    ("lead", "bounds", "words"),
    [
        (1, (0, 50), "new passes: it is stronger than old (95% sure)"),
        (1, (20, 50), "new passes: it is stronger than old by over 20 Elo"),
        (1, (-50, 0), "new passes: it is not as much as 50 Elo weaker than old"),
        (-1, (0, 50), "new fails: it is not as much as 50 Elo stronger than old"),
        (-1, (-50, 0), "new fails: it is weaker than old (95% sure)"),
        (-1, (-2, -0.5, POINTS), "new fails: it is weaker than old by over 0.5 points a game"),
        (1, (0, 1), "No verdict yet"),
    ],
)
def test_a_verdict_claims_only_that_the_other_bound_is_ruled_out(lead, bounds, words):
    assert words in sentence(results([2 * lead] * 200), Hypotheses(*bounds))


@pytest.mark.parametrize("hypotheses", [None, Hypotheses(0, 50)])
def test_repeated_games_prove_nothing(hypotheses):
    said = sentence(results([1] * 200, length=40), hypotheses)
    assert "repeat the same games" in said
    assert "--random-opening" in said


@pytest.mark.parametrize("hypotheses", [None, Hypotheses(0, 50)])
def test_many_forfeits_are_not_called_strength(hypotheses):
    said = sentence(results([1] * 200, ending=game_pb2.ENDING_TIMEOUT), hypotheses)
    assert said.startswith("Forfeits hide which bot plays better: old forfeited 200 of 200")


def test_a_few_forfeits_are_named_after_the_finding():
    matches = results([1] * 99 + [-1])
    matches[-1] = matches[-1]._replace(ending=game_pb2.ENDING_CRASHED)
    said = sentence(matches)
    assert said.startswith("new is stronger than old")
    assert "new forfeited 1 of 100" in said
