"""The referee's rules agree with the plain ones, from the start and from random positions."""

import random

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.rules.game import Cube, Stakes
from barpoint_referee.rules.variants import VARIANTS, make_variant
from tests.referee.rules import plain_rules as plain
from tests.referee.rules.boards import plain_rules_of
from tests.support.effort import EFFORT

POSITIONS = 50 * EFFORT
DECISIONS_FROM_EACH = 4
EACH_OPTION = [
    pytest.param(name, {key: value}, id=f"{name} {key}={value}")
    for name, variant in VARIANTS.items()
    for key, option in variant.options.items()
    for value in option.values
    if value != option.default
]


def summary(variant, game):
    cube, waits_for = game.stakes.cube or Cube(), game.phase.name.lower()
    position = variant.notation.write(game.position)
    return position, game.seat, waits_for, game.dice, game.dice_named, *cube, game.result


def plain_summary(rules, game):
    waiting = game.waits_for, game.dice, game.named
    return rules.write(game), game.seat, *waiting, game.cube, game.owner, game.result


def play_both(variant, game, rules, plain_game, luck, decisions):
    """Make the same random choices under both rules, and compare all that could be chosen."""
    for _ in range(decisions):
        if plain_game.waits_for == "roll":
            dice = roll(luck)
            game, plain_game = variant.after_roll(game, dice), plain_game.then("move", dice=dice)
        assert summary(variant, game) == plain_summary(rules, plain_game)
        if plain_game.result:
            return
        actions, choices = variant.actions(game), rules.choices(plain_game)
        games = [variant.after_action(game, actions, index) for index in range(len(actions))]
        found = {summary(variant, after): index for index, after in enumerate(games)}
        wanted = [plain_summary(rules, after) for _, after in choices]
        where = f"{rules.write(plain_game)} with {plain_game.dice}"
        assert (set(found), len(actions)) == (set(wanted), len(choices)), where
        for (text, _), after in zip(choices, wanted, strict=True):
            assert text in (None, actions.text(found[after])), where
        if choices:
            playing_on = [n for n, (_, after) in enumerate(choices) if not after.result]
            number = luck.choice(playing_on or [0])
            game, plain_game = games[found[wanted[number]]], choices[number][1]
        else:
            game, plain_game = variant.after_pass(game), rules.passed(plain_game)
    assert not plain_game.result or game.result == plain_game.result


def roll(luck):
    """With far more than its share of 1-2."""
    return luck.choice([(1, 2), (2, 1)] * 4 + plain.ROLLS + [dice[::-1] for dice in plain.ROLLS])


def random_position(rules, luck):
    """Few points a side, close together: so with blocks, hits, walls and bearing off."""
    has_reserve = plain.IN in rules.start
    if rules.has_dice:
        stretches = [range(1, 7), range(1, 9), range(1, 26 + has_reserve), range(17, 26)]
    else:
        stretches = [range(13, 25), range(7, 20), [*range(1, 25), plain.IN, plain.IN]]
    sides = []
    for _ in range(2):
        places = luck.sample(luck.choice(stretches), luck.randint(1, 6))
        checkers = [place for place in places for _ in range(luck.choice([1, 1, 2, 2]))]
        if rules.has_dice and luck.random() < 0.5:  # it has borne off nothing
            checkers += checkers[:1] * len(rules.start)
        sides.append(tuple(sorted(checkers[: len(rules.start)])))
    if rules.has_dice:
        return plain.Game(*sides, dice=roll(luck))
    return plain.Game(*sides, scorer=luck.choice([None, 0, 1]))


def play_from_many_positions(variant, rules):
    luck, played = random.Random(1), 0
    play_from_the_start(variant, rules, luck, DECISIONS_FROM_EACH)
    while played < POSITIONS:
        plain_game = random_position(rules, luck)
        try:
            position = variant.read_position(rules.write(plain_game))
        except InputError:
            continue  # such as with both sides on one point
        game = variant.at(position, plain_game.dice)
        play_both(variant, game, rules, plain_game, luck, DECISIONS_FROM_EACH)
        played += 1


def play_from_the_start(variant, rules, luck, decisions):
    game = variant.start(0, (4, 2), variant.next_stakes(Stakes(), (0, 0)))
    play_both(variant, game, rules, rules.first((4, 2)), luck, decisions)


@pytest.mark.parametrize("name", VARIANTS)
def test_they_agree_from_the_start(name):
    """With more effort, to the end of each game."""
    for luck in map(random.Random, range(EFFORT)):
        play_from_the_start(make_variant(name), plain_rules_of(name, {}), luck, 50 * EFFORT)


@pytest.mark.parametrize(("name", "options"), [*((name, {}) for name in VARIANTS), *EACH_OPTION])
def test_they_agree_from_random_positions(name, options):
    play_from_many_positions(make_variant(name, options), plain_rules_of(name, options))


@pytest.mark.parametrize(("name", "options"), EACH_OPTION)
def test_those_positions_would_show_an_option_that_was_ignored(name, options):
    with pytest.raises(AssertionError):
        play_from_many_positions(make_variant(name), plain_rules_of(name, options))
