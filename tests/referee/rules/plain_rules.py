"""The moves of docs/reference/rules.md, found slowly and with none of the referee's code.

A side is a Counter of checkers by place: a point's number, "in" or "bar".
"""

import random
from collections import Counter
from typing import NamedTuple

OPTIONS = [
    ("grasshopper", {}),
    ("grasshopper", {"crown_reach": "within-six"}),
    ("grasshopper", {"checkers": "4"}),
    ("acey-deucey", {}),
    ("acey-deucey", {"bear_off": "standard"}),
    ("backgammon", {}),
]
_HOME = range(1, 7)


class Case(NamedTuple):
    position: str
    dice: tuple[int, int] | None
    results: list[str]  # with the seat that acted still first
    actions: list[str] | None  # in the order of the results, where each has only one spelling


def cases(variant, rules, count):
    """The decisions of random games, which are the same each time."""
    chance, found = random.Random(0), []
    while len(found) < count:
        mine = theirs = _start(variant, rules)
        passes = 0
        while theirs and passes < (2 if variant == "grasshopper" else 50):
            dice = None if variant == "grasshopper" else tuple(chance.choices(_HOME, k=2))
            case, results = _solve(variant, rules, mine, theirs, dice)
            found.append(case)
            passes = 0 if results else passes + 1
            theirs, mine = chance.choice(results or [(mine, theirs)])
    return found[:count]


def _solve(variant, rules, mine, theirs, dice):
    """The Case, and its results as pairs of sides."""
    if dice:
        exact = variant == "acey-deucey" and rules.get("bear_off") != "standard"
        actions, results, name = None, _plays(mine, theirs, dice, exact), str
    else:
        moves = dict(_hops(mine, theirs, rules.get("crown_reach") == "within-six"))
        actions, results, name = list(moves), [(side, theirs) for side in moves.values()], _lettered
    texts = [_written(result, name) for result in results]
    return Case(_written((mine, theirs), name), dice, texts, actions), results


def _start(variant, rules):
    if variant == "backgammon":
        return Counter({24: 2, 13: 5, 8: 3, 6: 5})
    return Counter({"in": int(rules.get("checkers", 14)) if variant == "grasshopper" else 15})


def _written(sides, name):
    """In the referee's own spelling: places in the order in which a checker passes them."""
    course = ["in", "bar", *(range(1, 25) if name is _lettered else range(24, 0, -1))]
    words = ([name(p) + f":{s[p]}" * (s[p] > 1) for p in course if p in s] for s in sides)
    return " | ".join(" ".join(side) or "-" for side in words)


def _moved(side, source, target=None):
    return side - Counter([source]) + Counter([target] if target else [])


def _plays(mine, theirs, dice, exact):
    orders = [dice * 2] if dice[0] == dice[1] else [dice, dice[::-1]]
    ends = []  # with the dice that each has used
    for order in orders:
        reached = [(mine, theirs)]
        for used, die in enumerate(order, start=1):
            steps = (after for sides in reached for after in _steps(*sides, die, exact))
            reached = _distinct(steps)
            ends += [((used, sum(order[:used])), sides) for sides in reached]
    most = max((used for used, _ in ends), default=None)
    return _distinct(sides for used, sides in ends if used == most)


def _distinct(positions):
    by_key = {tuple(frozenset(side.items()) for side in sides): sides for sides in positions}
    return list(by_key.values())


def _steps(mine, theirs, die, exact):
    for source in ["bar"] if mine["bar"] else mine:
        target = (25 if source in ("in", "bar") else source) - die
        if target < 1:
            if set(mine) <= set(_HOME) and (target == 0 or (not exact and source == max(mine))):
                yield _moved(mine, source), theirs
        elif theirs[25 - target] < 2:
            hit = _moved(theirs, 25 - target, "bar") if theirs[25 - target] else theirs
            yield _moved(mine, source, target), hit


def _lettered(place):
    return place if place == "in" else f"{'ABCD'[(place - 1) // 6]}{(place - 1) % 6 + 1}"


def _hops(mine, theirs, within_six):
    """Each Grasshopper action, with the mover's side after it."""
    board = mine + theirs
    for source, count in mine.items():
        if source != "in" and source > 18:
            if count == 2:
                yield f"{_lettered(source)}/off", mine - Counter({source: 2})
            elif _is_stranded(mine, source):
                yield f"{_lettered(source)}/out", _moved(mine, source)
            continue
        first = 1 if source == "in" else (source + 5) // 6 * 6 + 1
        for target in range(first, first + 6):
            allowed = not board[target]
            if source != "in":
                reach = range(1, 7) if count == 2 and within_six else [6]
                allowed |= mine[target] == 1 and target - source in reach
                allowed &= count == 2 or all(board[p] < 2 for p in range(source + 1, target))
            if allowed:
                yield f"{_lettered(source)}/{_lettered(target)}", _moved(mine, source, target)


def _is_stranded(mine, single):
    others = list(_moved(mine, single).elements())
    return not others or (
        len(others) == 1 and others[0] in range(13, 25) and others[0] != single - 6
    )
