"""Cost follows the work. It is counted in function calls, which no other process can change."""

import cProfile
import pstats
import random

import rustworkx

from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.pairing import next_rounds
from tests.referee.tournament.paper import Paper


def calls(function, *arguments):
    profile = cProfile.Profile()
    profile.runcall(function, *arguments)
    return pstats.Stats(profile).total_calls


def field(count, **keys):
    return Paper([f"bot {number}" for number in range(count)], **keys)


def after_one_swiss_round(count):
    paper, chance = field(count, format="swiss"), random.Random(1)
    for fixture in paper.due():
        paper.record(fixture, chance.choice(fixture.bots))
    return paper.ledger


def test_pairing_a_swiss_round_grows_no_faster_than_the_possible_pairs():
    small, large = (calls(next_rounds, after_one_swiss_round(count)) for count in (24, 96))
    assert large < 16 * small


def test_the_solver_which_blocks_every_thread_is_given_one_score_at_a_time(monkeypatch):
    ledger, solve, sizes = after_one_swiss_round(64), rustworkx.max_weight_matching, []

    def counting(graph, **options):
        sizes.append(len(graph))
        return solve(graph, **options)

    monkeypatch.setattr(rustworkx, "max_weight_matching", counting)
    next_rounds(ledger)
    assert sizes == [32, 32]


def test_the_standings_of_a_round_robin_grow_no_faster_than_its_ties():
    small, large = (field(count).finish().ledger for count in (10, 30))
    assert calls(standings, large) / len(large.ties) <= calls(standings, small) / len(small.ties)
