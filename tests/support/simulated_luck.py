"""Matches whose truth is known, with a good judge of their luck and a wrong one.

A game is won if the bot's lead in skill, the dice and some noise add up to more than 0. A cube
multiplies its points, and now and then a bot forfeits.
"""

import math
from statistics import NormalDist

from barpoint.v1 import game_pb2
from barpoint_referee.match.results import Luck
from barpoint_referee.stats.adjusted_ratings import AdjustedRatings
from barpoint_referee.stats.luck import Adjusted
from barpoint_referee.stats.sprt import POINTS, WINS, Hypotheses, Sprt
from tests.support.simulated import elo_of, result, score_at

STAKES = {1: 0.4, 2: 0.4, 4: 0.16, 8: 0.035, 16: 0.005}
MEAN_STAKE = sum(stake * odds for stake, odds in STAKES.items())
FORFEITS = 0.01  # of the first bot
_NOISE = NormalDist(0, 0.05)
_BOTH = NormalDist(0, math.hypot(1, _NOISE.stdev))


def good(luck, random):
    return luck + random.gauss(0, 0.05)


def wrong(luck, random):
    """It has the sign wrong and the size too, with a lopsided error on top."""
    return -3 * luck + 2 * (random.expovariate(1) - 1)


def match(score, judge, random, slot, dice=None, **options):
    """The first bot's mean score is `score`, and its mean points are those of `points_at`."""
    in_play = score / (1 - FORFEITS)
    skill = _BOTH.inv_cdf(in_play)
    ahead = skill + (random.gauss(0, 1) if dice is None else dice)
    (stake,) = random.choices(list(STAKES), list(STAKES.values()))
    forfeits = random.random() < FORFEITS
    won = not forfeits and ahead + random.gauss(0, _NOISE.stdev) > 0
    luck = judge(_NOISE.cdf(ahead) - in_play, random) * (1 if slot % 2 else -1)
    ending = game_pb2.ENDING_CRASHED if forfeits else None
    played = result(stake if won else -stake, slot, ending=ending, **options)
    return played._replace(luck=Luck(2 * stake * luck, luck))


def pair(score, judge, random, number):
    """Each bot has the dice that the other had, for a while."""
    shared = random.gauss(0, 1)
    second = -0.3 * shared + math.sqrt(1 - 0.3**2) * random.gauss(0, 1)
    return [
        match(score, judge, random, 2 * number + n + 1, d) for n, d in enumerate((shared, second))
    ]


def points_at(score):
    return MEAN_STAKE * (2 * score - 1)


def holds_the_truth(score, judge, random, matches, *, paired):
    """Whether one run's intervals do: that of the Elo, and that of the points."""
    if paired:
        results = [each for n in range(matches // 2) for each in pair(score, judge, random, n)]
    else:
        results = [match(score, judge, random, n + 1, paired=False) for n in range(matches)]
    ratings = AdjustedRatings(["new", "old"], [(["new", "old"], Adjusted().after(results))])
    elo, points = ratings.head_to_head("new"), ratings.points_per_game("new", 16)
    return elo.low <= elo_of(score) <= elo.high, points.low <= points_at(score) <= points.high


def ratings_hold(elos, judge, random, matches):
    """The same for each bot's rating in a round robin. The Elos must average 0."""
    ties = []
    for first, second in ((a, b) for a in elos for b in elos if a < b):
        score, bots = score_at(elos[first] - elos[second]), (first, second)
        results = [
            match(score, judge, random, n + 1, paired=False, bots=bots) for n in range(matches)
        ]
        ties.append((bots, Adjusted().after(results)))
    ratings = AdjustedRatings(list(elos), ties)
    return [ratings.of(bot).low <= elo <= ratings.of(bot).high for bot, elo in elos.items()]


def tested(elo, bounds, metric, judge, random):
    """A finished SPRT between these bounds in Elo, or the points that they come to."""
    low, high = (b if metric == WINS else points_at(score_at(b)) for b in bounds)
    assert metric in (WINS, POINTS)
    test = Sprt(Hypotheses(low, high, metric), "new", adjusted=Adjusted())
    while not test.verdict:
        for each in pair(score_at(elo), judge, random, test.pairs):
            test.add(each)
    return test
