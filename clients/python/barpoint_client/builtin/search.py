"""`search`: alpha-beta without dice, expectimax with them.

Its effort is a number of positions and not a time, so that it is repeatable on any machine.
"""

import math
from collections.abc import Callable

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.builtin import greedy
from barpoint_referee.match.prompts import game_from
from barpoint_referee.rules.dice_estimate import in_contact
from barpoint_referee.rules.game import Phase
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.state import State

BUDGET = 1000
_DEEPEST = 12
_CANDIDATES = 3
_PLAYS_PER_ROLL = 22
_CLOSE_ENOUGH = 0.04  # only actions this near to the best estimate are worth a look ahead


def choose(prompt: play_pb2.Prompt) -> int:
    state = State.from_prompt(prompt)
    if state.action_count == 1 or state.kind != game_pb2.PROMPT_KIND_MOVE:
        return greedy.choose(prompt)
    ranking = greedy.ranked(state, prompt.bot_seed)
    search = _Search(state.seat)
    variant, game = make_variant(prompt.variant, prompt.rules), game_from(prompt)
    if not variant.has_dice:
        return search.by_alpha_beta(state, [index for _, index in ranking])
    if in_contact(state.position):
        return search.by_expectimax(state.after, ranking)
    # In a pure race the reply changes nothing: what counts is how our own next roll will play.
    plays = variant.actions(game)
    if state.after(ranking[0][1]).result:
        return ranking[0][1]
    return search.by_expectimax(
        lambda index: State(variant, game.same_seat(plays.outcome(index), Phase.ROLL)), ranking
    )


class _BudgetSpentError(Exception):
    """Abandons the part of a search that there is no budget to finish."""


class _Search:
    """The search for one decision. Every value is from the deciding seat's side."""

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._budget = BUDGET
        self._best_replies: dict[State, int] = {}

    def by_alpha_beta(self, state: State, order: list[int]) -> int:
        """Search one action deeper each time, trying first what was best the time before."""
        try:
            for depth in range(1, _DEEPEST):
                best = -math.inf
                for index in list(order):
                    value = self._alpha_beta(self._after(state, index), depth, best, math.inf)
                    if value > best:
                        best = value
                        order.insert(0, order.pop(order.index(index)))
        except _BudgetSpentError:
            pass
        return order[0]

    def by_expectimax(self, after: Callable[[int], State], ranking: list[tuple[float, int]]) -> int:
        """Weigh the few best actions by the best play of each roll that can come after them."""
        top_value, best_index = ranking[0]
        close = [i for value, i in ranking[:_CANDIDATES] if top_value - value < _CLOSE_ENOUGH]
        best = -math.inf
        try:
            for index in close if len(close) > 1 else ():
                value = self._expectation(after(index))
                if value > best:
                    best, best_index = value, index
        except _BudgetSpentError:
            pass
        return best_index

    def _alpha_beta(self, state: State, depth: int, alpha: float, beta: float) -> float:
        if state.result is not None:
            return state.estimate(self._seat) * (1 + depth)  # the sooner a win, the better
        if depth == 0:
            return state.estimate(self._seat)
        mine, count = state.seat == self._seat, state.action_count
        first = self._best_replies.get(state, count - 1)
        for offset in range(count):
            index = (first - offset) % count  # from the end, where the leading checkers are
            value = self._alpha_beta(self._after(state, index), depth - 1, alpha, beta)
            if value > alpha if mine else value < beta:
                alpha, beta = (value, beta) if mine else (alpha, value)
                self._best_replies[state] = index
            if alpha >= beta:
                break
        return alpha if mine else beta

    def _expectation(self, state: State) -> float:
        if state.kind == game_pb2.PROMPT_KIND_OFFER_CUBE:
            state = state.after("roll")
        if not state.rolls:
            return state.estimate(self._seat)
        return sum(odds * self._best_play(state.after_roll(dice)) for dice, odds in state.rolls)

    def _best_play(self, state: State) -> float:
        if state.kind != game_pb2.PROMPT_KIND_MOVE:
            return state.estimate(self._seat)
        # An even sample stands in for the hundreds of plays that a double can have.
        stride = math.ceil(state.action_count / _PLAYS_PER_ROLL)
        indexes = range(0, state.action_count, stride)
        values = [self._after(state, index).estimate(self._seat) for index in indexes]
        return max(values) if state.seat == self._seat else min(values)

    def _after(self, state: State, index: int) -> State:
        self._budget -= 1
        if self._budget < 0:
            raise _BudgetSpentError
        return state.after(index)
