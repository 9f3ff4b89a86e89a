"""State, which gives a searching bot the referee's rules."""

import random

import numpy as np
import pytest

from barpoint.v1 import play_pb2
from barpoint_referee.errors import IllegalActionError, InputError
from barpoint_referee.match import wire
from barpoint_referee.rules.game import GameResult
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.state import State
from tests.referee.match.driver import random_table
from tests.support.effort import EFFORT


def test_two_ways_to_one_position_give_one_state():
    start = State.start("grasshopper")
    one = start.after("in/A1").after("in/A2").after("in/A3")
    other = start.after("in/A3").after("in/A2").after("in/A1")
    assert len({one, other, start}) == 2


def test_states_under_different_rules_differ():
    assert State.start("acey-deucey") != State.start("acey-deucey", rules={"bonus": "always"})


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda: State.start("grasshopper").after(6), "there is no action 6"),
        (lambda: State.start("grasshopper").after(-1), "there is no action -1"),
        (lambda: State.start("grasshopper").after_roll((3, 1)), "no roll is due"),
        (lambda: State.start("acey-deucey").after(0), "a roll comes first"),
        (lambda: State.from_text("grasshopper", "- | -").after(0), "the game is over"),
    ],
)
def test_a_step_that_is_not_due_is_refused(step, message):
    with pytest.raises(IllegalActionError, match=message):
        step()


def test_a_game_cannot_start_from_a_tie():
    with pytest.raises(InputError, match="cannot be a tie"):
        State.start("grasshopper", (4, 4))


@pytest.mark.parametrize(
    "state",
    [
        State.from_text("grasshopper", "in:10 D1:2 scored | in:14"),
        State.from_text("acey-deucey", "6 5 | 12:5 11:5", (3, 1)),
    ],
)
def test_the_estimate_favours_the_seat_that_is_far_ahead(state):
    assert 0 < state.estimate(0) == -state.estimate(1)


def test_the_estimate_of_a_finished_game_is_its_result():
    won = State.from_text("grasshopper", "D1:2 scored | in").after("D1/off")
    drawn = State.from_text("grasshopper", "- | -")
    assert (won.estimate(0), won.estimate(1), drawn.estimate(0)) == (1, -1, 0)


@pytest.mark.parametrize("kind", [np.int64, np.uint8])
def test_numpy_integers_give_the_states_that_pythons_do(kind):
    def states(number, pair):
        rolled = State.start("acey-deucey").after_roll((number(6), number(4)))
        return [
            rolled,
            rolled.after(number(1)),
            State.start("backgammon", pair([1, 6])).after(number(3)),
            State.from_text("backgammon", "24:2 13:5 | 24:2 6:5", pair([6, 6])),
            State.start("grasshopper", rules={"checkers": number(4)}).after(number(2)),
        ]

    theirs, ours = states(kind, lambda dice: np.array(dice, kind)), states(int, tuple)
    assert theirs == ours
    assert [state.actions for state in theirs] == [state.actions for state in ours]
    assert theirs[0].estimate(kind(1)) == ours[0].estimate(1)


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.parametrize("seed", range(2 * EFFORT))
def test_state_foresees_each_prompt_and_result_of_the_match(name, seed):
    rng = random.Random(seed)
    table = random_table(name, rng, points=2)
    while not table.ended:
        prompt = table.prompt(play_pb2.DETAIL_ACTIONS)
        state = State.from_prompt(prompt)
        assert (state.seat, state.kind, state.actions) == (prompt.seat, prompt.kind, prompt.actions)
        action, logged = rng.choice(state.actions), len(table.log)
        table.play(action)
        state = state.after(action)
        for event in table.log[logged:]:
            if event.HasField("rolled"):
                state = state.after_roll(tuple(event.rolled.dice))
            elif event.HasField("game_ended"):
                ended = event.game_ended
                assert state.result == GameResult(wire.winner_of(ended.result), ended.points)
                break
        else:
            assert state == State.from_prompt(table.prompt(play_pb2.DETAIL_NONE))


def test_a_position_with_no_dice_waits_for_its_roll():
    state = State.from_text("acey-deucey", "in:14 20 | in:15")
    assert (len(state.rolls), state.actions) == (21, [])
    assert state.after_roll((6, 5)) == State.from_text("acey-deucey", "in:14 20 | in:15", (6, 5))
