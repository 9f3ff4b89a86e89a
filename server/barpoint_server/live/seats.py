"""The life of a seat, from a bot's hello to its absence. Only this file changes a Seat.

A seat belongs to a bot, and is lent to one of its streams at a time. It is in one of three states:

    WAITING  no `stream`, and the match has not begun   its clock has not started
    LENT     it has a `stream`                          its clock runs on its turn
    AWAY     no `stream`, and the match is under way    the `away` time runs, and then its own

    from     by                                               to
    WAITING  fill, once both bots have room                   LENT
    LENT     disconnect                                       AWAY
    AWAY     excuse, if an outage was the referee's fault     AWAY, with a minute more
    AWAY     connect or offer, once its bot has capacity      LENT
    any      match_ended, match_dropped                       gone

A resumed match's seats have no streams. A bot that was away at the end hears it if it is soon back.
A started bot's seat also stays with its process, and `process_ended` says what becomes of it then.

How much of a match has been sent is its stream's business. A bot that never comes to a tournament's
match gets no seat: `scheduling/no_shows.py` times that.
"""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

import structlog

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.limits import EVENTS_READ_IN_A_MS
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.version import __version__
from barpoint_server.live.fair_time import FairTime
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.lobby import Lobby, Matchmaker, Priority
from barpoint_server.live.observer import Observer
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.stream import CloseReason, Stream

log = structlog.get_logger()

MOST_KEPT_ENDINGS = 512  # each holds its whole match
_KEEP_ENDINGS_MS = 60_000
_OTHER_STREAMS_TOLD = 16
_LATE_BOT_SECONDS = 1.0  # by then a bot that is being restarted has left
_MOST_DOUBTFUL_EXCUSES = 3  # for one seat


@dataclass(eq=False)
class Seat:
    """One side of a live match."""

    live: LiveMatch
    number: int
    stream: Stream | None = None
    instance: str = ""  # of the last stream that had it
    process: StartedProcess | None = None
    left_at: int | None = None  # when it last lost a stream
    doubtful_excuses: int = 0

    @property
    def bot(self) -> str:
        return self.live.match.lineup.bots[self.number]


class Seats(Matchmaker):
    """The seats of all running matches. The methods are in the order of a seat's life."""

    priority = Priority.ANNOUNCED

    def __init__(self, lobby: Lobby, time: FairTime, observers: Sequence[Observer]) -> None:
        self._lobby = lobby
        self._time = time
        self._observers = observers
        self._seats: dict[LiveMatch, tuple[Seat, Seat]] = {}
        self._unlent: dict[str, dict[Seat, None]] = {}  # by bot: WAITING for room, or AWAY
        self._missed_endings: dict[Seat, int] = {}  # with when each was missed, oldest first

    def of(self, live: LiveMatch) -> tuple[Seat, Seat]:
        return self._seats[live]

    def is_waiting_for(self, bot: str) -> bool:
        """Whether a match has a seat for this bot and no stream to put in it."""
        return bot in self._unlent

    def needs(self, bot: str) -> bool:
        lineups = (seat.live.match.lineup for seat in self._unlent.get(bot, ()))
        return any(all(map(self._lobby.is_connected, lineup.bots)) for lineup in lineups)

    # A bot says hello

    def connect(self, stream: Stream) -> None:
        """Admit a stream, give it what its bot was playing, and welcome it."""
        if old := self._lobby.same_instance(stream):
            details = "a newer stream with the same name and instance has replaced this one"
            old.close(CloseReason.REPLACED, details)
            self.disconnect(old)
        others = [] if stream.process else self._other_streams(stream.bot)
        self._lobby.add(stream)
        stream.joined_at = self._time.now()
        log.info("bot connected", bot=stream.bot, instance=stream.instance)
        self._send_missed_endings(stream)
        self._give_back(stream.bot, to=stream)
        stream.welcome(
            play_pb2.Welcome(
                name=stream.bot,
                referee_version=__version__,
                variants=VARIANTS,
                match_ids=[live.match.id for live in stream.matches],
                other_streams=others,
            )
        )
        for observer in self._observers:
            observer.stream_opened(stream)
        if stream.process:
            stream.process.connected()
        self._lobby.offer(stream.bot)

    def _other_streams(self, bot: str) -> list[play_pb2.OtherStream]:
        oldest = islice(self._lobby.streams(bot), _OTHER_STREAMS_TOLD)
        return [play_pb2.OtherStream(instance=s.instance, version=s.version) for s in oldest]

    # A match gets its bots

    def add_match(self, live: LiveMatch) -> None:
        """Make its seats. Whoever opened the match goes on with `fill` or `fill_when_ready`."""
        self._seats[live] = Seat(live, 0), Seat(live, 1)

    def fill(self, live: LiveMatch, first: Stream, second: Stream) -> None:
        """Begin a match on two streams that have room."""
        for seat, stream in zip(self._seats[live], (first, second), strict=True):
            self._lend(seat, stream)

    def fill_when_ready(self, live: LiveMatch) -> None:
        """Seat a match as soon as its bots have room, unless it is over by now."""
        if live in self._seats and not live.match.ended:
            for seat in self._seats[live]:
                self._unlent.setdefault(seat.bot, {})[seat] = None
                self._lobby.offer(seat.bot)

    def offer(self, bots: Collection[str]) -> None:
        for bot in bots:  # matches that are under way go ahead of new ones
            self._give_back(bot)
        for bot in bots:
            self._fill_waiting_matches(bot)

    def _fill_waiting_matches(self, bot: str) -> None:
        """Both seats are filled at once, or two matches could each hold a bot the other needs."""
        for seat in list(self._unlent.get(bot, ())):
            match = seat.live.match
            if not match.game_number and not match.ended:
                variant = match.terms.variant.name
                streams = self._lobby.streams_for(match.lineup.bots, variant, match.chance.secret)
                if streams:
                    self.fill(seat.live, *streams)

    def _lend(self, seat: Seat, stream: Stream, catch_up_ms: int = 0) -> None:
        self._stop_waiting(seat)
        seat.stream, seat.instance = stream, stream.instance
        stream.add_match(seat.live, seat.number)
        if stream.process:
            seat.process = stream.process
            stream.process.match_began(seat.live, seat.number)
        who = stream.instance, stream.version, stream.process.digest if stream.process else ""
        seat.live.match.arrive(seat.number, self._time.now(), *who, catch_up_ms)
        seat.live.queue_events()

    def _stop_waiting(self, seat: Seat) -> None:
        seats = self._unlent.get(seat.bot, {})
        seats.pop(seat, None)
        if not seats:
            self._unlent.pop(seat.bot, None)

    # It is played

    def match_changed(self, live: LiveMatch) -> None:
        """It has stored more events, for the streams to send."""
        for seat in self._seats[live]:
            if seat.stream:
                seat.stream.match_changed(live)

    # A bot goes away, and comes back

    def disconnect(self, stream: Stream) -> None:
        """Forget a stream that has closed. Its matches wait for another. Safe to repeat."""
        if stream not in self._lobby:
            return
        self._lobby.remove(stream)
        log.info("bot disconnected", bot=stream.bot, instance=stream.instance)
        for live, state in stream.matches.items():
            if live.result:
                self._keep_ending(Seat(live, state.seat, instance=stream.instance))
            else:
                self._take_back(self._seats[live][state.seat])
        if not self._lobby.closed:
            for observer in self._observers:
                observer.stream_closed(stream)
        self._lobby.offer(stream.bot)

    def _take_back(self, seat: Seat) -> None:
        seat.stream = None
        if not self._lobby.closed:
            self._unlent.setdefault(seat.bot, {})[seat] = None
            seat.left_at = self._time.now()
            seat.live.match.leave(seat.number, seat.left_at)
            seat.live.queue_events()

    def left_by(self, stream: Stream) -> list[Seat]:
        """The seats that a stream held when it closed."""
        return [self._seats[live][s.seat] for live, s in stream.matches.items() if not live.result]

    def left_since(self, since: int) -> list[Seat]:
        """The seats that have lost their streams since then, and are still away."""
        seats = (seat for seats in self._unlent.values() for seat in seats)
        return [seat for seat in seats if seat.left_at is not None and seat.left_at >= since]

    def excuse(self, seats: Iterable[Seat], since: int, *, doubtful: bool = False) -> None:
        """Their absence is the referee's fault. It is `doubtful` if bots could have staged that."""
        now = self._time.now()
        for seat in seats:
            if not doubtful or seat.doubtful_excuses < _MOST_DOUBTFUL_EXCUSES:
                seat.doubtful_excuses += doubtful
                seat.live.match.excuse(seat.number, since, now)

    def _give_back(self, bot: str, to: Stream | None = None) -> None:
        """Lend the seats that a bot is away from to its streams, or only to this one."""
        seats = self._unlent.get(bot, ())
        # A stream's own matches come back to it before those that another instance left.
        instance = to.instance if to else None
        # A prompt may come after the logs of all the bot's other matches too.
        catch_up_ms = sum(seat.live.stored_seq for seat in seats) // EVENTS_READ_IN_A_MS
        for seat in sorted(seats, key=lambda seat: seat.instance != instance):
            if seat.live.match.game_number and not seat.live.match.ended:
                streams = [to] if to else self._lobby.streams(bot)
                if stream := next((each for each in streams if _can_go_on(seat, each)), None):
                    self._lend(seat, stream, catch_up_ms if stream.all_events else 0)
                elif not (to or seat.process):
                    match = seat.live.match
                    self._lobby.retire_unfit(bot, match.lineup.bots, match.chance.secret)

    def process_ended(self, process: StartedProcess, crash: str | None) -> None:
        """A started bot's process is gone. If it crashed, it loses the matches that it held."""
        process.retired = True
        for live, number in list(process.matches.items()):
            if crash is None:  # any later process may have the seat
                self._seats[live][number].process = None
                del process.matches[live]
            elif not live.match.ended and not live.match.check_time(self._time.now()):
                live.match.crash(number, crash)
            live.queue_events()
        for stream in self._lobby.streams(process.bot):
            if stream.process is process:
                stream.close(CloseReason.NOT_ALLOWED, "this process has been replaced")

    # The match is over

    def match_ended(self, live: LiveMatch) -> None:
        """Its end is stored. A stream has room again once it has sent that."""
        for seat in self._seats.pop(live):
            self._stop_waiting(seat)
            if seat.process and self._lobby.closed:  # it is asked to exit, and not killed
                del seat.process.matches[live]
            elif seat.process:
                seat.process.match_ended(live)
            if not seat.stream:
                self._keep_ending(seat)
            elif live.owes_answer[seat.number]:
                self._cool_off_if_late(seat.stream, live)

    def match_dropped(self, live: LiveMatch) -> None:
        """It is another referee's. Its bots connect again, perhaps to that one."""
        for seat in self._seats.pop(live):
            self._stop_waiting(seat)
            if seat.process:
                seat.process.match_dropped(live)
            if seat.stream:
                seat.stream.remove_match(live)
                seat.stream.close(CloseReason.TRY_AGAIN, "another referee has taken over a match")

    def _cool_off_if_late(self, stream: Stream, live: LiveMatch) -> None:
        """Or a match would begin on a process about to be killed, and move to a cold one."""

        def release() -> None:
            stream.cooling_off = False
            self._lobby.offer(stream.bot)

        timed_out = live.result and live.result.ending == game_pb2.ENDING_TIMEOUT
        if timed_out and stream.capacity == 1 and not stream.process:
            stream.cooling_off = True
            asyncio.get_running_loop().call_later(_LATE_BOT_SECONDS, release)

    def _keep_ending(self, seat: Seat) -> None:
        """Only a named instance can be told from a new process, which would not know the match."""
        if not seat.instance:
            return
        streams = self._lobby.streams(seat.bot)
        if back := next((each for each in streams if each.instance == seat.instance), None):
            back.add_match(seat.live, seat.number)
            return
        self._forget_old_endings()
        self._missed_endings[seat] = self._time.now()
        if len(self._missed_endings) > MOST_KEPT_ENDINGS:
            del self._missed_endings[next(iter(self._missed_endings))]

    def _send_missed_endings(self, stream: Stream) -> None:
        self._forget_old_endings()
        for seat in list(self._missed_endings):
            if (seat.bot, seat.instance) == (stream.bot, stream.instance):
                del self._missed_endings[seat]
                stream.add_match(seat.live, seat.number)

    def _forget_old_endings(self) -> None:
        missed, oldest_kept = self._missed_endings, self._time.now() - _KEEP_ENDINGS_MS
        for seat in list(takewhile(lambda seat: missed[seat] < oldest_kept, missed)):
            del missed[seat]


def _can_go_on(seat: Seat, stream: Stream) -> bool:
    """Whether a match under way can move to a stream. A retired process still finishes its own."""
    if seat.live.match.terms.variant.name not in stream.variants or stream.unused_capacity <= 0:
        return False
    if seat.process or not stream.process:
        return seat.process is stream.process
    match = seat.live.match
    may_play = stream.process.may_play(match.lineup.bots, match.chance.secret)
    return may_play and not (stream.process.retired or stream.process.is_private)
