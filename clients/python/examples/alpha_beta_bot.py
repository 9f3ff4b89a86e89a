"""A Grasshopper bot that looks a few actions ahead.

Try it: barpoint match grasshopper alpha_beta_bot.py greedy --matches 10 --random-opening 4
"""

import math

from barpoint_client import Prompt, State

VARIANTS = ["grasshopper"]
DETAIL = "none"  # State works out the actions, so the referee need not list them
DEPTH = 3


def choose(prompt: Prompt) -> tuple[int, str]:
    """The index of the best action, with its value as a comment for the log."""
    state = State.from_prompt(prompt)
    best_index, best = 0, -math.inf
    for index in range(state.action_count):
        value = search(state.after(index), prompt.seat, DEPTH - 1, best, math.inf)
        if value > best:
            best_index, best = index, value
    return best_index, f"value {best:+.2f}"


def search(state: State, me: int, depth: int, alpha: float, beta: float) -> float:
    """What the state is worth to the seat `me`, held between alpha and beta."""
    if state.result is not None or depth == 0:
        return min(max(state.estimate(me), alpha), beta)  # your own evaluation goes here

    # Ask who acts, and never assume that turns alternate: after a pass, one seat acts twice.
    my_turn = state.seat == me
    for index in range(state.action_count):
        value = search(state.after(index), me, depth - 1, alpha, beta)
        if my_turn:
            alpha = max(alpha, value)
        else:
            beta = min(beta, value)
        if alpha >= beta:
            break
    return alpha if my_turn else beta
