"""Results drawn from known odds, to hold the statistics against."""

import math
from collections import Counter
from itertools import count

from barpoint.v1 import game_pb2
from barpoint_referee.match.results import MatchResult, SeatResult
from barpoint_referee.stats.samples import sample_of

_ids = count()


def result(lead, slot=1, *, paired=True, bots=("new", "old"), games=1, ending=None, length=None):
    """A match that the first of `bots` ends `lead` points ahead. Seats alternate by slot."""
    number = next(_ids)
    seats = [
        SeatResult(bot, max(sign * lead, 0), length or number)
        for bot, sign in zip(bots, (1, -1), strict=True)
    ]
    first, second = seats if slot % 2 else reversed(seats)
    won = game_pb2.RESULT_WIN_SEAT_0 if first.score else game_pb2.RESULT_WIN_SEAT_1
    return MatchResult(
        str(number),
        (first, second),
        won if lead else game_pb2.RESULT_DRAW,
        ending or game_pb2.ENDING_NORMAL,
        games,
        round=1,
        slot=slot,
        pair=(slot + 1) // 2 * paired,
    )


def results(leads, **options):
    return [result(lead, slot, **options) for slot, lead in enumerate(leads, start=1)]


def elo_of(score):
    return 400 * math.log10(score / (1 - score))


def score_at(elo):
    return 1 / (1 + 10 ** (-elo / 400))


# Odds map the leads in one sample, a match or a pair, to their chance.


def single(score, draws=0.0):
    return {(1,): score - draws / 2, (0,): draws, (-1,): 1 - score - draws / 2}


def pairs(score, splits):
    return {(1, 1): score - splits / 2, (1, -1): splits, (-1, -1): 1 - score - splits / 2}


def cubed(score):
    """Games worth up to 32 points."""
    stakes = {1: 0.38, 2: 0.38, 4: 0.17, 8: 0.05, 16: 0.015, 32: 0.005}
    sides = {1: score, -1: 1 - score}
    return {(side * stake,): p * q for side, p in sides.items() for stake, q in stakes.items()}


def twice(odds):
    return {one + other: p * q for one, p in odds.items() for other, q in odds.items()}


def mean_lead(odds):
    return sum(chance * sum(leads) / len(leads) for leads, chance in odds.items())


def estimates(estimate, random, odds, samples, runs):
    """What `estimate` makes of each run's samples. Runs that come out the same share the work."""
    made, chances = [sample_of(results(leads)) for leads in odds], list(odds.values())
    drawn = (Counter(random.choices(made, chances, k=samples)) for _ in range(runs))
    for counts, times in Counter(frozenset(each.items()) for each in drawn).items():
        yield from [estimate(Counter(dict(sorted(counts))))] * times
