"""Worked positions, and perft counts. Both the real and the plain rules must give them."""

from collections import Counter

import pytest

from barpoint_referee.state import State
from tests.referee.rules.boards import Board, plain_rules_of
from tests.support.effort import EFFORT

STANDARD, WITHIN_SIX = {"bear_off": "standard"}, {"crown_reach": "within-six"}


@pytest.mark.parametrize(
    ("variant", "options", "position", "dice", "results"),
    [
        # The 6 fits only after the 1, and both dice must be used if they can.
        ("backgammon", {}, "20 2 | 11:2", (6, 1), ["13 2 | 11:2"]),
        # Either die fits, but not both: so the higher.
        ("backgammon", {}, "20 | 14:2", (4, 5), ["15 | 14:2"]),
        # One checker reaches one point by two ways, and only one of them hits.
        ("backgammon", {}, "12 | 16", (3, 1), ["8 | 16", "8 | bar"]),
        # Of two on the bar only one can enter, so nothing else moves.
        ("backgammon", {}, "bar:2 13 | 6:2", (6, 2), ["bar 23 13 | 6:2"]),
        # Three steps of a double, and then a closed point.
        ("backgammon", {}, "22 | 15:2", (3, 3), ["13 | 15:2"]),
        # The 6 takes off the highest checker, before the 1 or after it.
        ("backgammon", {}, "4 2 | 1", (6, 1), ["2 | 1", "1 | 1"]),
        ("backgammon", {}, "bar 6 | 5:2 3:2", (5, 3), []),
        # A checker that has not entered holds nothing up, but one on the bar does.
        ("acey-deucey", {}, "in 10 | 6:2 5:2 21:2", (6, 5), ["in 5 | 21:2 6:2 5:2"]),
        ("acey-deucey", {}, "in bar | 4:2 8:2", (4, 2), ["in 19 | 8:2 4:2"]),
        # Bearing off takes the exact die, unless the rule is standard.
        ("acey-deucey", {}, "3 | in", (6, 5), []),
        ("acey-deucey", {}, "4 2 | in", (6, 2), ["4 | in", "2:2 | in"]),
        ("acey-deucey", STANDARD, "4 2 | in", (6, 2), ["- | in", "2 | in"]),
        # A single checker stops short of a wall, which a crown crosses.
        ("grasshopper", {}, "B6 | C3:2", None, ["C1 | C3:2", "C2 | C3:2"]),
        (
            *("grasshopper", {}, "C1:2 | C2:2 D1 D2 D3 D4 D5", None),
            ["C1 D6 | C2:2 D1 D2 D3 D4 D5"],
        ),
        # A wall is built from exactly six behind, or by a crown from within six.
        ("grasshopper", {}, "C2 D1 D2 | D3:2", None, ["D1 D2:2 | D3:2"]),
        ("grasshopper", {}, "C2:2 D1 | D2 D3 D4 D5 D6", None, []),
        (
            *("grasshopper", WITHIN_SIX, "C2:2 D1 | D2 D3 D4 D5 D6", None),
            ["C2 D1:2 | D2 D3 D4 D5 D6"],
        ),
        # Two singles in D can never make a wall, so either may be discarded.
        ("grasshopper", {}, "D1 D4 | in", None, ["D1 | in", "D4 | in"]),
        ("grasshopper", {}, "D3:2 | in scored", None, ["- scored | in"]),
    ],
)
def test_a_position_has_exactly_these_results(variant, options, position, dice, results):
    assert Board(variant, position, dice, **options).results == set(results)
    rules = plain_rules_of(variant, options)
    games = [game for _, game in rules.choices(rules.read(position, dice))]
    assert {rules.write(g.then_other("") if g.seat else g) for g in games} == set(results)


CROWNS = "B4:2 C1 C3 D1 | in C2:2 D4:2 scored"
PERFT = pytest.mark.parametrize(
    ("variant", "options", "position", "dice", "counts"),
    [  # With no position, it is the start after a roll of 3-1 for first move.
        ("grasshopper", {}, None, None, [6, 30, 300, 2_880, 34_920, 422_640]),
        ("grasshopper", {"checkers": "4"}, "in B2 C2:2 | B1:2 C5 D5", None, [12, 114, 1183, 9475]),
        ("grasshopper", {}, CROWNS, None, [5, 53, 248, 2083, 7611]),
        ("grasshopper", WITHIN_SIX, CROWNS, None, [7, 75, 376, 3199, 11_403]),
        ("acey-deucey", {}, None, None, [21, 60, 1230, 3682]),
        ("acey-deucey", {}, "in bar 4 | 4:2 2:2 1", (2, 1), [2, 12, 32, 672]),
        ("acey-deucey", {}, "bar 4 | 3:2 2:2 1", (2, 1), [1, 6, 26, 155]),
        ("acey-deucey", {"bonus": "always"}, "bar 4 | 3:2 2:2 1", (2, 1), [1, 6, 26, 150]),
        ("acey-deucey", {}, "7 3:2 | 5 2", (6, 1), [2, 42, 94, 1257, 8343]),
        ("acey-deucey", STANDARD, "7 3:2 | 5 2", (6, 1), [2, 42, 70, 876, 1216]),
        ("backgammon", {}, None, None, [16, 32, 368, 7795]),
        ("backgammon", {"cube": "off"}, None, None, [16, 336, 7459]),
        ("backgammon", {}, "bar 8 6:2 | 20 6:2 4 3:2", (4, 4), [6, 12, 138, 894, 2380, 19_575]),
        ("backgammon", {"cube": "off"}, "6 4 1 | 23 3", (5, 2), [2, 42, 94, 1559, 2460]),
    ],
)


def perft(start, following, count_following, depth):
    """How many sequences there are of 1, 2 and more steps: actions, or one of the 21 rolls."""
    ways, counts = Counter([start]), [count_following(start)]
    while len(counts) < depth:
        before, ways = ways, Counter()
        for state, times in before.items():
            for after in following(state):
                ways[after] += times
        counts.append(sum(times * count_following(state) for state, times in ways.items()))
    return counts


def following_states(state):
    rolled = [state.after_roll(roll.dice) for roll in state.rolls]
    return rolled or [state.after(index) for index in range(state.action_count)]


def count_following_states(state):
    return len(state.rolls) or state.action_count


@PERFT
def test_perft(variant, options, position, dice, counts):
    if position:
        start = State.from_text(variant, position, dice, options)
    else:
        start = State.start(variant, (3, 1), options)
    assert perft(start, following_states, count_following_states, len(counts)) == counts


@PERFT
def test_perft_of_the_plain_rules(variant, options, position, dice, counts):
    """They are slow, so they count the longer sequences only with more effort."""
    rules = plain_rules_of(variant, options)
    start = rules.read(position, dice) if position else rules.first((3, 1))
    wanted = counts if EFFORT > 1 else [count for count in counts if count < 2000]
    found = perft(rules.settled(start), rules.following, rules.count_following, len(wanted))
    assert found == wanted
