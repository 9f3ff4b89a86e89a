"""The PettingZoo environment."""

import random

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import barpoint_client
from barpoint_client import IllegalActionError, InputError
from barpoint_referee.rules.variants import VARIANTS

# PettingZoo advises against observations with a mask, but for its own games that have one.
ADVICE = ["Observation is not a NumPy array", "Observation space for each agent probably should"]


def legal(env):
    return np.flatnonzero(env.last()[0]["action_mask"]).tolist()


@pytest.mark.filterwarnings(*(f"ignore:{words}" for words in ADVICE))
@pytest.mark.parametrize("variant", VARIANTS)
def test_it_passes_pettingzoos_own_tests(variant):
    api_test(barpoint_client.env(variant), num_cycles=100)
    seed_test(lambda: barpoint_client.env(variant), num_cycles=20)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_game_keeps_to_the_rules_and_pays_its_points(variant):
    env, chance = barpoint_client.env(variant), random.Random(1)
    env.reset(seed=2)
    state = env.last()[4]["state"]
    while not state.result:
        assert env.agent_selection == f"seat_{state.seat}"
        assert len(set(legal(env))) == len(env.last()[4]["moves"])
        env.step(chance.choice(legal(env)))
        if (now := env.last()[4]["state"]) is not state:
            afters = (state.after(index) for index in range(state.action_count))
            assert set(now.position) in [set(after.position) for after in afters]
            state = now

    rewards = {}
    for agent in env.agent_iter():
        rewards[agent] = env.last()[1]
        env.step(None)
    winner, points = state.result
    assert rewards == {f"seat_{seat}": points if seat == winner else -points for seat in (0, 1)}


def test_an_action_is_one_checker_and_the_observation_follows_it():
    env = barpoint_client.env("backgammon", {"cube": "off"}, render_mode="ansi")
    env.reset(seed=1)
    before, *_, info = env.last()
    agent, die = env.agent_selection, max(info["state"].dice)
    assert info["moves"][7 * 13 + die] == f"13/{13 - die}"

    env.step(7 * 13 + die)

    change = env.last()[0]["observation"] - before["observation"]
    assert env.agent_selection == agent
    assert {int(at): change[at] for at in np.flatnonzero(change)} == {
        13: -1,
        13 - die: 1,
        55 + die: -1,
    }
    assert "seat_0" in env.render()


def test_an_illegal_action_is_refused_and_changes_nothing():
    env = barpoint_client.env("grasshopper")
    env.reset(seed=1)
    before = legal(env)
    with pytest.raises(IllegalActionError, match="choose from"):
        env.step(0)
    assert legal(env) == before


def test_a_game_is_cut_short_at_max_decisions():
    env = barpoint_client.env("grasshopper", max_decisions=3)
    env.reset(seed=1)
    for _ in range(3):
        env.step(legal(env)[0])
    assert (env.last()[1:4], legal(env)) == ((0, False, True), [])


def test_an_unknown_variant_is_named():
    with pytest.raises(InputError, match="chess"):
        barpoint_client.env("chess")
