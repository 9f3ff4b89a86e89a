"""A ledger that starts from subtotals must be the same as one that is given every result."""

import contextlib
from random import Random

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.ledger import NO_SUBTOTALS, Ledger
from tests.referee.tournament.paper import DRAW, VOID, Paper
from tests.support.effort import EFFORT


def play_one(paper, random):
    """One of the next few matches, since they end in any order."""
    fixture = random.choice(paper.due()[:5])
    winner = random.choice([*fixture.bots * 3, DRAW, VOID])
    endings = ["aborted", "no_show"] if winner is VOID else ["normal"]
    endings += ["normal", "timeout", "illegal", "no_show"] * (winner in fixture.bots)
    paper.record(fixture, winner, random.choice(endings), points=random.randint(1, 3))


def rule_at_random(paper, random):
    result = random.choice(paper.results)
    bot = random.choice(result.seats).bot
    rulings = [
        {"set": {"clock": "move=2s"}},
        {"rematch": {"match_ids": [result.match_id]}},
        {"award": {"match_id": result.match_id, "winner": random.choice([bot, ""])}},
        {"withdraw": {"bot": bot, "void_results": random.random() < 0.5}},
    ]
    with contextlib.suppress(InputError):
        paper.rule(**random.choices(rulings, [3, 3, 3, 1])[0])


def add_at_random(paper, random):
    plan = paper.ledger.plan
    with contextlib.suppress(InputError):
        if "x" not in plan.bots and random.random() < 0.5:
            paper.carry_on([*plan.bots, "x"])
        elif len(paper.ledger.tie_sizes) < 3:
            paper.carry_on(matches=plan.matches + 2)


def due_in(ledger):
    return [fixture for tie in ledger.ties for fixture in ledger.due(tie)]


@pytest.mark.parametrize(
    ("bots", "keys"),
    [
        ("abc", {"matches": 5}),
        ("abc", {"matches": 6, "paired": True, "format": "gauntlet"}),
        ("abcde", {"matches": 2, "format": "swiss"}),
        ("abcde", {"matches": 2, "paired": True, "format": "knockout"}),
        ("ab", {"matches": 40, "sprt": "0,600"}),
    ],
)
def test_subtotals_taken_at_any_moments_change_nothing(bots, keys):
    for random in map(Random, range(4 * EFFORT)):
        paper, subtotals, summed_up = Paper(bots, **keys), NO_SUBTOTALS, 0
        while paper.due():
            play_one(paper, random)
            if random.random() < 0.1:
                rule_at_random(paper, random)
            if random.random() < 0.04:
                add_at_random(paper, random)
            if not subtotals.still_valid(paper.rulings):
                subtotals, summed_up = NO_SUBTOTALS, 0
            later = paper.results[max(0, summed_up - random.randint(0, 3)) :]  # some twice
            short, whole = (
                Ledger(paper.plan, paper.rounds, later, paper.rulings, subtotals),
                paper.ledger,
            )
            assert standings(short) == standings(whole)
            assert due_in(short) == due_in(whole)
            assert short.subtotals() == whole.subtotals()
            if random.random() < 0.3:
                subtotals, summed_up = short.subtotals(), len(paper.results)


def test_subtotals_keep_only_the_results_that_come_after_a_gap():
    paper = Paper("ab", matches=100, paired=True)
    for fixture in paper.due():
        if fixture.slot != 98:
            paper.record(fixture, "a")
    subtotals = paper.ledger.subtotals()
    assert [tally.matches for tally in subtotals.tallies] == [96]
    assert [result.slot for result in subtotals.loose] == [97, 99, 100]
