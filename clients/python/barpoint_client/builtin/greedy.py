"""`greedy`: the action whose outcome looks best."""

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.builtin import cube
from barpoint_referee.state import State


def choose(prompt: play_pb2.Prompt) -> int:
    if prompt.action_count == 1:
        return 0
    if prompt.kind in cube.KINDS:
        return cube.choose(prompt)
    return ranked(State.from_prompt(prompt), prompt.bot_seed)[0][1]


def ranked(state: State, seed: int = 0) -> list[tuple[float, int]]:
    """The value and index of each action, best first. The seed decides between equals."""
    count = state.action_count
    indexes = ((seed + offset) % count for offset in range(count))
    return sorted(((_value(state, index), index) for index in indexes), key=lambda pair: -pair[0])


def _value(state: State, index: int) -> float:
    after = state.after(index)
    if state.kind == game_pb2.PROMPT_KIND_NAME_DOUBLE and after.action_count:
        return ranked(after)[0][0]  # naming moves nothing: a double is worth its best play
    return after.estimate(state.seat)
