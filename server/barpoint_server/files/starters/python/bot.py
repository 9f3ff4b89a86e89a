"""A Barpoint bot. It picks the action whose outcome looks best."""

from barpoint.v1.game_pb2 import Side
from barpoint_client import Prompt


def worth(variant: str, side: Side) -> int:
    """How well one side stands. More is better. Change this first."""
    if variant == "grasshopper":  # Go forward, build walls and bear them off.
        return 40 * side.off + sum(i // 6 * n * n for i, n in enumerate(side.points))
    total = 10 * side.off - 25 * (side.reserve + side.bar)
    for point, checkers in enumerate(side.points, start=1):
        total -= point * checkers  # Race home,
        if checkers == 1:
            total -= 4  # and leave no checker alone.
    return total


def choose(prompt: Prompt) -> int:
    """The index of the first of the best actions."""
    leads = [
        worth(prompt.variant, after.you) - worth(prompt.variant, after.opponent)
        for after in prompt.outcomes
    ]
    return leads.index(max(leads))
