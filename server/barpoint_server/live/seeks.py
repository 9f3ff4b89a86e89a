"""Matches that bots ask for."""

import itertools
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from barpoint.v1 import play_pb2
from barpoint_referee import limits
from barpoint_referee.clock import Clock
from barpoint_referee.errors import InputError
from barpoint_referee.terms import Pairing, Terms
from barpoint_referee.variants import make_variant
from barpoint_server.live.lobby import Matchmaker
from barpoint_server.live.referee import Referee
from barpoint_server.live.stream import Stream

OPEN_SEEKS_PER_STREAM = 64
_LABELS_REMEMBERED = 1024
_MOST_PLACES_KEPT_FOR_OTHERS = 16


@dataclass(eq=False)
class _Seek:
    stream: Stream
    request_id: str
    variant: str
    opponent: str
    left: int
    lead: int = 0  # matches in seat 0, less those in seat 1
    last: int = 0  # 1 if its last match was in seat 0, and -1 if in seat 1

    @property
    def turn(self) -> tuple[int, int]:
        """Of two seeks, the one with the lower turn takes seat 0."""
        return self.lead, self.last


class Seeks(Matchmaker):
    """The open seeks. Each is met as soon as both streams have room."""

    def __init__(
        self,
        referee: Referee,
        clock: Clock,
        always_accept: Mapping[str, int],
        on_shortage: Callable[[str], None],
    ) -> None:
        """`always_accept` gives the most matches that each such bot plays at once.

        `on_shortage` hears of one that is wanted but has no room.
        """
        self._referee = referee
        self._clock = clock
        self._always_accept = always_accept
        self._on_shortage = on_shortage
        self._of_stream: dict[Stream, list[_Seek]] = {}
        self._labels: dict[Stream, deque[str]] = {}
        self._wanting: dict[str, dict[_Seek, None]] = {}  # by opponent, longest waiting first
        self._open = Counter[str]()  # by the bot that seeks
        self._places: dict[str, Counter[str]] = {}  # counted once for each offer

    def add(self, stream: Stream, request: play_pb2.Seek) -> bool:
        """Open a seek, or return False if it is a repeat. Raises InputError for a bad one."""
        label = limits.check_label(request.request_id, "the request id")
        if label and label in self._labels.get(stream, ()):
            return False
        variant = make_variant(request.variant).name
        if variant not in stream.variants:
            raise InputError(f"the hello did not list {variant} among the variants")
        if request.opponent and limits.check_name(request.opponent) == stream.bot:
            raise InputError("a bot cannot play itself")
        seeks = self._of_stream.setdefault(stream, [])
        if len(seeks) == OPEN_SEEKS_PER_STREAM:
            raise InputError(f"a stream may have {OPEN_SEEKS_PER_STREAM} seeks open at once")
        if self._open[stream.bot] >= limits.SEEKS_PER_BOT:
            raise InputError(f"a bot may have {limits.SEEKS_PER_BOT:,} seeks open at once")
        self._open[stream.bot] += 1
        seek = _Seek(stream, label, variant, request.opponent, request.matches or 1)
        seeks.append(seek)
        self._wanting.setdefault(seek.opponent, {})[seek] = None
        self._labels.setdefault(stream, deque(maxlen=_LABELS_REMEMBERED)).append(label)
        self._referee.lobby.offer(stream.bot)
        return True

    def drop(self, stream: Stream) -> None:
        """Seeks end with their stream."""
        for seek in list(self._of_stream.get(stream, ())):
            self._close(seek)
        self._of_stream.pop(stream, None)
        self._labels.pop(stream, None)

    def offer(self, bot: str) -> None:
        waiting = self._wanting.get(bot, ()) if bot in self._always_accept else self._of(bot)
        self._places.clear()
        unmet = set()  # or a bot's many equal seeks would each search all the others
        for seek in list(waiting):
            wish = seek.stream.bot, seek.variant, seek.opponent
            while seek.left and wish not in unmet and self._is_free(seek.stream):
                if not self._meet(seek):
                    unmet.add(wish)

    def _is_free(self, stream: Stream) -> bool:
        """A stream's last room is kept for the host, or seeks could hold off its match for ever."""
        if stream.room == 1:
            return not self._referee.lobby.is_needed(stream.bot)
        return stream.room > 0

    def _of(self, bot: str) -> Iterable[_Seek]:
        streams = self._referee.lobby.streams(bot)
        return (seek for stream in streams for seek in self._of_stream.get(stream, ()))

    def _meet(self, seek: _Seek) -> bool:
        other = self._partner(seek)
        if other is None:
            return False
        first, second = (seek, other) if seek.turn <= other.turn else (other, seek)
        terms = Terms(make_variant(seek.variant), clock=self._clock)
        pairing = Pairing(
            (first.stream.bot, second.stream.bot), seek_ids=(first.request_id, second.request_id)
        )
        self._referee.lobby.seat(self._referee.create(terms, pairing), first.stream, second.stream)
        first.lead += 1
        second.lead -= 1
        first.last, second.last = 1, -1
        for met in (seek, other):
            met.left -= 1
            if met in self._wanting.get(met.opponent, ()):
                queue = self._wanting[met.opponent]
                queue[met] = queue.pop(met)  # to the back
                if not met.left:
                    self._close(met)
        return True

    def _partner(self, seek: _Seek) -> _Seek | None:
        bot = seek.stream.bot
        if seek.opponent in self._always_accept:
            return self._take_place(seek)
        candidates = self._of(seek.opponent)
        if not seek.opponent:
            candidates = itertools.chain(self._wanting.get(bot, ()), self._wanting[""])
        for other in candidates:
            agrees = other.variant == seek.variant and other.opponent in ("", bot)
            if agrees and other.stream.bot != bot and self._is_free(other.stream):
                return other
        return None

    def _take_place(self, seek: _Seek) -> _Seek | None:
        """A place at a bot that always accepts. Some are kept from any one bot, for the others."""
        lobby, bot, house = self._referee.lobby, seek.stream.bot, seek.opponent
        stream = lobby.room(house, seek.variant)
        if stream is None:
            self._on_shortage(house)
            return None
        if house not in self._places:
            seats = (seat for held in lobby.streams(house) for seat in held.seats)
            self._places[house] = Counter(seat.live.seats[1 - seat.number].bot for seat in seats)
        places = self._always_accept[house]
        if self._places[house][bot] >= places - min(places // 4, _MOST_PLACES_KEPT_FOR_OTHERS):
            return None
        self._places[house][bot] += 1
        return _Seek(stream, "", seek.variant, bot, 1)

    def _close(self, seek: _Seek) -> None:
        self._open[seek.stream.bot] -= 1
        if not self._open[seek.stream.bot]:
            del self._open[seek.stream.bot]
        self._of_stream[seek.stream].remove(seek)
        del self._wanting[seek.opponent][seek]
        if not self._wanting[seek.opponent]:
            del self._wanting[seek.opponent]
