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
from barpoint_server.live.live_match import LiveMatch, Seat
from barpoint_server.live.lobby import Lobby
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.stream import Stream

log = structlog.get_logger()

WARM_UP = "warm-up"
_MOST_CUTS = 3  # in a row: one may be the network's doing, but a bot may also die in each

Code = tuple[str, str]  # a started bot's name and digest


class WarmUps:
    def __init__(self, lobby: Lobby, time: FairTime) -> None:
        self.slow: dict[Code, Terms] = {}  # with the terms of the match that it lost
        self._hopeless: set[Code] = set()  # a warm-up has failed too, so more would only waste time
        self._cuts = Counter[Code]()
        self._lobby = lobby
        self._time = time
        self._limit_ms = round(1000 * start_up_seconds())
        self._warming: dict[Stream, Seat] = {}

    def match_ended(self, live: LiveMatch) -> None:
        """Call before the tickets hear of it."""
        result = live.result
        assert result is not None
        if result.ending != game_pb2.ENDING_TIMEOUT or result.winner is None:
            return
        seat = live.seats[1 - result.winner]
        ticket = seat.ticket
        if not (ticket and _was_cold(ticket, seat)) or _code(ticket) in self._hopeless:
            return
        if _code(ticket) not in self.slow:
            warn_of_cold_start(seat.bot)
        self.slow[_code(ticket)] = live.match.terms
        for stream in self._lobby.streams(seat.bot):
            if stream.ticket and not stream.ticket.decisions:
                self.joined(stream)

    def joined(self, stream: Stream) -> None:
        """Warm a stream up, if it needs that. A match that is under way cannot wait for it."""
        terms = self.slow.get(_code(stream.ticket)) if stream.ticket else None
        if (terms or stream.wants_warm_up) and stream.room and not stream.seats:
            terms = terms or Terms(make_variant(stream.variants[0]))
            seat = self._throwaway_seat(stream.bot, terms)
            self._warming[stream] = seat
            stream.warm_up(seat)

    def parted(self, stream: Stream) -> None:
        if stream not in self._warming:
            return
        if stream.ticket:
            self._cuts[_code(stream.ticket)] += 1
            if self._cuts[_code(stream.ticket)] >= _MOST_CUTS:
                self._give_up(stream, f"it went away in {_MOST_CUTS} of them")
        self._end(stream)

    def take_answer(self, stream: Stream, answer: play_pb2.Answer) -> bool:
        """Returns whether it was the answer to a throwaway prompt."""
        seat = self._warming.get(stream)
        if seat is None or answer.match_id != seat.live.match.id:
            return False
        if answer.HasField("failure"):
            self._give_up(stream, "it crashed")
        elif stream.ticket:
            del self._cuts[_code(stream.ticket)]
        self._end(stream)
        return True

    def check_clocks(self, now: int) -> None:
        for stream, seat in list(self._warming.items()):
            if now > (seat.live.match.deadline or 0):
                extra = f"{self._limit_ms / 1000:g} s (BARPOINT_START_UP)"
                self._give_up(stream, f"it did not answer within a move's time and {extra}")
                self._end(stream)

    def _throwaway_seat(self, bot: str, terms: Terms) -> Seat:
        """In a match that is never stored, where this bot is the first to decide."""
        clock = terms.clock._replace(lag_ms=self._limit_ms)
        terms = replace(terms, clock=clock, random_opening=0)
        bots = bot, "nobody" if bot != "nobody" else "no one"
        while True:
            chance = Chance(secrets.token_bytes(SECRET_BYTES))
            match = Match(f"{WARM_UP}-{secrets.token_hex(4)}", terms, Lineup(bots), chance)
            for number in (0, 1):
                match.arrive(number, self._time.now())
            if match.decision and match.decision.seat == 0:
                break
        live = LiveMatch(match, self._publish)
        live.record()
        return live.seats[0]

    def _publish(self, live: LiveMatch) -> None:
        live.publish(live.take_entry(), self._time.now(), self._time.lost)

    def _give_up(self, stream: Stream, cause: str) -> None:
        log.warning("a bot failed at its throwaway prompt", bot=stream.bot, cause=cause)
        if ticket := stream.ticket:
            self.slow.pop(_code(ticket), None)
            self._hopeless.add(_code(ticket))
            ticket.retire()

    def _end(self, stream: Stream) -> None:
        live = self._warming.pop(stream).live
        live.match.abort("that was only a warm-up")
        live.record()
        stream.warming = False
        self._lobby.offer(stream.bot)


def warn_of_cold_start(bot: str) -> None:
    log.warning(
        "a bot ran out of time on its process's first decision, so its next processes get a "
        "throwaway prompt first. Loading before the hello is never charged: do it there",
        bot=bot,
    )


def _code(ticket: StartedProcess) -> Code:
    return ticket.bot, ticket.digest


def _was_cold(ticket: StartedProcess, seat: Seat) -> bool:
    """Whether a process had yet to make a play. With a cube, it may have declined to double."""
    match = seat.live.match
    has_cube = match.terms.variant.rules.get("cube") == "on"
    return ticket.decisions + match.decisions_made[seat.number] <= has_cube
