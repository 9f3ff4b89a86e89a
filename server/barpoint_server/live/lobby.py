"""Which bots are connected, and which stream holds each seat."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice, takewhile

import grpc
import structlog

from barpoint.v1 import game_pb2, play_pb2
from barpoint_referee.limits import EVENTS_READ_IN_A_MS, folded
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.version import __version__
from barpoint_server.live.fair_time import FairTime
from barpoint_server.live.live_match import LiveMatch, Seat
from barpoint_server.live.stream import Stream

log = structlog.get_logger()

_KEEP_ENDINGS_MS = 60_000
MOST_KEPT_ENDINGS = 512  # each holds its whole match
_OTHER_STREAMS_TOLD = 16
_LATE_BOT_SECONDS = 1.0  # by then a bot that is being restarted has left
_FAREWELL_SECONDS = 0.5
_LOOK_AGAIN_SECONDS = 0.005


class Matchmaker(ABC):
    """Something that starts matches when bots have room for them."""

    @abstractmethod
    def offer(self, bot: str) -> None:
        """This bot has come, gone, or gained room."""

    def needs(self, bot: str) -> bool:
        """Whether it has a match for this bot that goes ahead of seeks."""
        return False


class Lobby:
    def __init__(self, time: FairTime) -> None:
        self.matchmakers: list[Matchmaker] = []  # the first is offered a bot first
        self.join_listeners: list[Callable[[Stream], None]] = []
        self.part_listeners: list[Callable[[Stream], None]] = []
        self._time = time
        self._streams: dict[str, dict[str, Stream]] = {}
        self._names: dict[str, str] = {}  # of the connected bots, by folded name
        self._unseated: dict[str, dict[Seat, None]] = {}
        self._missed_endings: dict[Seat, int] = {}  # with when each was missed, oldest first
        self._offers: dict[str, None] = {}
        self.stream_count = 0
        self.closed = False

    def streams(self, bot: str | None = None) -> Iterator[Stream]:
        """The open streams of one bot, or of all."""
        for name in list(self._streams) if bot is None else [bot]:
            yield from list(self._streams.get(name, {}).values())

    def connected_as(self, name: str) -> str | None:
        """The name of the connected bot that people would mean by this one."""
        return name if name in self._streams else self._names.get(folded(name))

    def room(self, bot: str, variant: str) -> Stream | None:
        """The bot's stream with the most room for a match of this variant, if any has room."""
        best = None
        for stream in self._streams.get(bot, {}).values():
            if stream.room > (best.room if best else 0) and variant in stream.variants:
                best = stream
        return best

    def join(self, stream: Stream) -> None:
        """Admit a stream, and give it what its bot was playing."""
        if old := self._streams.get(stream.bot, {}).get(_key(stream)):
            details = "a newer stream with the same name and instance has replaced this one"
            old.close(grpc.StatusCode.ALREADY_EXISTS, details)
            self.part(old)
        others = [] if stream.ticket else self._other_streams(stream.bot)
        self._streams.setdefault(stream.bot, {})[_key(stream)] = stream
        self._names[folded(stream.bot)] = stream.bot
        stream.joined_at = self._time.now()
        self.stream_count += 1
        log.info("bot connected", bot=stream.bot, instance=stream.instance)
        self._forget_old_endings()
        for seat in list(self._missed_endings):
            if (seat.bot, seat.instance) == (stream.bot, stream.instance):
                del self._missed_endings[seat]
                stream.take(seat)
        self._reseat(stream.bot, preferred=stream)
        stream.welcome = play_pb2.Welcome(
            name=stream.bot,
            referee_version=__version__,
            variants=VARIANTS,
            match_ids=[seat.live.match.id for seat in stream.seats],
            other_streams=others,
        )
        stream.has_news.set()
        for listener in self.join_listeners:
            listener(stream)
        if stream.ticket:
            stream.ticket.connected()
        self.offer(stream.bot)

    def part(self, stream: Stream) -> None:
        """Forget a stream that has closed. Its matches wait for another. Safe to repeat."""
        streams = self._streams.get(stream.bot, {})
        if streams.get(_key(stream)) is not stream:
            return
        del streams[_key(stream)]
        self.stream_count -= 1
        if not streams:
            del self._streams[stream.bot]
            self._names.pop(folded(stream.bot), None)
        log.info("bot disconnected", bot=stream.bot, instance=stream.instance)
        for seat in stream.seats:
            seat.stream = None
            if seat.live.result:
                self._keep_ending(seat)
            elif not self.closed:
                self._unseated.setdefault(seat.bot, {})[seat] = None
                seat.left_at = self._time.now()
                seat.live.match.leave(seat.number, seat.left_at)
                seat.live.record()
        if not self.closed:
            for listener in self.part_listeners:
                listener(stream)
        self.offer(stream.bot)

    def close(self) -> None:
        """The referee is stopping: seat nobody, and blame nobody for leaving."""
        self.closed = True

    async def all_told(self) -> None:
        """Give the streams a moment to deliver the ends of their matches."""
        for _ in range(round(_FAREWELL_SECONDS / _LOOK_AGAIN_SECONDS)):
            if not any(s.has_news.is_set() or s.writing_since is not None for s in self.streams()):
                return
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)

    def seat(self, live: LiveMatch, first: Stream, second: Stream) -> None:
        """Begin a match on two streams that have room."""
        for seat, stream in zip(live.seats, (first, second), strict=True):
            self._lend(seat, stream)

    def wait_for_bots(self, live: LiveMatch) -> None:
        """Seat a match as soon as its bots have room."""
        for seat in live.seats:
            self._unseated.setdefault(seat.bot, {})[seat] = None
            self.offer(seat.bot)

    def match_left(self, live: LiveMatch) -> None:
        """A match has ended, or is no longer this referee's."""
        for seat in live.seats:
            self._stop_waiting(seat)
            if live.result and not seat.stream:
                self._keep_ending(seat)
            elif live.result and seat.stream and seat.owes_answer:
                self._hold_if_late(seat.stream, live.result.ending)

    def offer(self, bot: str) -> None:
        """Look for matches for a bot, once the work at hand is done."""
        if not self._offers:
            asyncio.get_running_loop().call_soon(self._make_offers)
        self._offers[bot] = None

    def is_waiting_for(self, bot: str) -> bool:
        """Whether a match has a seat for this bot and no stream to put in it."""
        return bot in self._unseated

    def is_needed(self, bot: str) -> bool:
        """Whether the host has a match for this bot, against one that is here."""
        waiting = (seat.live.match.lineup.bots for seat in self._unseated.get(bot, ()))
        if any(all(name in self._streams for name in bots) for bots in waiting):
            return True
        return any(matchmaker.needs(bot) for matchmaker in self.matchmakers)

    def _hold_if_late(self, stream: Stream, ending: int) -> None:
        """Or a match would begin on a process about to be killed, and move to a cold one."""

        def release() -> None:
            stream.held = False
            self.offer(stream.bot)

        if ending == game_pb2.ENDING_TIMEOUT and stream.capacity == 1 and not stream.ticket:
            stream.held = True
            asyncio.get_running_loop().call_later(_LATE_BOT_SECONDS, release)

    def _other_streams(self, bot: str) -> list[play_pb2.OtherStream]:
        oldest = islice(self._streams.get(bot, {}).values(), _OTHER_STREAMS_TOLD)
        return [play_pb2.OtherStream(instance=s.instance, version=s.version) for s in oldest]

    def _make_offers(self) -> None:
        bots, self._offers = self._offers, {}
        if self.closed:
            return
        for bot in bots:  # matches that are under way go ahead of new ones
            self._reseat(bot)
        for bot in bots:
            self._begin_waiting_matches(bot)
        for matchmaker in list(self.matchmakers):
            for bot in bots:
                matchmaker.offer(bot)

    def _reseat(self, bot: str, preferred: Stream | None = None) -> None:
        seats = self._unseated.get(bot, ())
        # A stream's own matches come back to it before those that another instance left.
        instance = preferred.instance if preferred else None
        # A prompt may come after the logs of all the bot's other matches too.
        catch_up_ms = sum(seat.live.stored_seq for seat in seats) // EVENTS_READ_IN_A_MS
        for seat in sorted(seats, key=lambda seat: seat.instance != instance):
            match = seat.live.match
            if match.game_number and not match.ended and (stream := self._home(seat, preferred)):
                self._lend(seat, stream, catch_up_ms if stream.all_events else 0)

    def _home(self, seat: Seat, preferred: Stream | None) -> Stream | None:
        streams = [preferred] if preferred else self.streams(seat.bot)
        return next((stream for stream in streams if stream.can_resume(seat)), None)

    def _begin_waiting_matches(self, bot: str) -> None:
        """Both seats are filled at once, or two matches could each hold a bot the other needs."""
        for seat in list(self._unseated.get(bot, ())):
            match = seat.live.match
            if not match.game_number and not match.ended:
                variant = match.terms.variant.name
                first, second = (self.room(name, variant) for name in match.lineup.bots)
                if first and second:
                    self.seat(seat.live, first, second)

    def _lend(self, seat: Seat, stream: Stream, catch_up_ms: int = 0) -> None:
        self._stop_waiting(seat)
        stream.take(seat)
        if stream.ticket:
            seat.ticket = stream.ticket
            stream.ticket.seats[seat] = None
        who = stream.instance, stream.version, stream.ticket.digest if stream.ticket else ""
        seat.live.match.arrive(seat.number, self._time.now(), *who, catch_up_ms)
        seat.live.record()

    def _stop_waiting(self, seat: Seat) -> None:
        seats = self._unseated.get(seat.bot, {})
        seats.pop(seat, None)
        if not seats:
            self._unseated.pop(seat.bot, None)

    def _keep_ending(self, seat: Seat) -> None:
        """Only a named instance can be told from a new process, which would not know the match."""
        if not seat.instance:
            return
        if back := next((s for s in self.streams(seat.bot) if s.instance == seat.instance), None):
            back.take(seat)
            return
        self._forget_old_endings()
        self._missed_endings[seat] = self._time.now()
        if len(self._missed_endings) > MOST_KEPT_ENDINGS:
            del self._missed_endings[next(iter(self._missed_endings))]

    def _forget_old_endings(self) -> None:
        missed, oldest_kept = self._missed_endings, self._time.now() - _KEEP_ENDINGS_MS
        for seat in list(takewhile(lambda seat: missed[seat] < oldest_kept, missed)):
            del missed[seat]


def _key(stream: Stream) -> str:
    """The processes of one started bot never replace each other, whatever instance they give."""
    return stream.ticket.token + stream.instance if stream.ticket else stream.instance
