"""What gnubg expects after its own action. That takes a second request, with no look ahead."""

from collections.abc import Callable

from barpoint.v1 import play_pb2
from barpoint_client.program import Choice
from barpoint_referee.errors import ActionError
from barpoint_referee.match.prompts import game_from, game_prompt
from barpoint_referee.rules.game import Game, Phase
from barpoint_referee.rules.variant import Words
from barpoint_referee.rules.variants import make_variant

Ask = Callable[[str, play_pb2.Prompt], str]
"""Sends a request, in which {} stands for a prompt's board, and returns the reply."""


def with_values(action: str, prompt: play_pb2.Prompt, ask: Ask) -> Choice:
    """An action or an evaluation that cannot be read leaves the action as it is."""
    variant, game = make_variant(prompt.variant, prompt.rules), game_from(prompt)
    actions = variant.actions(game)
    try:
        after = variant.after_action(game, actions, actions.find(action))
    except ActionError:
        return Choice(action)
    if result := after.result:
        won = result.winner == game.seat
        return Choice(action, value=result.points if won else -result.points, win_chance=float(won))
    # gnubg's figures are those of the seat on roll, and include its right to double.
    seat = game.seat if after.phase is Phase.ANSWER_CUBE else after.seat
    on_roll = Game(after.seen_by(seat), seat, Phase.OFFER_CUBE, after.stakes)
    board = game_prompt(variant, on_roll, Words(on_roll.position, ()), play_pb2.DETAIL_NONE)
    reply = ask(f"evaluation fibsboard {{}} {'cubeful' if prompt.cube else 'cubeless'}", board)
    try:
        win, gammon, backgammon, lost_gammon, lost_backgammon, equity = map(float, reply.split())
    except ValueError:
        return Choice(action)
    cubeless = 2 * win - 1 + gammon + backgammon - lost_gammon - lost_backgammon
    value = (cubeless if prompt.points else equity) * after.stakes.cube_value
    if seat != game.seat:
        value, win, equity = -value, 1 - win, 1 - equity
    match_chance = round(equity, 6) if prompt.points else None
    return Choice(
        action, value=round(value, 6), win_chance=round(win, 6), match_chance=match_chance
    )
