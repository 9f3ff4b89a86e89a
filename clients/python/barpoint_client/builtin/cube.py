"""The built-in bots' cube decisions: their estimate, against a take point that fits the score."""

import math
from fractions import Fraction

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.state import State

KINDS = (game_pb2.PROMPT_KIND_OFFER_CUBE, game_pb2.PROMPT_KIND_ANSWER_CUBE)
_MONEY_TAKE_POINT = 0.25
_DOUBLE_EARLY_BY = 0.05  # since one roll can carry the game past the opponent's take point


def choose(prompt: play_pb2.Prompt) -> int:
    state = State.from_prompt(prompt)
    you, opponent = (prompt.points - seat.score for seat in (prompt.you, prompt.opponent))
    chance = (1 + state.estimate(state.seat)) / 2
    if prompt.kind == game_pb2.PROMPT_KIND_ANSWER_CUBE:
        takes = chance >= _take_point(prompt, you, opponent)
        return state.actions.index("take" if takes else "drop")
    nothing_to_lose = 0 < opponent <= prompt.cube
    cash_point = 1 - _take_point(prompt, opponent, you)
    doubles = nothing_to_lose or chance >= max(0.5, cash_point - _DOUBLE_EARLY_BY)
    return state.actions.index("double" if doubles else "roll")


def _take_point(prompt: play_pb2.Prompt, taker_needs: int, doubler_needs: int) -> float:
    """The least chance of the game at which a take is as good as a drop, gammons aside."""
    if not prompt.points:
        return _MONEY_TAKE_POINT
    if prompt.crawford == game_pb2.CRAWFORD_PLAYED:
        # Every game is now doubled, so one point is a gift only to a seat that needs an odd number.
        return 0.0 if doubler_needs % 2 else 0.5
    dropped = _match_chance(taker_needs, doubler_needs - prompt.cube)
    lost = _match_chance(taker_needs, doubler_needs - 2 * prompt.cube)
    won = _match_chance(taker_needs - 2 * prompt.cube, doubler_needs)
    return float((dropped - lost) / (won - lost))


def _match_chance(you_need: int, opponent_needs: int) -> Fraction:
    """The chance of the match at a score, if every point were the toss of a coin."""
    if min(you_need, opponent_needs) <= 0:
        return Fraction(you_need <= 0)
    tosses = you_need + opponent_needs - 1
    return Fraction(sum(math.comb(tosses, lost) for lost in range(opponent_needs)), 2**tosses)
