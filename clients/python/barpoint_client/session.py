"""A bot's side of the protocol, without I/O: frames in, answers and seeks out."""

import copy
import logging
from dataclasses import dataclass

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_client.narration import describe_end, printable
from barpoint_client.program import Bot, NoAnswerError, Program, answer_with, tell
from barpoint_referee import limits
from barpoint_referee.errors import InputError

log = logging.getLogger("barpoint")


@dataclass
class _Seat:
    """What the bot has done in one match. It outlives the stream, which may be cut."""

    started: event_pb2.MatchStarted
    bot: Bot | None = None
    heard_up_to: int = 0
    failure: str = ""
    last_answer: play_pb2.Answer | None = None

    def fail(self, error: Exception) -> None:
        """The bot's own code has raised. That costs this match, and no other."""
        log.error("the bot raised an exception", exc_info=error)
        self.bot = None
        self.failure = limits.clip(f"{type(error).__name__}: {error}", limits.COMMENT_BYTES)


class Session:
    """One bot's matches and seek, over however many streams it takes."""

    def __init__(self, program: Program, seek: play_pb2.Seek | None) -> None:
        self._program = program
        self._seek = seek
        self._unmet = seek.matches if seek else 0
        self._seek_is_due = False
        self._seats: dict[str, _Seat] = {}
        self._awaited: set[str] = set()

    @property
    def finished(self) -> bool:
        """Whether it sought matches, and has none left to play."""
        return self._seek is not None and not (self._unmet or self._seats or self._awaited)

    def read(self, frame: play_pb2.PlayResponse) -> play_pb2.Seek | None:
        """Take in all of a frame but its prompts. Returns a seek, if one is to be sent."""
        if frame.HasField("welcome"):
            self._welcome(frame.welcome)
        for event in frame.events:
            self._hear(event)
        for rejection in frame.rejections:
            if rejection.reason == game_pb2.REJECTION_REASON_BAD_SEEK:
                raise InputError(rejection.message)
            if rejection.reason != game_pb2.REJECTION_REASON_STALE:
                message = printable(rejection.message)
                log.warning("match %s: rejected: %s", rejection.match_id, message)
        # Only once the resumed matches have been heard is it known how much of the seek is met.
        if self._seek and self._seek_is_due and not self._awaited:
            self._seek_is_due = False
            if self._unmet:
                rest = copy.copy(self._seek)
                rest.matches = self._unmet
                return rest
        return None

    def answer(self, prompt: play_pb2.Prompt) -> play_pb2.Answer | None:
        """Have the bot think. None if it gave up without an answer."""
        seat = self._seats[prompt.match_id]
        if seat.last_answer and seat.last_answer.seq == prompt.seq:
            return seat.last_answer  # it was lost with a stream
        answer = None
        if seat.bot:
            try:
                answer = answer_with(seat.bot.choose(prompt), prompt)
            except NoAnswerError:
                return None
            except Exception as error:
                seat.fail(error)
        seat.last_answer = answer or play_pb2.Answer(
            match_id=prompt.match_id, seq=prompt.seq, failure=seat.failure
        )
        return seat.last_answer

    def _welcome(self, welcome: play_pb2.Welcome) -> None:
        log.info("connected as %s", printable(welcome.name))
        for match_id in self._seats.keys() - set(welcome.match_ids):
            log.warning("match %s: it ended or moved while this bot was away", match_id)
            del self._seats[match_id]
        self._awaited = set(welcome.match_ids) - self._seats.keys()
        self._seek_is_due = True

    def _hear(self, event: event_pb2.Event) -> None:
        seat = self._seats.get(event.match_id) or self._sit_down(event)
        if event.seq <= seat.heard_up_to:
            return  # a new stream starts each match from its first event
        seat.heard_up_to = event.seq
        if seat.bot:
            try:
                tell(seat.bot, event)
            except Exception as error:
                seat.fail(error)
        if event.HasField("match_ended"):
            del self._seats[event.match_id]
            if log.isEnabledFor(logging.INFO):
                ending = describe_end(seat.started.bots, event.match_ended)
                log.info("match %s: %s", event.match_id, ending)

    def _sit_down(self, event: event_pb2.Event) -> _Seat:
        sought = self._seek is not None and self._seek.request_id in event.match_started.seek_ids
        seat = self._seats[event.match_id] = _Seat(event.match_started)
        self._awaited.discard(event.match_id)
        self._unmet = max(0, self._unmet - sought)
        try:
            seat.bot = self._program.new_bot()
        except Exception as error:
            seat.fail(error)
        return seat
