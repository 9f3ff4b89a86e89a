"""Open Sage as a bot. It needs: pip install bgsage

Try it: barpoint match backgammon sage_bot.py gnubg:0 --points 7
"""

from typing import Any

from bgsage import BgBotAnalyzer

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import Prompt

VARIANTS = ["backgammon"]
LEVEL = "1ply"  # the network alone, which gnubg calls 0 plies; up to "4ply"

# Loaded with the file, so off the clock. The key is whether the game has a cube.
SAGE = {
    cubeful: BgBotAnalyzer(eval_level=LEVEL, cubeful=cubeful, parallel_threads=1)
    for cubeful in (True, False)
}


def choose(prompt: Prompt) -> int | str:
    sage = SAGE[prompt.cube > 0]
    you, opponent = prompt.position.you, prompt.position.opponent
    if prompt.kind == game_pb2.PROMPT_KIND_ANSWER_CUBE:
        # Sage judges a double from the doubler's side.
        cube = sage.cube_action(board(opponent, you), **stakes(prompt, prompt.opponent, prompt.you))
        return "take" if cube.should_take else "drop"
    ours = stakes(prompt, prompt.you, prompt.opponent)
    if prompt.kind == game_pb2.PROMPT_KIND_OFFER_CUBE:
        return "double" if sage.cube_action(board(you, opponent), **ours).should_double else "roll"
    best = sage.checker_play(board(you, opponent), *prompt.dice, **ours).moves[0]
    return [board(after.you, after.opponent) for after in prompt.outcomes].index(best.board)


def board(mover: game_pb2.Side, other: game_pb2.Side) -> list[int]:
    """The other's bar, the points with the other's checkers below zero, and the mover's bar."""
    facing = zip(mover.points, reversed(other.points), strict=True)
    return [other.bar, *(ours - theirs for ours, theirs in facing), mover.bar]


def stakes(prompt: Prompt, mover: play_pb2.SeatState, other: play_pb2.SeatState) -> dict[str, Any]:
    """The cube and the score, as the mover sees them. A match of one game is played for money."""
    owner = "player" if mover.owns_cube else "opponent" if other.owns_cube else "centered"
    return {
        "cube_value": prompt.cube or 1,
        "cube_owner": owner,
        "away1": prompt.points and prompt.points - mover.score,
        "away2": prompt.points and prompt.points - other.score,
        "is_crawford": prompt.crawford == game_pb2.CRAWFORD_THIS_GAME,
        "jacoby": False,
        "beaver": False,
    }
