"""What holds in every variant, checked on seeded random play."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from barpoint.v1 import play_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_referee.match.answers import Refusal, read_text
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.replay import replay
from barpoint_referee.match.results import result_of
from barpoint_referee.rules.game import GameResult
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_referee.state import State
from tests.referee.match.driver import Table

pytestmark = pytest.mark.parametrize("name", VARIANTS)

MOST_DECISIONS = 5000
CLOCKS = ["none", "move=2s", "bank=2m,increment=300ms", "bank=1m,delay=500ms,lag=0,away=3s"]


def random_table(name, rng, **terms):
    rules = {key: rng.choice(option.values) for key, option in VARIANTS[name].options.items()}
    return Table(make_variant(name, rules), chance=Chance(rng.randbytes(32)), **terms)


def decisions(name, seeds):
    """Every decision of some random games, each of which must end."""
    for seed in seeds:
        rng = random.Random(seed)
        table = random_table(name, rng)
        for _ in range(MOST_DECISIONS):
            yield table.match.terms.variant, table.match.decision
            table.play(rng.randrange(len(table.match.decision.actions)))
            if table.ended:
                break
        assert table.ended, f"the game of seed {seed} does not end"


def test_every_game_ends_and_keeps_its_checkers_in_possible_positions(name):
    for variant, decision in decisions(name, range(25)):
        position = decision.game.position
        assert [side.in_game + side.off for side in position] == [variant.checkers] * 2
        assert variant.read_position(variant.notation.write(position)) == position
        assert -1 <= variant.estimate(position) <= 1


def test_every_listed_action_reads_back_as_itself_and_conserves_the_checkers(name):
    for variant, decision in decisions(name, range(100, 104)):
        actions = decision.actions
        # Reading a play scans the list, so the longest lists are sampled.
        for index in range(0, len(actions), 1 + len(actions) // 100):
            assert read_text(actions.text(index), actions) == index
            after = variant.after_action(decision.game, actions, index)
            assert after.seen_by(decision.seat) == actions.outcome(index)
            assert [side.in_game + side.off for side in after.position] == [variant.checkers] * 2
            variant.check(after.position)


@pytest.mark.parametrize("seed", range(3))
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
            assert state == State.from_prompt(table.prompt())


def take_an_eventful_step(table, rng):
    """Mostly a legal answer after some thought; sometimes a refusal, an absence or a restart."""
    luck, thinking = rng.random(), rng.choice([0, 40, 100, 101, 700])
    if luck < 0.01:
        table.restart()
    elif luck < 0.05:
        table.wait(thinking)
        table.leave(rng.randrange(2))
    elif not table.match.clocks[table.seat].present:
        table.wait(thinking)
        table.arrive(table.seat)
    elif luck < 0.12:
        table.answer(rng.choice([10**6, "", "pass", "A1/D6", "1/24", "x" * 300]), after=thinking)
    else:
        table.answer(rng.randrange(len(table.match.decision.actions)), after=thinking)


def standing(match):
    """All that a log must preserve."""
    decision = match.decision and match.decision._replace(actions=match.decision.actions.texts())
    clocks = [(clock.bank_ms, clock.present) for clock in match.clocks]
    counts = (match.decisions_made, match.thinking_ms, match.refusals)
    return match.seq, match.score, decision, clocks, counts, match.ended, result_of(match)


@pytest.mark.parametrize("seed", range(8))
def test_a_log_replays_to_the_same_state_finished_or_not(name, seed):
    rng = random.Random(seed)
    terms = {"points": rng.choice([0, 2]), "random_opening": rng.choice([0, 1, 6])}
    table = random_table(name, rng, clock=CLOCKS[seed % len(CLOCKS)], **terms)
    while not table.ended:
        if rng.random() < 0.015:
            secret = rng.choice([None, table.match.chance.secret])
            assert standing(replay(table.log, secret)) == standing(table.match)
        take_an_eventful_step(table, rng)
    assert standing(replay(table.log)) == standing(table.match)


PIECES = ["in", "bar", "off", "out", "A1", "B2", "0", "6", "19", "24", "25", *"/*,:|- ", "(2)"]
TEXTS = st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


@settings(max_examples=100)
@given(text=TEXTS)
def test_any_text_is_understood_or_refused_in_one_line(name, text):
    match = Table(name, random_opening=6).match
    choice = read_text(text, match.decision.actions)
    messages = [choice.message] if isinstance(choice, Refusal) else []
    try:
        match.terms.variant.read_position(text)
    except InputError as error:
        messages.append(str(error))
    assert messages
    assert all(len(message.splitlines()) == 1 for message in messages)
