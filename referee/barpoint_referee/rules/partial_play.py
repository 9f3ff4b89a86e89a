"""A play with dice, built one checker at a time and in any order, as a person makes it."""

from collections.abc import Iterator, Sequence
from functools import cache

from barpoint_referee.rules.game import Dice
from barpoint_referee.rules.movement import PLACE_NAMES, single_steps
from barpoint_referee.rules.position import BAR, OFF, Position
from barpoint_referee.rules.variant import CheckerMove, PartialAction, check_pick

_Left = tuple[int, ...]  # the dice that are still to play, in rising order


def build_play(
    position: Position,
    dice: Dice,
    exact_bear_off: bool,
    outcomes: Sequence[Position],
    picks: Sequence[int],
) -> PartialAction:
    """A move is offered if the play can go on from it until no die fits, and is then legal.

    So the rules on using both dice, or the higher, need no second statement here.
    """
    indices = {outcome: index for index, outcome in enumerate(outcomes)}

    def moves(before: Position, left: _Left) -> Iterator[tuple[CheckerMove, Position, _Left]]:
        for die in sorted(set(left)):
            rest = left[1:] if die == left[0] else left[:-1]
            for source, after in single_steps(before, die, exact_bear_off):
                target = max(min(source, BAR) - die, OFF)
                hit = "*" * (after.opponent != before.opponent)
                text = f"{PLACE_NAMES[source]}/{PLACE_NAMES[target]}{hit}"
                yield CheckerMove(source, target, text, die), after, rest

    @cache
    def can_end(before: Position, left: _Left) -> bool:
        onward = list(moves(before, left))
        return any(can_end(*each[1:]) for each in onward) if onward else before in indices

    def choices() -> list[tuple[CheckerMove, Position, _Left]]:
        return [each for each in moves(position, left) if can_end(*each[1:])]

    made, left = [], tuple(sorted(dice)) * (2 if dice[0] == dice[1] else 1)
    for pick in picks:
        offered = choices()
        move, position, left = offered[check_pick(pick, [each[0] for each in offered])]
        made.append(move)
    offered = choices()
    action = None if offered else indices.get(position)
    return PartialAction(position, made, [each[0] for each in offered], action)
