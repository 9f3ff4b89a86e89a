"""A bot that is asked questions outside any real match, and may take as long as it likes."""

import math
import sys
import traceback
from collections.abc import Sequence
from dataclasses import replace

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.program import Bot, NoAnswerError, answer_with, tell
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.machine import Match
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variant import Variant
from barpoint_server.check.bot_under_test import BotUnderTest, FaultError
from barpoint_server.check.scripted_match import opponent_of

MATCH_ID = "ask"


class Respondent:
    """A bot that runs in this process, or behind its bridge. It raises InputError as it starts."""

    def __init__(self, spec: BotSpec, history: Sequence[event_pb2.Event]) -> None:
        """The bot hears the `history` before its first question."""
        self._history = history
        self._bot: Bot | None = None
        self._program = spec.load()
        try:
            self._program.prepare()
        except BaseException:
            self._program.close()
            raise

    @property
    def detail(self) -> play_pb2.Detail.ValueType:
        return self._program.hello.detail

    def answer(self, prompt: play_pb2.Prompt) -> play_pb2.Answer:
        """If the bot fails, that is its answer."""
        try:
            if self._bot is None:
                self._bot = self._program.new_bot()
                for event in self._history:
                    tell(self._bot, event)
            return answer_with(self._bot.choose(prompt), prompt)
        except NoAnswerError:
            return play_pb2.Answer(failure=f"it did not answer within {prompt.time_left_ms} ms")
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            return play_pb2.Answer(failure=f"{type(error).__name__}: {error}")

    def close(self) -> None:
        self._program.close()


class GrpcRespondent(Respondent):
    """A bot with a stream of its own. The end of its output goes to stderr when it is closed."""

    def __init__(self, spec: BotSpec, history: Sequence[event_pb2.Event], seat: int) -> None:
        self._history, started = history, history[0].match_started
        # Under the seat's name, so that it finds itself among the match's bots.
        self._connected = BotUnderTest(replace(spec, name=started.bots[seat]))
        try:
            self._greet(started.variant)
        except BaseException:
            self.close()
            raise

    @property
    def detail(self) -> play_pb2.Detail.ValueType:
        return self._connected.hello.detail

    def answer(self, prompt: play_pb2.Prompt) -> play_pb2.Answer:
        history, self._history = self._history, ()
        try:
            self._connected.send(history, prompt)
            answer = self._connected.answer_to(prompt, math.inf)
        except FaultError as fault:
            return play_pb2.Answer(failure=str(fault))
        assert answer is not None
        return answer

    def close(self) -> None:
        self._connected.close()
        for line in self._connected.process.output():
            print(line, file=sys.stderr)

    def _greet(self, variant: str) -> None:
        try:
            self._connected.greet()
        except FaultError as fault:
            raise InputError(f"the bot did not start: {fault}") from None
        if variant not in (variants := self._connected.variants):
            raise InputError(f"the bot plays {', '.join(variants)}, and not {variant}")


def start_respondent(spec: BotSpec, history: Sequence[event_pb2.Event], seat: int) -> Respondent:
    if spec.kind is Kind.GRPC:
        return GrpcRespondent(spec, history, seat)
    return Respondent(spec, history)


def bare_start(variant: Variant, points: int, name: str) -> event_pb2.Event:
    """The first event of a match with no clock, for positions that have no history."""
    lineup, chance = Lineup((name, opponent_of(name))), Chance(seeded_secret(MATCH_ID, ""))
    (event,) = Match(MATCH_ID, Terms(variant, clock=Clock()), lineup, chance).take_events()
    event.match_started.points = points
    event.at.GetCurrentTime()
    return event
