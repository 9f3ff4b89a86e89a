"""Carrying a tournament on with more matches, or with a late entrant."""

from collections import Counter
from itertools import combinations

import pytest

from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee.errors import InputError
from tests.referee.tournament.paper import DRAW, Paper


def meetings(paper):
    """How often each two bots have played, with the first of them in seat 0."""
    return Counter(tuple(seat.bot for seat in result.seats) for result in paper.results)


def assert_slots_are_distinct(paper):
    places = [(result.round, result.slot) for result in paper.results]
    assert len(set(places)) == len(places) == paper.standings["matches"]


@pytest.mark.parametrize(("sizes", "paired"), [((1, 3, 4), False), ((2, 6, 8), True)])
def test_each_tie_of_a_round_robin_goes_on_where_it_ended(sizes, paired):
    paper = Paper("abcd", matches=sizes[0], paired=paired).finish()
    for size in sizes[1:]:
        so_far = paper.standings["matches"]
        standings = paper.carry_on(matches=size).standings
        assert (standings["status"], standings["matches"]) == ("unfinished", so_far)
        assert standings["remaining"] == len(paper.due()) == 6 * size - so_far
        paper.finish()

    assert_slots_are_distinct(paper)
    assert set(meetings(paper).values()) == {sizes[-1] // 2}
    if paired:
        pairs = Counter((r.round, r.pair, *sorted(s.bot for s in r.seats)) for r in paper.results)
        assert set(pairs.values()) == {2}
    standings = paper.standings
    assert (standings["extended_from"], standings["matches_per_tie"]) == (sizes[0], sizes[-1])
    last = f"extended from {sizes[1]} to {sizes[2]} matches a tie"
    assert [ruling["text"] for ruling in standings["rulings"]][1:] == [last]


@pytest.mark.parametrize("keys", [{}, {"format": "gauntlet", "same_dice": True}])
def test_an_extended_run_of_one_tie_a_round_is_one_that_was_planned_so(keys):
    bots = "abc" if keys else "ab"
    extended = Paper(bots, matches=4, paired=True, **keys).carry_on(matches=10)
    assert extended.due() == Paper(bots, matches=10, paired=True, **keys).due()


def test_the_same_plan_again_adds_nothing():
    paper = Paper("ab", matches=2).carry_on("abc", matches=4)
    assert [ruling.WhichOneof("kind") for ruling in paper.carry_on().rulings] == ["extend", "enter"]


def test_an_extended_run_says_that_it_may_be_less_sure():
    paper = Paper("ab", matches=2).finish().carry_on(matches=4).finish()
    assert "The run was extended from 2 matches: " in paper.standings["comparison"]["conclusion"]


def test_an_sprt_goes_on_until_it_has_a_verdict_and_no_further():
    paper = Paper("ab", sprt="0,200", matches=4).finish()
    assert (paper.standings["status"], paper.ledger.sprt.verdict) == ("finished", "")
    paper.carry_on(matches=100)
    while fixtures := paper.due():
        paper.record(fixtures[0], "a", points=len(paper.results) + 1)

    assert paper.standings["comparison"]["conclusion"].endswith("keep it.")
    assert paper.standings["matches"] == 2 * paper.ledger.sprt.pairs < 100
    with pytest.raises(InputError, match="its SPRT has a verdict, which is final"):
        paper.carry_on(matches=200)


@pytest.mark.parametrize("begun", [False, True])
@pytest.mark.parametrize("kind", ["round-robin", "gauntlet"])
def test_late_entrants_play_all_whom_they_would_have_played(kind, begun):
    paper = Paper("abc", format=kind, matches=2)
    if begun:
        paper.play("ab", "a")
    paper.carry_on("axbc", matches=4).carry_on("axbcy")
    whole = Paper("abcxy", format=kind, matches=4).finish()
    assert paper.standings["remaining"] == len(whole.results) - begun

    paper.finish()

    assert_slots_are_distinct(paper)
    assert meetings(paper) == meetings(whole)
    assert paper.column("name") == [*"abcxy"]
    assert paper.column("rank") == whole.column("rank")
    first = paper.plan.rounds + 1
    assert paper.standings["late_entrants"] == {"x": first, "y": first + 1}
    assert paper.standings["rulings"][-1]["text"] == f"y entered late, in round {first + 1}"


def test_a_late_entrant_gets_the_walkovers_that_the_others_got():
    paper = Paper("abc", matches=2)
    paper.due()
    paper.rule(withdraw={"bot": "c"})
    assert paper.finish(lambda bots: DRAW).carry_on("abx").standings["remaining"] == 4
    paper.finish(lambda bots: DRAW)
    assert paper.column("score") == [4, 4, 0, 4]


def test_a_late_entrant_has_its_clock_and_digest_and_takes_rulings():
    late = Entrant(name="x", spec="x.py", digest="d1", clock="move=1s")
    paper = Paper("ab").finish().carry_on(["a", "b", late])
    assert paper.standings["clock_for"] == {"x": "move=1s"}
    assert (paper.ledger.plan.started, paper.ledger.digests) == ({"x"}, {"x": "d1"})
    late.digest = "d2"
    with pytest.raises(InputError, match="the code of 'x' has changed"):
        paper.carry_on(["a", "b", late])
    paper.rule(withdraw={"bot": "X"})
    assert paper.column("withdrawn") == [False, False, True]


def test_a_swiss_takes_an_entrant_from_its_next_round_and_gives_it_a_game():
    paper = Paper("abcd", format="swiss", rounds=3)
    paper.play("ac", "a")
    paper.carry_on("abcdx")
    assert [set(fixture.bots) for fixture in paper.due()] == [{"b", "d"}]

    paper.finish()

    assert paper.standings["late_entrants"] == {"x": 2}
    assert [any("x" in tie for tie in each.ties) for each in paper.rounds[:2]] == [False, True]
    assert len(paper.rounds) == 3
    assert max(Counter(map(frozenset, meetings(paper))).values()) == 1
    with pytest.raises(InputError, match="'y' is new: every round is already paired"):
        paper.carry_on("abcdxy")


SAME_DICE = {"format": "gauntlet", "same_dice": True, "variant": "backgammon", "sandbox": True}
STARTED = [Entrant(name=name, spec="greedy") for name in "abx"]


@pytest.mark.parametrize(
    ("first", "keys", "bots", "changes", "words"),
    [
        ("ab", {"matches": 4}, "ab", {"matches": 2}, "matches was 4 and is now 2: it can only be"),
        ("ab", {"matches": 2}, "ab", {"matches": 4, "points": 3}, "points was 0 and is now 3"),
        ("abc", {"format": "knockout"}, "abc", {"matches": 3}, "a knockout is paired by"),
        ("abc", {"format": "knockout"}, "abcx", {}, "'x' is new: a knockout's bracket is fixed"),
        ("abc", {"format": "gauntlet"}, "xabc", {}, "first bot is now 'x': put 'a' first again"),
        ("ab", {}, "ab", {"matches": 2, "paired": True}, "raise matches, keep paired = false"),
        ("abc", {"format": "gauntlet"}, "abc", {"same_dice": True}, "same_dice was false"),
        ("abc", {}, "abcA", {}, "'A' is new: its name is too like 'a'"),
        ("ab", {}, "ax", {}, "'x' is new, and 'b' is gone: that cannot change"),
        ("abc", {}, "acxb", {}, "the bots are in another order"),
        (STARTED[:2], SAME_DICE, STARTED, {}, "its dice can be read in the logs so far"),
    ],
)
def test_what_would_change_the_meaning_of_earlier_matches_is_refused(
    first, keys, bots, changes, words
):
    paper = Paper(first, **keys)
    with pytest.raises(InputError, match=words):
        paper.carry_on(bots, **changes)
    assert paper.rulings == []


def test_new_code_may_have_read_shared_dice_so_it_needs_trust_beside_a_ruling():
    old, new = ([*STARTED[:2], Entrant(name="x", spec="x.py", digest=code)] for code in "12")
    paper = Paper(old, **SAME_DICE)
    paper.rule(replace={"bot": "x"})
    with pytest.raises(InputError, match="'x' has changed: its dice can be read in the logs"):
        paper.carry_on(new)
    assert paper.carry_on(new, trusted=True).ledger.replaced == {"x"}


def test_a_withdrawn_bot_still_holds_its_place_in_an_sprt_and_in_a_full_field():
    test = Paper("ab", sprt="0,5")
    full = Paper(["".join(pair) for pair in combinations("abcdefghijklmnopqrstuvwx", 2)][:256])
    for paper, words in ((test, "an SPRT compares the two"), (full, "at most 256 bots")):
        *others, last = paper.plan.bots
        paper.rule(withdraw={"bot": last})
        with pytest.raises(InputError, match=words):
            paper.carry_on([*others, "late"])


@pytest.mark.parametrize("ruling", [{"extend": {"matches": 9}}, {"enter": {"bot": {"name": "x"}}}])
def test_only_a_plan_can_ask_for_these_rulings(ruling):
    with pytest.raises(InputError, match="make that change in the tournament's plan"):
        Paper("ab").rule(**ruling)
