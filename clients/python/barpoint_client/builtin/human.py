"""`human`: a person, at a board in the terminal."""

import shutil

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_referee.match.answers import RESIGN, Refusal, read_text
from barpoint_referee.match.prompts import game_from
from barpoint_referee.rules.notation import write_dice
from barpoint_referee.rules.variant import Actions
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.text.board import MARKS, draw_board
from barpoint_referee.text.narration import describe, printable

_LISTED_UNASKED = 40
_QUESTIONS = {
    game_pb2.PROMPT_KIND_MOVE: "your move",
    game_pb2.PROMPT_KIND_NAME_DOUBLE: "name a double",
    game_pb2.PROMPT_KIND_OFFER_CUBE: "roll or double",
    game_pb2.PROMPT_KIND_ANSWER_CUBE: "take or drop",
}


class Human:
    """A bot that shows the match, and reads each action from the keyboard until one is legal."""

    def __init__(self) -> None:
        self._started = event_pb2.MatchStarted()

    def on_event(self, event: event_pb2.Event) -> None:
        if event.HasField("match_started"):
            self._started = event.match_started
        if not event.HasField("presence"):
            print(describe(event, self._started), flush=True)

    def choose(self, prompt: play_pb2.Prompt) -> int | str:
        variant = make_variant(prompt.variant, prompt.rules)
        game = game_from(prompt)
        actions = variant.actions(game)
        names = [prompt.you.name, prompt.opponent.name]
        board = draw_board(
            variant.course,
            game.position,
            prompt.seat,
            names[::-1] if prompt.seat else names,
            game.stakes,
        )
        print("", *board, "", sep="\n")
        if len(actions) <= _LISTED_UNASKED:
            _list(actions)
        while True:
            try:
                typed = input(_question(prompt)).strip()
            except EOFError:
                return RESIGN
            choice = _interpret(typed, actions)
            if choice is not None:
                return choice


def _question(prompt: play_pb2.Prompt) -> str:
    question = _QUESTIONS[prompt.kind]
    if prompt.dice:
        question = f"play {write_dice(prompt.dice)}"
    if prompt.kind == game_pb2.PROMPT_KIND_ANSWER_CUBE:
        question += f" the double to {2 * prompt.cube}"
    time_left = f", {prompt.time_left_ms // 1000} s" if prompt.time_left_ms else ""
    return f"{MARKS[prompt.seat]}, {question}{time_left} (an action, its number, ? or resign): "


def _interpret(typed: str, actions: Actions) -> int | str | None:
    if typed in ("", "?"):
        _list(actions)
    elif typed.isdecimal():
        if len(typed) < 6 and 1 <= int(typed) <= len(actions):
            return int(typed) - 1
        print(f"The actions are numbered from 1 to {len(actions)}.")
    elif isinstance(choice := read_text(typed, actions), Refusal):
        print(printable(choice.message))
    else:
        return choice
    return None


def _list(actions: Actions) -> None:
    cells = [f"{number:>4}. {text}" for number, text in enumerate(actions.texts(), start=1)]
    width = max(map(len, cells))
    across = max(1, min(shutil.get_terminal_size().columns, 100) // (width + 1))
    for start in range(0, len(cells), across):
        print(" ".join(cell.ljust(width) for cell in cells[start : start + across]).rstrip())
