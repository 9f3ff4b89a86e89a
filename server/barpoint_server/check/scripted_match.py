"""A real match between the bot under test and the script, begun at a chosen scenario."""

import secrets
import time

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_referee.match import wire
from barpoint_referee.match.answers import Refusal
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.prompts import match_prompt
from barpoint_referee.rules.game import Phase
from barpoint_referee.rules.notation import write_dice
from barpoint_server.check.bot_under_test import BotUnderTest, FaultError, SlowStartError
from barpoint_server.check.scenarios import Scenario, play_for_seat

_UNTIMED_SECONDS = 60  # so that a check ends even with no clock
_RECONNECT_SECONDS = 10


class ScriptedMatch:
    """A match from one scenario on. To the bot, it has moved here from another of its streams."""

    def __init__(
        self, bot: BotUnderTest, scenario: Scenario, clock: Clock, seat: int | None = None
    ) -> None:
        """The bot gets the seat that is to decide, unless another is given."""
        self.seat = scenario.game.seat if seat is None else seat
        self.prompts: list[play_pb2.Prompt] = []
        self.slowest_ms = 0
        self._bot = bot
        opponent = opponent_of(bot.name)
        bots = (opponent, bot.name) if self.seat else (bot.name, opponent)
        self._match = scenario.reach(secrets.token_hex(6), bots, clock)
        self._events: list[event_pb2.Event] = []
        self._rejections: list[play_pb2.Rejection] = []
        self._told = 0
        self._match.leave(self.seat, _now())
        self._arrive()
        self._handed_over_at = self._match.seq

    def play(self, decisions: int) -> None:
        """Have the bot make this many decisions, or as many as the match has left."""
        for _ in range(decisions):
            if (answer := self.ask()) is None:
                return
            if answer.HasField("failure"):
                raise FaultError(f"{self._where()}, it failed: {answer.failure}")
            if refusal := self._match.answer(self.seat, answer, _now()):
                raise FaultError(f"{self._where()}, its answer was refused: {refusal.message}")

    def ask(self) -> play_pb2.Answer | None:
        """The bot's answer to its next prompt, which is not yet given to the match."""
        match = self._match
        while match.decision and match.decision.seat != self.seat:
            play_for_seat(match, _now())
        if match.ended:
            return None
        prompt = match_prompt(match, self._bot.hello.detail, _now())
        self.prompts.append(prompt)
        self._tell(prompt)
        match.start_clock(sent_at := _now())
        seconds = _UNTIMED_SECONDS if match.deadline is None else (match.deadline - sent_at) / 1000
        answer = self._bot.answer_to(prompt, seconds)
        if answer is None:
            limit = f"{prompt.time_left_ms} ms" if prompt.time_left_ms else f"{seconds} s"
            fault = FaultError if self._bot.has_moved else SlowStartError
            raise fault(f"{self._where()}, it did not answer within {limit}")
        self._bot.has_moved |= prompt.kind == game_pb2.PROMPT_KIND_MOVE
        self.slowest_ms = max(self.slowest_ms, _now() - sent_at)
        return answer

    def reject(self) -> None:
        """Treat the bot's next answer as illegal, whatever it is."""
        if (answer := self.ask()) is None:
            return
        reason = game_pb2.REJECTION_REASON_ILLEGAL
        message = "barpoint check rejects this answer on purpose"
        given = str(answer.index) if answer.HasField("index") else answer.action
        self._match.refuse(Refusal(reason, message, given), _now())
        self._rejections.append(
            play_pb2.Rejection(
                match_id=answer.match_id, seq=answer.seq, reason=reason, message=message
            )
        )

    def cut(self) -> None:
        """Cut the stream, and carry on from the first event once the bot is back."""
        self._tell()
        self._match.leave(self.seat, _now())
        self._bot.cut(_RECONNECT_SECONDS, [] if self._match.ended else [self._match.id])
        if not self._match.ended:
            self._told = 0
            self._arrive()

    def set_up_busiest(self) -> None:
        """Swap the open decision for the variant's busiest. The events do not lead to it."""
        variant = self._match.terms.variant
        text, dice = variant.busiest_position
        game = variant.at(variant.read_position(text), dice)._replace(seat=self.seat)
        self._match.set_up(game)

    def finish(self) -> None:
        """End the match, if it has not ended by itself, and tell the bot."""
        self._match.abort("barpoint check has seen enough")
        self._tell()

    def acted_after_pass_of(self, seat: int) -> bool:
        """Whether, in a finished match, the bot saw that seat passed and then decided."""
        passed = False
        for event in self._events[self._handed_over_at :]:
            passed = passed or (event.HasField("passed") and event.passed.seat == seat)
            if passed and event.HasField("acted") and event.acted.seat == self.seat:
                return True
        return False

    def _arrive(self) -> None:
        self._match.arrive(self.seat, _now(), self._bot.hello.instance, self._bot.hello.version)

    def _tell(self, prompt: play_pb2.Prompt | None = None) -> None:
        for event in self._match.take_events():
            event.at.GetCurrentTime()
            self._events.append(event)
        self._bot.send(self._events[self._told :], prompt, self._rejections)
        self._told, self._rejections = len(self._events), []

    def _where(self) -> str:
        """The last prompt, in the words that `barpoint ask` takes."""
        prompt, variant = self.prompts[-1], self._match.terms.variant
        position = variant.notation.write(wire.position_from(prompt.position))
        dice = f" --dice {write_dice(prompt.dice)}" if prompt.dice else ""
        return f'at the {Phase(prompt.kind).name} prompt for {variant.name} "{position}"{dice}'


def opponent_of(name: str) -> str:
    """A name for the script's seat."""
    return "script-2" if name == "script" else "script"


def _now() -> int:
    return time.monotonic_ns() // 1_000_000
