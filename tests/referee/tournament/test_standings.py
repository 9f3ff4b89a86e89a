from collections import Counter
from random import Random

import pytest

from barpoint.v1.tournament_pb2 import Entrant, Ruling
from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.ledger import Ledger
from tests.referee.tournament.paper import DRAW, VOID, Paper


def played(paper, *results):
    """Each result is the winner, then the loser."""
    for result in results:
        paper.play(result, result[0])
    return paper


def test_a_draw_is_half_a_win_and_a_void_match_is_nothing():
    paper = Paper("ab", matches=4)
    paper.play("ab", "a")
    paper.play("ab", DRAW)
    paper.play("ab", VOID, ending="aborted")
    paper.play("ab", VOID, ending="no_show")
    assert (paper.column("score"), paper.column("losses")) == ([1.5, 0.5], [0, 1])
    assert paper.column("no_shows") == [1, 1]
    assert paper.standings["endings"] == {"normal": 2, "aborted": 1, "no_show": 1}
    assert paper.due() == []


def test_forfeits_are_losses_that_are_also_counted_apart():
    paper = Paper("ab", matches=5)
    for ending in ("timeout", "crashed", "no_show", "illegal", "resigned"):
        paper.play("ab", "a", ending=ending)
    loser = paper.standings["bots"][1]
    keys = ("losses", "forfeit_losses", "timeouts", "crashes", "no_shows")
    assert [loser[key] for key in keys] == [5, 4, 1, 1, 1]
    assert paper.column("forfeit_wins") == [4, 0]


def test_level_bots_are_parted_by_their_matches_with_each_other():
    paper = played(Paper("abcd"), "ba", "ac", "ad", "cb", "bd", "dc")
    assert (paper.column("score"), paper.column("rank")) == ([2, 2, 1, 1], [2, 1, 4, 3])


@pytest.mark.parametrize(("points", "ranks"), [(1, [1, 1, 1]), (3, [3, 2, 1])])
def test_then_by_their_lead_in_points_or_else_they_share_a_place(points, ranks):
    paper = played(Paper("abc"), "ab", "bc")
    paper.play("ca", "c", points=points)
    assert paper.column("rank") == ranks


def test_a_swiss_ranks_first_the_bot_whose_opponents_scored_more():
    paper = Paper("abcdef", format="swiss", rounds=2).finish()
    scores = dict(zip("abcdef", paper.column("score"), strict=True))
    ledger = paper.ledger
    keys = [
        (scores[bot], sum(scores[tie.opponent(bot)] for tie in ledger.ties_of(bot)))
        for bot in "abcdef"
    ]
    assert len(set(keys)) > len(set(scores.values()))
    ranked = [key for _, key in sorted(zip(paper.column("rank"), keys, strict=True))]
    assert ranked == sorted(keys, reverse=True)


def test_a_gauntlet_ranks_by_share_of_the_score():
    paper = played(Paper("abcd", format="gauntlet"), "ab", "ac", "da")
    assert (paper.column("score"), paper.column("rank")) == ([2, 0, 0, 1], [2, 3, 3, 1])


@pytest.mark.parametrize(("chosen", "matches"), [("swiss", 6), ("knockout", 4), ("gauntlet", 4)])
def test_the_matches_to_come_include_rounds_not_yet_paired(chosen, matches):
    paper = Paper("abcde", format=chosen)
    for left in range(matches, 0, -1):
        assert paper.standings["remaining"] == left
        fixture = paper.due()[0]
        paper.record(fixture, fixture.bots[0])
    assert paper.standings["status"] == "finished"


def test_the_order_in_which_results_arrive_changes_nothing():
    paper = Paper("abcde", matches=2).finish(lambda bots: bots[0])
    assert standings(Ledger(paper.plan, paper.rounds, paper.results[::-1])) == paper.standings


@pytest.mark.parametrize(
    ("keys", "most"),
    [
        ({"variant": "grasshopper"}, 1),
        ({"variant": "grasshopper", "rules": {"checkers": "4"}, "points": 5}, 1),
        ({"variant": "acey-deucey"}, 15),
        ({"variant": "backgammon", "rules": {"cube": "off"}}, 3),
        ({"variant": "backgammon", "points": 1}, 3),
        ({"variant": "backgammon", "points": 4}, 12),
        ({"variant": "backgammon", "points": 5}, 24),
        ({"variant": "backgammon", "points": 1000}, 192),
        ({"variant": "backgammon"}, 192),
    ],
)
def test_an_interval_of_points_a_game_ends_at_what_a_game_can_be_worth(keys, most):
    paper = Paper("ab", matches=2, **keys)
    paper.play("ab", "a", points=most)
    paper.play("ab", "b", points=most)
    assert paper.column("points_per_game_low") == [-most, -most]
    assert paper.column("points_per_game_high") == [most, most]


def ratings(paper):
    return list(zip(*map(paper.column, ("elo", "elo_low", "elo_high")), strict=True))


@pytest.mark.parametrize("results", [["ab", "ab"], ["ab", "ba", "ac", "ac", "bc", "cb"]])
def test_a_bot_with_no_games_has_no_rating_and_changes_nobody_elses(results):
    bots = sorted(set("".join(results)))
    alone, beside = (played(Paper(each, matches=2), *results) for each in (bots, [*bots, "z"]))
    beside.play("az", "a", ending="no_show")
    assert ratings(beside) == [*ratings(alone), (None, None, None)]


def test_before_any_game_two_bots_have_no_lead():
    comparison = Paper("ab").standings["comparison"]
    assert [comparison[key] for key in ("elo", "elo_low", "elo_high")] == [None] * 3


def test_each_bot_has_its_latest_digest_and_says_whether_it_has_had_another():
    paper = Paper([Entrant(name=name, spec="x.py", digest=name * 64) for name in "ab"] + ["c"])
    paper.rulings.append(Ruling(replace={"bot": "a", "digest": "f" * 64}))
    paper.rulings.append(Ruling(replace={"bot": "b"}))  # allowed, and not yet done
    assert paper.column("digest") == ["f" * 64, "b" * 64, None]
    assert paper.column("replaced") == [True, False, False]


@pytest.mark.parametrize(
    ("kind", "of_the_winner"),
    [
        ("round-robin", {"lead_among_level": 0, "lead_in_points": 3}),
        ("swiss", {"opponents_score": 2, "lead_among_level": 0, "lead_in_points": 2}),
        ("knockout", {}),
    ],
)
def test_each_tie_break_of_the_format_is_given_by_name(kind, of_the_winner):
    rounds = {"rounds": 2} if kind == "swiss" else {}
    paper = Paper("abcd", format=kind, matches=1, **rounds).finish()
    assert paper.column("tie_breaks")[0] == of_the_winner


@pytest.mark.parametrize(("same_dice", "least", "most"), [(True, 93, 100), (False, 0, 85)])
def test_intervals_allow_for_opponents_that_share_their_luck(same_dice, least, most):
    """Between equal bots, the dice alone decide each match, and do so alike in all four ties."""
    random, covered = Random(1), Counter()
    for _ in range(100):
        paper = Paper("abcde", format="gauntlet", matches=30, same_dice=same_dice)
        lucky = [random.random() < 0.5 for _ in range(30)]
        for fixture in paper.due():
            paper.record(fixture, "a" if lucky[fixture.number] else max(fixture.bots))
        for bot in paper.standings["bots"][:2]:
            for key in ("elo", "points_per_game"):
                covered[bot["name"], key] += bot[f"{key}_low"] <= 0 <= bot[f"{key}_high"]
    assert least <= covered["a", "elo"] <= most
    assert least <= covered["a", "points_per_game"] <= most
    assert min(covered["b", "elo"], covered["b", "points_per_game"]) >= 93
