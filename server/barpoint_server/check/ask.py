"""Putting one question to a bot."""

import contextlib
import sys
from typing import NamedTuple

from barpoint.v1 import play_pb2
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.answers import Refusal, read_answer
from barpoint_referee.match.notes import notes_in
from barpoint_referee.match.prompts import game_prompt, match_prompt
from barpoint_server.check.question import Question
from barpoint_server.check.respondent import MATCH_ID, bare_start, start_respondent


class Reply(NamedTuple):
    """What a bot made of a question."""

    action: str = ""
    action_index: int | None = None
    result: str = ""  # the position after it
    comment: str = ""
    error: str = ""
    value: float | None = None
    win_chance: float | None = None
    match_chance: float | None = None


def ask(question: Question, spec: BotSpec) -> Reply:
    """What the bot prints goes to stderr, unless that is a debugger on a terminal."""
    actions = question.variant.actions(question.game)
    if not actions:
        raise InputError("there is no legal action in that position: the seat would be passed")
    with contextlib.redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
        answer = _answer(question, spec)
    if answer.HasField("failure"):
        return Reply(error=answer.failure)
    choice, notes = read_answer(answer, actions), notes_in(answer)._asdict()
    if isinstance(choice, Refusal):
        return Reply(choice.action, error=choice.message, **notes)
    if isinstance(choice, str):
        return Reply(choice, **notes)
    result = question.variant.notation.write(actions.outcome(choice))
    return Reply(actions.text(choice), choice, result, **notes)


def _answer(question: Question, spec: BotSpec) -> play_pb2.Answer:
    variant, game, history = question.variant, question.game, question.history
    spec.check_variant(variant.name)
    # These play only matches whose start they have heard.
    if spec.kind is Kind.GRPC or (spec.is_engine and spec.kind is Kind.FILE):
        history = history or [bare_start(variant, game.stakes.points, spec.name)]
    with contextlib.closing(start_respondent(spec, history, game.seat)) as respondent:
        return respondent.answer(_prompt(question, respondent.detail))


def _prompt(question: Question, detail: play_pb2.Detail.ValueType) -> play_pb2.Prompt:
    if question.match:
        return match_prompt(question.match, detail, 0)
    variant, game = question.variant, question.game
    prompt = game_prompt(variant, game, variant.actions(game), detail)
    prompt.match_id, prompt.seq = MATCH_ID, 1
    return prompt
