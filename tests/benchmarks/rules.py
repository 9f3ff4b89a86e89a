"""Random games of backgammon without a cube. A turn is one roll, with its play or its pass."""

import random
import time

from barpoint_referee.state import State

_GAMES = 200
_ROLLS = [(first, second) for first in range(1, 7) for second in range(1, 7)]


def our_turns():
    luck, turns, began_at = random.Random(1), 0, time.perf_counter()
    for _ in range(_GAMES):
        state = State.start("backgammon", rules={"cube": "off"})
        while state.result is None:
            if state.rolls:
                state = state.after_roll(luck.choice(_ROLLS))
                turns += 1
            else:
                state = state.after(luck.randrange(state.action_count))
    return turns / (time.perf_counter() - began_at)


def open_spiel_turns():
    import pyspiel  # make bench installs it, outside .venv

    game = pyspiel.load_game("backgammon")
    rolls = _equally_likely_rolls(game)
    luck, turns, began_at = random.Random(1), 0, time.perf_counter()
    for _ in range(_GAMES):
        state = game.new_initial_state()
        state.apply_action(luck.choice(state.legal_actions()))  # the opening roll
        turns += 1
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(luck.choice(rolls))
                turns += 1
            else:
                state.apply_action(luck.choice(state.legal_actions()))
    return turns / (time.perf_counter() - began_at)


def _equally_likely_rolls(game):
    """Worked out once, so that OpenSpiel's rolls cost it no more than ours cost us."""
    state = game.new_initial_state()
    for _ in range(2):
        state.apply_action(state.legal_actions()[0])
    return [roll for roll, odds in state.chance_outcomes() for _ in range(round(36 * odds))]
