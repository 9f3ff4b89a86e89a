import pytest

from barpoint.v1 import game_pb2
from barpoint_referee.stats.ratings import Ratings
from barpoint_referee.stats.sprt import POINTS, Hypotheses, Sprt
from barpoint_referee.text.conclusion import conclude
from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.rulings import AmendedPlan
from barpoint_referee.tournament.schedule import Round, Tie
from barpoint_referee.tournament.tally import tally_of
from tests.referee.tournament.paper import plan_of
from tests.support.simulated import results

BOTS = ("new", "old")


def sentence(matches, hypotheses=None, replaced=(), **keys):
    tally = tally_of(matches)
    test = hypotheses and Sprt(hypotheses, "new")
    for match in matches if test else ():
        test.add(match)
    elo = Ratings(BOTS, tally.samples).head_to_head("new")
    amended = AmendedPlan(plan_of(BOTS, trusted=True, **keys), [], [])
    amended.replaced.update(replaced)
    return conclude(amended, tally, test, elo)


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


each_warning = pytest.mark.parametrize(
    ("how", "warning"),
    [
        ({"length": 40}, "The bots seem to repeat the same games"),
        ({"ending": game_pb2.ENDING_TIMEOUT}, "Forfeits hide which bot plays better: "),
        ({"ending": game_pb2.ENDING_RESIGNED, "length": 1}, "Early resignations hide"),
        ({"ending": game_pb2.ENDING_MAX_DECISIONS, "length": 1000}, "Unfinished games hide"),
    ],
)


@each_warning
def test_matches_that_show_little_are_not_called_strength(how, warning):
    assert sentence(results([1] * 200, **how)).startswith(warning)


@each_warning
@pytest.mark.parametrize(
    ("leads", "verdict"),
    [
        ([1] * 200, "new passes: it is stronger than old (95% sure)."),
        ([-1] * 200, "new fails: it is not as much as 50 Elo stronger than old (95% sure)."),
        ([1] * 6, "No verdict yet."),
    ],
)
def test_a_test_gives_its_verdict_and_then_the_warning(how, warning, leads, verdict):
    said = sentence(results(leads, **how), Hypotheses(0, 50), paired=True, random_opening=4)
    assert said.startswith(f"{verdict} {warning}")
    assert "--" not in said


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({}, "play again with --paired and --random-opening 4."),
        ({"paired": True}, "play again with --random-opening 4."),
        ({"sprt": "0,10", "random_opening": 1}, "play again with --random-opening 4."),
        ({"random_opening": 6}, "replay a few to see why."),
        ({"variant": "backgammon"}, "replay a few to see why."),
    ],
)
def test_against_repeats_only_flags_that_would_help_are_advised(keys, advice):
    assert sentence(results([1] * 20, length=40), **keys).endswith(f"strength: {advice}")


def test_resigning_lost_games_is_no_reason_for_doubt():
    matches = results([1] * 10, ending=game_pb2.ENDING_RESIGNED, length=30)
    matches += results([1] * 5, paired=False, ending=game_pb2.ENDING_RESIGNED, length=31)
    matches += results([1] * 5, paired=False, ending=game_pb2.ENDING_RESIGNED, length=32)
    assert sentence(matches).startswith("new is stronger than old")
    assert sentence(matches).endswith("20 of 20 ended with a resignation.")


@pytest.mark.parametrize("metric", ["wins", POINTS])
def test_a_test_of_games_that_never_finish_comes_to_an_end(metric):
    drawn = results([0] * 400, ending=game_pb2.ENDING_MAX_DECISIONS, length=1000)
    said = sentence(drawn, Hypotheses(0, 50 if metric == "wins" else 0.1, metric))
    assert said.startswith("new fails")
    assert "400 of 400 ended in a game that was drawn at the limit on decisions" in said


@pytest.mark.parametrize("hypotheses", [None, Hypotheses(0, 50)])
@pytest.mark.parametrize("ending", [game_pb2.ENDING_NORMAL, game_pb2.ENDING_CRASHED])
def test_a_result_over_replaced_code_says_so(hypotheses, ending):
    said = sentence(results([1] * 200, ending=ending), hypotheses, replaced={"old"})
    assert said.endswith("old was replaced midway, so this result is over more than one program.")
    assert "keep it" not in said


def test_a_few_forfeits_are_named_after_the_finding():
    matches = results([1] * 99 + [-1])
    matches[-1] = matches[-1]._replace(ending=game_pb2.ENDING_CRASHED)
    said = sentence(matches)
    assert said.startswith("new is stronger than old")
    assert "new forfeited 1 of 100" in said


@pytest.mark.parametrize(
    ("leads", "words"),
    [
        ([4, 4, 4, -1, -1, -1, -1] * 20, "new is stronger than old, by about 1.14 points a game ("),
        ([-4, -4, -4, 1, 1, 1, 1] * 20, "old is stronger than new, by about 1.14 points a game ("),
        ([2, -1, -1] * 20, "which bot wins more points: new may be from 0.38 points a game behind"),
        ([2, -1, -1], "too few matches to tell which bot wins more points"),
        ([2], "too few matches to tell which bot wins more points"),
    ],
)
def test_with_the_metric_points_it_goes_by_points_whoever_won_more_matches(leads, words):
    plan = plan_of(BOTS, variant="backgammon", metric="Points", matches=len(leads))
    ledger = Ledger(plan, [Round(1, (Tie(*BOTS),))], results(leads, paired=False))
    comparison = standings(ledger)["comparison"]
    assert words in comparison["conclusion"]
    lead = round(sum(leads) / len(leads), 3) if leads[1:] else None
    assert (comparison["metric"], comparison["points_per_game"]) == ("points", lead)
