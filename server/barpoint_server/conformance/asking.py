"""Putting one prompt to a bot that speaks only gRPC."""

import math
import sys
from collections.abc import Callable, Sequence

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.specs import BotSpec
from barpoint_referee.chance import Chance, seeded_secret
from barpoint_referee.clock import Clock
from barpoint_referee.errors import InputError
from barpoint_referee.match import Match
from barpoint_referee.terms import Pairing, Terms
from barpoint_referee.variants.base import Variant
from barpoint_server.conformance.faults import FaultError
from barpoint_server.conformance.subject import Subject
from barpoint_server.conformance.table import opponent_of


def ask(
    spec: BotSpec,
    history: Sequence[event_pb2.Event],
    prompt_with: Callable[[play_pb2.Detail.ValueType], play_pb2.Prompt],
) -> play_pb2.Answer:
    """The bot's answer, however long it takes. The end of its output goes to stderr."""
    bot = Subject(spec)
    try:
        _greet(bot, history[0].match_started.variant)
        prompt = prompt_with(bot.hello.detail)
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


def bare_start(match_id: str, variant: Variant, name: str) -> event_pb2.Event:
    """The first event of a match with no clock, for a position that has no history."""
    pairing, chance = Pairing((name, opponent_of(name))), Chance(seeded_secret("ask", ""))
    (event,) = Match(match_id, Terms(variant, clock=Clock()), pairing, chance).take_events()
    event.at.GetCurrentTime()
    return event


def _greet(bot: Subject, variant: str) -> None:
    try:
        bot.greet()
    except FaultError as fault:
        raise InputError(f"the bot did not start: {fault}") from None
    if variant not in bot.variants:
        raise InputError(f"the bot plays {', '.join(bot.variants)}, and not {variant}")
