"""A throwaway prompt for a new process whose first decision is known to be slow.

A process that runs out of time is replaced, so a bot that compiles or loads at its first decision
would otherwise be cold, and lose, in every match.
"""

import secrets
from collections import Counter
from dataclasses import replace

import structlog

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.processes import start_up_seconds
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_server.live.fair_time import FairTime
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Lobby
from barpoint_server.live.observer import Observer
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.seats import Seat, Seats
from barpoint_server.live.stream import Stream

log = structlog.get_logger()

WARM_UP = "warm-up"
SLOW_START_ADVICE = (
    "If only its first decision is slow, it loses one match on time, and its later processes get "
    "a throwaway prompt off the clock. Loading before the hello is never charged: do it there."
)
_MOST_CUTS = 3  # in a row: one may be the network's doing, but a bot may also die in each

Code = tuple[str, str]  # a started bot's name and digest


class WarmUps(Observer):
    """The bots that need a throwaway prompt, and the streams that are thinking about one."""

    def __init__(self, lobby: Lobby, seats: Seats, time: FairTime) -> None:
        self.slow: dict[Code, Terms] = {}  # with the terms of the match that it lost
        self._failed: set[Code] = set()  # a warm-up has failed too, so more would only waste time
        self._cuts = Counter[Code]()
        self._lobby = lobby
        self._seats = seats
        self._time = time
        self._limit_ms = round(1000 * start_up_seconds())
        self._warming: dict[Stream, LiveMatch] = {}

    def match_ended(self, live: LiveMatch) -> None:
        result = live.result
        assert result is not None
        if result.ending != game_pb2.ENDING_TIMEOUT or result.winner is None:
            return
        seat = self._seats.of(live)[1 - result.winner]
        process = seat.process
        if not (process and _was_cold(process, seat)) or _code(process) in self._failed:
            return
        if _code(process) not in self.slow:
            warn_of_cold_start(seat.bot)
        self.slow[_code(process)] = live.match.terms.as_for(seat.number)
        for stream in self._lobby.streams(seat.bot):
            if stream.process and not stream.process.decisions:
                self._begin_if_needed(stream)

    def stream_opened(self, stream: Stream) -> None:
        self._begin_if_needed(stream)

    def stream_closed(self, stream: Stream) -> None:
        if stream not in self._warming:
            return
        if stream.process:
            self._cuts[_code(stream.process)] += 1
            if self._cuts[_code(stream.process)] >= _MOST_CUTS:
                self._give_up(stream, f"it went away in {_MOST_CUTS} of them")
        self._end(stream)

    def take_answer(self, stream: Stream, answer: play_pb2.Answer) -> bool:
        """Returns whether it was the answer to a throwaway prompt."""
        live = self._warming.get(stream)
        if live is None or answer.match_id != live.match.id:
            return False
        if answer.HasField("failure"):
            self._give_up(stream, "it crashed")
        elif stream.process:
            del self._cuts[_code(stream.process)]
        self._end(stream)
        return True

    def check_clocks(self, now: int) -> None:
        for stream, live in list(self._warming.items()):
            if now > (live.match.deadline or 0):
                extra = f"{self._limit_ms / 1000:g} s (BARPOINT_START_UP)"
                self._give_up(stream, f"it did not answer within a move's time and {extra}")
                self._end(stream)

    def _begin_if_needed(self, stream: Stream) -> None:
        """A match that is under way cannot wait for a warm-up."""
        terms = self.slow.get(_code(stream.process)) if stream.process else None
        awaits_a_match = stream.room or (stream.process and stream.process.is_private)
        if (terms or stream.wants_warm_up) and awaits_a_match and not stream.matches:
            terms = terms or Terms(make_variant(stream.variants[0]))
            self._warming[stream] = live = LiveMatch(self._throwaway_match(stream.bot, terms))
            self._send(stream, live)

    def _throwaway_match(self, bot: str, terms: Terms) -> Match:
        """One in which this bot has seat 0, and is the first to decide."""
        clock = terms.clock._replace(lag_ms=self._limit_ms)
        terms = replace(terms, clock=clock, random_opening=0)
        bots = bot, "nobody" if bot != "nobody" else "no one"
        while True:
            chance = Chance(secrets.token_bytes(SECRET_BYTES))
            match = Match(f"{WARM_UP}-{secrets.token_hex(4)}", terms, Lineup(bots), chance)
            for number in (0, 1):
                match.arrive(number, self._time.now())
            if match.decision and match.decision.seat == 0:
                return match

    def _send(self, stream: Stream, live: LiveMatch) -> None:
        """It is never stored, so its events count as committed at once."""
        live.queue_events()
        live.mark_stored(live.take_update(), self._time.now(), self._time.lost)
        stream.send_warm_up(live)

    def _give_up(self, stream: Stream, cause: str) -> None:
        log.warning("a bot failed at its throwaway prompt", bot=stream.bot, cause=cause)
        if process := stream.process:
            self.slow.pop(_code(process), None)
            self._failed.add(_code(process))
            process.retire()

    def _end(self, stream: Stream) -> None:
        live = self._warming.pop(stream)
        live.match.abort("that was only a warm-up")
        self._send(stream, live)
        self._lobby.offer(stream.bot)


def warn_of_cold_start(bot: str) -> None:
    log.warning(
        "a bot ran out of time on its process's first decision, so its next processes get a "
        "throwaway prompt first. Loading before the hello is never charged: do it there",
        bot=bot,
    )


def _code(process: StartedProcess) -> Code:
    return process.bot, process.digest


def _was_cold(process: StartedProcess, seat: Seat) -> bool:
    """Whether a process had yet to make a play. With a cube, it may have declined to double."""
    match = seat.live.match
    has_cube = match.terms.variant.rules.get("cube") == "on"
    return process.decisions + match.decisions_made[seat.number] <= has_cube
