"""The built-in bots, playing in this process."""

import random

import pytest

from barpoint.v1 import play_pb2
from barpoint_client import State
from barpoint_client.builtin import greedy, random_bot, search
from barpoint_referee.match.prompts import game_prompt
from barpoint_referee.rules.variants import VARIANTS


def prompt_for(state, seed):
    prompt = game_prompt(state._variant, state._game, state._actions, play_pb2.DETAIL_NONE)
    prompt.bot_seed = seed
    return prompt


def play_game(variant, bots, seed):
    """The prompts of one game, and its winner. An illegal choice raises."""
    chance, state, prompts = random.Random(seed), State.start(variant), []
    while state.result is None:
        if state.rolls:
            state = state.after_roll((chance.randint(1, 6), chance.randint(1, 6)))
        else:
            prompts.append(prompt_for(state, chance.getrandbits(32)))
            state = state.after(bots[state.seat].choose(prompts[-1]))
    return prompts, state.result.winner


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("bot", [random_bot, greedy, search], ids=["random", "greedy", "search"])
def test_a_choice_is_legal_and_depends_only_on_the_prompt(variant, bot):
    prompts, _ = play_game(variant, (random_bot, random_bot), seed=1)
    sample = prompts[:: len(prompts) // 6]
    choices = [bot.choose(prompt) for prompt in sample]
    assert all(0 <= i < p.action_count for i, p in zip(choices, sample, strict=True))
    assert [bot.choose(prompt) for prompt in reversed(sample)] == choices[::-1]


def test_the_seed_lets_random_pick_any_action():
    state = State.start("grasshopper")
    picked = {random_bot.choose(prompt_for(state, seed)) for seed in range(100)}
    assert picked == set(range(state.action_count))


def test_in_a_pure_race_search_keeps_checkers_on_the_points_that_its_next_roll_needs():
    state = State.from_text("acey-deucey", "6 5:2 4:2 3 2 | 6 5:2 4:2 3 2", (4, 1))
    after = state.after(search.choose(prompt_for(state, 0)))
    assert all(after.position.opponent[point] for point in range(2, 7))


def test_in_a_pure_race_search_wins_at_once_if_it_can():
    state = State.from_text("backgammon", "3 1 | 6:3", (3, 1))
    assert state.action_count > 1
    assert state.after(search.choose(prompt_for(state, 0))).result.winner == 0


@pytest.mark.parametrize("variant", VARIANTS)
def test_greedy_takes_three_quarters_of_the_score_against_random(variant):
    games, score = 4, 0
    for seed in range(games):
        seat = seed % 2
        _, winner = play_game(variant, (random_bot, greedy) if seat else (greedy, random_bot), seed)
        score += 0.5 if winner is None else winner == seat
    assert score >= 0.75 * games
