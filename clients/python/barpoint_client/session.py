"""A bot's side of the protocol, without I/O: frames in, answers and seeks out."""

import copy
import logging
from dataclasses import dataclass

from barpoint.v1 import event_pb2, game_pb2, play_pb2
from barpoint_client.program import Bot, NoAnswerError, Program, answer_with, tell
from barpoint_client.warm_up import WarmUpPolicy, is_warm_up
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.text.narration import PLAYED_OUT, describe_end, printable

_GAMES_REMEMBERED = 1000  # such bots repeat themselves within a few
log = logging.getLogger("barpoint")


class _RepeatDetector:
    """The games played so far, to notice when two repeatable bots play the same one again.

    A game is known by its bots, and the positions in which this bot was to act.
    """

    def __init__(self) -> None:
        self._running: dict[str, int] = {}
        self._finished: dict[int, str] = {}

    def start(self, match_id: str, started: event_pb2.MatchStarted) -> None:
        """Follow a match, if nothing in its terms makes it differ from the last."""
        variant = VARIANTS.get(started.variant)
        if variant and not (variant.has_dice or started.random_opening):
            self._running[match_id] = hash(frozenset(started.bots))

    def add(self, prompt: play_pb2.Prompt) -> None:
        """Take in a decision of this bot's."""
        if (game := self._running.get(prompt.match_id)) is not None:
            self._running[prompt.match_id] = hash((game, prompt.position.SerializeToString()))

    def end(self, match_id: str, ended: event_pb2.MatchEnded) -> str | None:
        """The id of an earlier match that this one has repeated, if there is one."""
        game = self._running.pop(match_id, None)
        if game is None or ended.ending not in PLAYED_OUT:
            return None
        earlier = self._finished.get(game)
        if len(self._finished) < _GAMES_REMEMBERED:
            self._finished.setdefault(game, match_id)
        return earlier


@dataclass
class _Seat:
    """What the bot has done in one match. It outlives the stream, which may be cut."""

    started: event_pb2.MatchStarted
    bot: Bot | None = None
    read_up_to: int = 0
    failure: str = ""
    last_answer: play_pb2.Answer | None = None

    def fail(self, error: Exception) -> None:
        """The bot's own code has raised. That costs this match, and no other."""
        log.error("the bot raised an exception", exc_info=error)
        self.bot = None
        self.failure = limits.clip(f"{type(error).__name__}: {error}", limits.COMMENT_BYTES)


class Session:
    """One bot's matches and seek, over however many streams it takes."""

    def __init__(
        self, program: Program, seek: play_pb2.Seek | None, instance_prefix: str = ""
    ) -> None:
        """The streams whose instances begin with `instance_prefix` were started with this one."""
        self.warm_up = WarmUpPolicy()
        self._program = program
        self._instance_prefix = instance_prefix
        self._seek = seek
        self._matches_sought = seek.matches if seek else 0
        self._seek_is_due = False
        self._seats: dict[str, _Seat] = {}
        self._awaited: set[str] = set()
        self._other_versions: set[str] = set()
        self._repeats = _RepeatDetector()
        self._has_repeated = False

    @property
    def finished(self) -> bool:
        """Whether it sought matches, and has none left to play."""
        return self._seek is not None and not (self._matches_sought or self._seats or self._awaited)

    def read(self, frame: play_pb2.PlayResponse) -> play_pb2.Seek | None:
        """Take in all of a frame but its prompts. Returns a seek, if one is to be sent."""
        if frame.HasField("welcome"):
            self._welcome(frame.welcome)
        for notice in frame.notices:
            log.warning("%s", printable(notice))
        for event in frame.events:
            self._read_event(event)
        for rejection in frame.rejections:
            if rejection.reason == game_pb2.REJECTION_REASON_BAD_SEEK:
                raise InputError(rejection.message)
            if rejection.reason != game_pb2.REJECTION_REASON_STALE:
                message = printable(rejection.message)
                log.warning("match %s: rejected: %s", rejection.match_id, message)
        # Only once the resumed matches have been heard is it known how much of the seek is met.
        if self._seek and self._seek_is_due and not self._awaited:
            self._seek_is_due = False
            if self._matches_sought:
                rest = copy.copy(self._seek)
                rest.matches = self._matches_sought
                return rest
        return None

    def answer(self, prompt: play_pb2.Prompt) -> play_pb2.Answer | None:
        """Have the bot think. None if it gave up without an answer."""
        seat = self._seats[prompt.match_id]
        if seat.last_answer and seat.last_answer.seq == prompt.seq:
            return seat.last_answer  # it was lost with a stream
        if not self._program.prepared:
            return None  # the next stream brings the prompt again
        self._repeats.add(prompt)
        if is_warm_up(prompt.match_id):
            seconds = (prompt.time_left_ms + prompt.clock.lag_ms) / 1000
            log.info("warming up on a throwaway prompt, for at most %g s", seconds)
        answer = None
        if seat.bot:
            try:
                answer = answer_with(seat.bot.choose(prompt), prompt)
            except NoAnswerError:
                self.warm_up.timed_out(prompt)
                return None
            except Exception as error:
                seat.fail(error)
        seat.last_answer = answer or play_pb2.Answer(
            match_id=prompt.match_id, seq=prompt.seq, failure=seat.failure
        )
        self.warm_up.answered(prompt, seat.last_answer)
        return seat.last_answer

    def _welcome(self, welcome: play_pb2.Welcome) -> None:
        log.info("connected as %s", printable(welcome.name))
        self._warn_of_other_streams(welcome)
        for match_id in self._seats.keys() - set(welcome.match_ids):
            if not is_warm_up(match_id):
                log.warning("match %s: it ended or moved while this bot was away", match_id)
            del self._seats[match_id]
        self._awaited = set(welcome.match_ids) - self._seats.keys()
        self._seek_is_due = True

    def _warn_of_other_streams(self, welcome: play_pb2.Welcome) -> None:
        for other in welcome.other_streams:
            is_ours = other.instance.startswith(self._instance_prefix)
            if not is_ours and other.version not in self._other_versions:
                self._other_versions.add(other.version)
                log.warning(
                    "another process is already connected as %s, with %s, and may get the matches: "
                    "stop it if this one is to replace it",
                    printable(welcome.name),
                    f"version {printable(other.version)}" if other.version else "no version",
                )

    def _read_event(self, event: event_pb2.Event) -> None:
        seat = self._seats.get(event.match_id) or self._add_seat(event)
        if event.seq <= seat.read_up_to:
            return  # a new stream starts each match from its first event
        seat.read_up_to = event.seq
        if seat.bot:
            try:
                tell(seat.bot, event)
            except Exception as error:
                seat.fail(error)
        if event.HasField("match_ended"):
            del self._seats[event.match_id]
            if not is_warm_up(event.match_id):
                self._report(event.match_id, seat.started, event.match_ended)

    def _report(
        self, match_id: str, started: event_pb2.MatchStarted, ended: event_pb2.MatchEnded
    ) -> None:
        log.info("match %s: %s", match_id, describe_end(started.bots, ended))
        if (earlier := self._repeats.end(match_id, ended)) and not self._has_repeated:
            self._has_repeated = True
            log.warning(
                "match %s was the same game as match %s, so it tells nothing new: "
                "seek a random opening, as with --random-opening 4",
                match_id,
                earlier,
            )

    def _add_seat(self, event: event_pb2.Event) -> _Seat:
        sought = self._seek is not None and self._seek.request_id in event.match_started.seek_ids
        seat = self._seats[event.match_id] = _Seat(event.match_started)
        self._awaited.discard(event.match_id)
        self._matches_sought = max(0, self._matches_sought - sought)
        if sought:
            self._repeats.start(event.match_id, event.match_started)
        try:
            seat.bot = self._program.new_bot()
        except Exception as error:
            seat.fail(error)
        return seat
