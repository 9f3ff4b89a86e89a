"""The rules of a single game, written slowly and plainly, with none of the referee's code.

A side is a sorted tuple with the place of each checker that is not off.
"""

import random
from collections import Counter
from typing import NamedTuple

IN, BAR = 26, 25
HOME = DIE = range(1, 7)
QUARTER_C, QUARTER_D = range(13, 19), range(19, 25)
ROLLS = [(high, low) for high in DIE for low in range(1, high + 1)]
STARTS = {
    "grasshopper": (IN,) * 14,
    "acey-deucey": (IN,) * 15,
    "backgammon": (6,) * 5 + (8,) * 3 + (13,) * 5 + (24,) * 2,
}


class Game(NamedTuple):
    mine: tuple[int, ...]  # of the seat that is to roll or act
    theirs: tuple[int, ...]
    seat: int = 0
    waits_for: str = "move"  # or roll, name_double, offer_cube, answer_cube or over
    dice: tuple[int, int] | None = None
    named: bool = False
    cube: int = 1
    owner: int | None = None
    scorer: int | None = None  # the seat that scored last
    result: tuple[int | None, int] | None = None  # the winner and the points

    def then(self, waits_for, **changes):
        """The same seat goes on."""
        return self._replace(**{"waits_for": waits_for, "dice": None, "named": False, **changes})

    def then_other(self, waits_for, **changes):
        swapped = self._replace(mine=self.theirs, theirs=self.mine, seat=1 - self.seat)
        return swapped.then(waits_for, **changes)


def moved(side, source, target=None):
    checkers = list(side)
    checkers.remove(source)
    return tuple(sorted([*checkers, target] if target else checkers))


class Rules:
    """A variant has `choices(game)`, a list of each action's text and the game after it.

    The text is None for a play with dice, which has many spellings.
    """

    has_dice = True
    course = (IN, BAR, *range(24, 0, -1))

    def name(self, place):
        return {IN: "in", BAR: "bar"}.get(place, str(place))

    def write(self, game):
        sides = []
        for seat, side in ((game.seat, game.mine), (1 - game.seat, game.theirs)):
            places = sorted(set(side), key=self.course.index)
            words = [self.name(p) + (f":{n}" if (n := side.count(p)) > 1 else "") for p in places]
            sides.append(" ".join((words or ["-"]) + ["scored"] * (game.scorer == seat)))
        return " | ".join(sides)

    def read(self, text, dice=None):
        places = {self.name(place): place for place in self.course}
        sides, scorer = [[], []], None
        for seat, words in enumerate(text.split("|")):
            for word in words.split():
                name, _, count = word.partition(":")
                if name == "scored":
                    scorer = seat
                elif name != "-":
                    sides[seat] += [places[name]] * int(count or 1)
        return Game(*(tuple(sorted(side)) for side in sides), dice=dice, scorer=scorer)

    def following(self, game):
        """The games after each roll or action, with every pass made."""
        if game.waits_for == "roll":
            return [self.settled(game.then("move", dice=roll)) for roll in ROLLS]
        return [] if game.result else [self.settled(after) for _, after in self.choices(game)]

    def count_following(self, game):
        if game.waits_for == "roll":
            return len(ROLLS)
        return 0 if game.result else len(self.choices(game))

    def settled(self, game):
        while game.waits_for == "move" and not self.choices(game):
            game = self.passed(game)
        return game


class Grasshopper(Rules):
    has_dice = False
    course = (IN, *range(1, 25))

    def __init__(self, start, checkers=None, crown_reach="six"):
        self.start = (IN,) * int(checkers) if checkers else start
        self.crown_reach = {"six": [6], "within-six": range(1, 7)}[crown_reach]

    def name(self, place):
        return "in" if place == IN else f"{'ABCD'[(place - 1) // 6]}{(place - 1) % 6 + 1}"

    def first(self, _opening_roll):
        return Game(self.start, self.start)

    def choices(self, game):
        found = []
        for source in set(game.mine):
            if source not in QUARTER_D:
                for target in self._targets(game, source):
                    after = game._replace(mine=moved(game.mine, source, target))
                    found.append((source, self.name(target), after.then_other("move")))
            elif game.mine.count(source) == 2:
                after = game._replace(mine=moved(moved(game.mine, source), source))
                if game.scorer == game.seat:
                    found.append((source, "off", after.then("over", result=(game.seat, 1))))
                else:
                    found.append((source, "off", after.then_other("move", scorer=game.seat)))
            elif self._is_stranded(game.mine, source):
                after = game._replace(mine=moved(game.mine, source))
                found.append((source, "out", after.then_other("move")))
        return [(f"{self.name(source)}/{target}", after) for source, target, after in found]

    def passed(self, game):
        other = game.then_other("move")
        return other if self.choices(other) else game.then("over", result=(None, 0))

    def _targets(self, game, source):
        board = Counter(game.mine + game.theirs)
        if source == IN:
            return [point for point in range(1, 7) if not board[point]]
        is_crown, first = board[source] == 2, (source + 5) // 6 * 6 + 1
        reach = self.crown_reach if is_crown else [6]
        return [
            target
            for target in range(first, first + 6)
            if not board[target] or (game.mine.count(target) == 1 and target - source in reach)
            if is_crown or all(board[point] < 2 for point in range(source + 1, target))
        ]

    def _is_stranded(self, side, single):
        match moved(side, single):
            case ():
                return True
            case (other,):
                return other in QUARTER_D or (other in QUARTER_C and other != single - 6)
        return False


class AceyDeucey(Rules):
    def __init__(self, start, bear_off="exact", bonus="if-played"):
        self.start = start
        self.exact = {"exact": True, "standard": False}[bear_off]
        self.always = {"if-played": False, "always": True}[bonus]

    def first(self, _opening_roll):
        return Game(self.start, self.start, waits_for="roll")

    def choices(self, game):
        if game.waits_for == "name_double":
            return [(f"{n}-{n}", game.then("move", dice=(n, n), named=True)) for n in DIE]
        in_full, games = plays(game, self.exact)
        return [(None, self._after_play(after, in_full)) for after in games]

    def passed(self, game):
        return self._after_play(game, in_full=False)

    def _after_play(self, game, in_full):
        if not game.mine:
            return game.then("over", result=(game.seat, len(game.theirs)))
        if (in_full or self.always) and game.named:
            return game.then("roll")
        if (in_full or self.always) and sorted(game.dice) == [1, 2]:
            return game.then("name_double")
        return game.then_other("roll")


class Backgammon(Rules):
    def __init__(self, start, cube="on"):
        self.start = start
        self.has_cube = {"on": True, "off": False}[cube]

    def first(self, opening_roll):
        return Game(self.start, self.start, dice=opening_roll)

    def choices(self, game):
        if game.waits_for == "offer_cube":
            return [("roll", game.then("roll")), ("double", game.then_other("answer_cube"))]
        if game.waits_for == "answer_cube":
            return [
                ("take", game.then_other("roll", cube=2 * game.cube, owner=game.seat)),
                ("drop", game.then("over", result=(1 - game.seat, game.cube))),
            ]
        _, games = plays(game, exact=False)
        return [(None, self.passed(after) if after.mine else self._won(after)) for after in games]

    def passed(self, game):
        may_double = self.has_cube and game.owner != game.seat and game.cube < 64
        return game.then_other("offer_cube" if may_double else "roll")

    def _won(self, game):
        times = 1
        if len(game.theirs) == len(self.start):
            times = 3 if any(place == BAR or 25 - place in HOME for place in game.theirs) else 2
        return game.then("over", result=(game.seat, times * game.cube))


def plays(game, exact):
    """Whether the whole roll can be played, and the game with each position that a play leaves."""
    first, second = game.dice
    orders = [[first] * 4] if first == second else [[first, second], [second, first]]
    ends = {}  # by the number of dice used, and then their sum
    for order in orders:
        reached = {(game.mine, game.theirs)}
        for used, die in enumerate(order, start=1):
            reached = {after for sides in reached for after in steps(*sides, die, exact)}
            if reached:
                ends.setdefault((used, sum(order[:used])), set()).update(reached)
    if not ends:
        return False, []
    most = max(ends)
    games = [game._replace(mine=mine, theirs=theirs) for mine, theirs in sorted(ends[most])]
    return most[0] == len(orders[0]), games


def steps(mine, theirs, die, exact):
    for source in {BAR} if BAR in mine else set(mine):
        target = (25 if source in (IN, BAR) else source) - die
        if target < 1:
            if max(mine) in HOME and (target == 0 or (not exact and source == max(mine))):
                yield moved(mine, source), theirs
        elif 25 - target not in theirs:
            yield moved(mine, source, target), theirs
        elif theirs.count(25 - target) == 1:
            yield moved(mine, source, target), moved(theirs, 25 - target, BAR)


PLAIN = {"grasshopper": Grasshopper, "acey-deucey": AceyDeucey, "backgammon": Backgammon}


def plain_rules(variant, options):
    return PLAIN[variant](STARTS[variant], **options)


# Questions and answers for `barpoint legal`

OPTIONS = [  # those that change what is legal
    ("grasshopper", {}),
    ("grasshopper", {"crown_reach": "within-six"}),
    ("grasshopper", {"checkers": "4"}),
    ("acey-deucey", {}),
    ("acey-deucey", {"bear_off": "standard"}),
    ("backgammon", {}),
]


class Case(NamedTuple):
    position: str
    dice: tuple[int, int] | None
    results: list[str]  # with the seat that acted still first
    actions: list[str] | None  # in the order of the results, where each has only one spelling


def cases(variant, options, count):
    """The moves of random games, which are the same each time. No position says who scored."""
    rules, luck, found = plain_rules(variant, options), random.Random(0), []

    def write(game, seat):
        seen = game if game.seat == seat else game.then_other("")
        return rules.write(seen._replace(scorer=None))

    game = rules.first((2, 1))
    while len(found) < count:
        if game.waits_for == "roll":
            game = game.then("move", dice=luck.choice(ROLLS))
        choices = rules.choices(game)
        if game.waits_for == "move":
            results = [write(after, game.seat) for _, after in choices]
            actions = None if rules.has_dice else [action for action, _ in choices]
            found.append(Case(write(game, game.seat), game.dice, results, actions))
        playing_on = [after for action, after in choices if action != "drop"]
        game = luck.choice(playing_on) if choices else rules.passed(game)
        if game.result:
            game = rules.first((2, 1))
    return found
