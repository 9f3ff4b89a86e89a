"""Putting one question to a bot."""

import contextlib
import math
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.program import NoAnswerError, Program, answer_with, tell
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.answers import Refusal, read_answer
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.prompts import game_prompt, match_prompt
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variant import Variant
from barpoint_server.check.bot_under_test import BotUnderTest, FaultError
from barpoint_server.check.question import Question
from barpoint_server.check.scripted_match import opponent_of

_MATCH_ID = "ask"


class Reply(NamedTuple):
    """What a bot made of a question."""

    action: str = ""
    action_index: int | None = None
    result: str = ""  # the position after it
    comment: str = ""
    error: str = ""


def ask(question: Question, spec: BotSpec) -> Reply:
    """What the bot prints goes to stderr, unless that is a debugger on a terminal."""
    actions = question.variant.actions(question.game)
    if not actions:
        raise InputError("there is no legal action in that position: the seat would be passed")
    with contextlib.redirect_stdout(sys.stdout if sys.stdout.isatty() else sys.stderr):
        answer = _answer(question, spec)
    if answer.HasField("failure"):
        return Reply(error=answer.failure)
    choice = read_answer(answer, actions)
    if isinstance(choice, Refusal):
        return Reply(choice.action, comment=answer.comment, error=choice.message)
    if isinstance(choice, str):
        return Reply(choice, comment=answer.comment)
    result = question.variant.notation.write(actions.outcome(choice))
    return Reply(actions.text(choice), choice, result, answer.comment)


def _answer(question: Question, spec: BotSpec) -> play_pb2.Answer:
    spec.check_variant(question.variant.name)
    if spec.kind is Kind.GRPC:
        return _answer_over_grpc(question, spec)
    with contextlib.closing(spec.load()) as program:
        program.prepare()
        needs_a_match = spec.is_engine and spec.kind is Kind.FILE
        history = _history(question, spec) if needs_a_match else question.history
        return _answer_here(question, history, program)


def _answer_here(
    question: Question, history: Sequence[event_pb2.Event], program: Program
) -> play_pb2.Answer:
    prompt = _prompt(question, program.hello.detail)
    try:
        bot = program.new_bot()
        for event in history:
            tell(bot, event)
        return answer_with(bot.choose(prompt), prompt)
    except NoAnswerError:
        return play_pb2.Answer(failure=f"it did not answer within {prompt.time_left_ms} ms")
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return play_pb2.Answer(failure=f"{type(error).__name__}: {error}")


def _answer_over_grpc(question: Question, spec: BotSpec) -> play_pb2.Answer:
    """However long it takes. The end of the bot's output goes to stderr."""
    history = _history(question, spec)
    # Under the seat's name, so that it finds itself among the match's bots.
    bot = BotUnderTest(replace(spec, name=history[0].match_started.bots[question.game.seat]))
    try:
        _greet(bot, history[0].match_started.variant)
        prompt = _prompt(question, bot.hello.detail)
        bot.send(history, prompt)
        answer = bot.answer_to(prompt, math.inf)
        assert answer is not None
        return answer
    except FaultError as fault:
        return play_pb2.Answer(failure=str(fault))
    finally:
        bot.close()
        for line in bot.process.output():
            print(line, file=sys.stderr)


def _prompt(question: Question, detail: play_pb2.Detail.ValueType) -> play_pb2.Prompt:
    if question.match:
        return match_prompt(question.match, detail, 0)
    variant, game = question.variant, question.game
    prompt = game_prompt(variant, game, variant.actions(game), detail)
    prompt.match_id, prompt.seq = _MATCH_ID, 1
    return prompt


def _history(question: Question, spec: BotSpec) -> Sequence[event_pb2.Event]:
    """For a bot that plays only matches whose start it has heard."""
    history = question.history or [_bare_start(question.variant, spec.name)]
    history[0].match_started.points = question.game.stakes.points
    return history


def _bare_start(variant: Variant, name: str) -> event_pb2.Event:
    """The first event of a match with no clock, for a position that has no history."""
    lineup, chance = Lineup((name, opponent_of(name))), Chance(seeded_secret("ask", ""))
    (event,) = Match(_MATCH_ID, Terms(variant, clock=Clock()), lineup, chance).take_events()
    event.at.GetCurrentTime()
    return event


def _greet(bot: BotUnderTest, variant: str) -> None:
    try:
        bot.greet()
    except FaultError as fault:
        raise InputError(f"the bot did not start: {fault}") from None
    if variant not in bot.variants:
        raise InputError(f"the bot plays {', '.join(bot.variants)}, and not {variant}")
