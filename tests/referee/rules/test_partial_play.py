"""Building an action one checker at a time, as a person does."""

import random

import pytest

from barpoint_referee.errors import IllegalActionError, InputError
from barpoint_referee.rules.variants import VARIANTS, make_variant
from tests.referee.rules import plain_rules as plain
from tests.referee.rules.boards import Board, plain_rules_of
from tests.referee.rules.test_plain_rules import EACH_OPTION, random_position, roll
from tests.support.effort import EFFORT

POSITIONS = 40 * EFFORT
MOST_ORDERS = 40 * EFFORT  # a double can have thousands


def hemmed_in(luck):
    """Few checkers behind many closed points, so that often only a part of the roll will do."""
    mine = luck.choices(range(16, 26), k=luck.randint(1, 3))
    closed = [25 - point for point in luck.sample(range(10, 22), 7) if point not in mine]
    return plain.Game(tuple(sorted(mine)), tuple(sorted(closed * 2)), dice=roll(luck))


def plain_orders(rules, game):
    """Each way to make a legal play, as the position and the die of each step."""

    def onward(sides, dice):
        steps = [(after, die) for die in set(dice) for after in plain.steps(*sides, die, exact)]
        for after, die in steps:
            left = list(dice)
            left.remove(die)
            written = rules.write(plain.Game(*after))
            yield from (((written, die), *rest) for rest in onward(after, left))
        if not steps:
            yield ()

    exact = getattr(rules, "exact", False)
    legal = {rules.write(after) for after in plain.plays(game, exact)[1]}
    dice = game.dice * (2 if game.dice[0] == game.dice[1] else 1)
    return {way for way in onward(game[:2], dice) if way and way[-1][0] in legal}


def built_orders(variant, actions, picks=(), way=()):
    """The same by every pick, each with the index that it ends in."""
    built = actions.build(picks)
    assert len(built.made) == len(picks)
    if picks:
        way = (*way, (variant.notation.write(built.position), built.made[-1].die))
        assert (built.action is None) == bool(built.choices), "a dead end, or an end too soon"
    if built.action is not None:
        assert actions.outcome(built.action) == built.position
        assert actions.find(" ".join(move.text for move in built.made)) == built.action
        yield way, built.action
    for pick in range(len(built.choices)):
        yield from built_orders(variant, actions, (*picks, pick), way)


@pytest.mark.parametrize(("name", "options"), [*((name, {}) for name in VARIANTS), *EACH_OPTION])
def test_every_order_of_every_legal_action_is_offered_and_nothing_else(name, options):
    variant, rules = make_variant(name, options), plain_rules_of(name, options)
    luck, tried = random.Random(f"{name} {options}"), 0
    while tried < POSITIONS:
        game = hemmed_in(luck) if rules.has_dice and tried % 2 else random_position(rules, luck)
        try:
            position = variant.read_position(rules.write(game))
        except InputError:
            continue  # such as with both sides on one point
        wanted = plain_orders(rules, game) if rules.has_dice else None
        if len(wanted or ()) > MOST_ORDERS:
            continue
        actions = variant.actions(variant.at(position, game.dice))
        found, where = list(built_orders(variant, actions)), (rules.write(game), game.dice)
        assert {index for _, index in found} == set(range(len(actions))), where
        assert wanted is None or sorted(way for way, _ in found) == sorted(wanted), where
        tried += 1


def offered(board, *picks):
    return [move.text for move in board.choices.build(picks).choices]


def test_the_higher_die_is_played_if_only_one_can_be():
    assert offered(Board("backgammon", "24 | 8:2", (6, 1))) == ["24/18"]


def test_a_move_that_would_leave_the_other_die_unplayed_is_not_offered():
    board = Board("backgammon", "24 8 | 7:2 8:2 24:2", (6, 1))
    assert offered(board) == ["24/23", "8/2"]
    assert (offered(board, 0), offered(board, 1)) == (["8/2"], ["24/23"])


def test_a_move_says_where_its_checker_goes_and_whether_it_hits():
    entering = Board("backgammon", "bar | 3", (3, 1)).choices.build([]).choices
    assert entering == [(25, 24, "bar/24", 1), (25, 22, "bar/22*", 3)]
    (leaving,) = Board("backgammon", "2 | 3", (6, 6)).choices.build([]).choices
    assert leaving == (2, 0, "2/off", 6)


@pytest.mark.parametrize("picks", [[-1], [99], [0, 0, 0]])
@pytest.mark.parametrize("board", [("backgammon", "24 | 8", (2, 1)), ("grasshopper", "in | in")])
def test_a_pick_that_was_not_offered_is_refused(board, picks):
    with pytest.raises(IllegalActionError, match="there is no move"):
        Board(*board).choices.build(picks)


def test_a_decision_in_words_has_no_moves():
    board = Board("acey-deucey", "24 | 8", (1, 2))
    game = board.variant.after_action(board.game, board.choices, 0)
    words = board.variant.actions(game)
    assert words.build([]) == (game.position, [], [], None)
    with pytest.raises(IllegalActionError):
        words.build([0])
