"""Matches that bots ask for."""

import asyncio
import itertools
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from barpoint.v1 import play_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_server.live.lobby import Matchmaker, Priority
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.live.stream import Stream

OPEN_SEEKS_PER_STREAM = 64
_LABELS_REMEMBERED = 1024
_MOST_PLACES_KEPT_FOR_OTHERS = 16
_NOTICE_DELAY_SECONDS = 0.5  # two bots that start together need no word about each other
_NOTICES_AT_ONCE = 500


@dataclass(eq=False)
class _Seek:
    """An open seek."""

    stream: Stream
    request_id: str
    variant: str
    opponent: str  # as it was written; empty for anyone
    left: int
    random_opening: int = 0
    told: str = ""  # what it was last told that it waits for
    lead: int = 0  # matches in seat 0, less those in seat 1
    last: int = 0  # 1 if its last match was in seat 0, and -1 if in seat 1

    def __post_init__(self) -> None:
        self.seeker, self.wanted = limits.folded(self.stream.bot), limits.folded(self.opponent)

    @property
    def turn(self) -> tuple[int, int]:
        """Of two seeks, the one with the lower turn takes seat 0."""
        return self.lead, self.last


class Seeks(Matchmaker, Observer):
    """The open seeks. Each is met as soon as both streams have room."""

    priority = Priority.SOUGHT

    def __init__(
        self,
        referee: Referee,
        clock: Clock,
        always_accept: Mapping[str, int],
        on_shortage: Callable[[str], None],
        meant_by: Callable[[str], str] = str,
    ) -> None:
        """`always_accept` gives the most matches that each such bot plays at once.

        `on_shortage` hears of one that is wanted but has no room. `meant_by` gives the name of the
        bot that a seek's opponent stands for.
        """
        self._referee = referee
        self._clock = clock
        self._always_accept = always_accept
        self._meant_by = meant_by
        self._on_shortage = on_shortage
        self._of_stream: dict[Stream, list[_Seek]] = {}
        self._labels: dict[Stream, deque[str]] = {}
        self._wanting: dict[str, dict[_Seek, None]] = {}  # by `wanted`, longest waiting first
        self._open: dict[str, dict[_Seek, None]] = {}  # by `seeker`
        self._unmet: dict[_Seek, None] = {}  # and not yet told why
        self._places: dict[str, Counter[str]] = {}  # counted once for each offer
        referee.lobby.add_matchmaker(self)
        referee.observers.append(self)

    def add(self, stream: Stream, request: play_pb2.Seek) -> bool:
        """Open a seek, or return False if it is a repeat. Raises InputError for a bad one."""
        if len(request.variant) > limits.LABEL_BYTES:  # a padded name would stay in a cache
            raise unknown("variant", request.variant, VARIANTS)
        label = limits.check_label(request.request_id, "the request id")
        if label and label in self._labels.get(stream, ()):
            return False
        variant = make_variant(request.variant).name
        if variant not in stream.variants:
            raise InputError(f"the hello did not list {variant} among the variants")
        opponent = request.opponent and self._meant_by(limits.check_name(request.opponent))
        limits.check_range(request.random_opening, "the random opening", 0, limits.RANDOM_OPENING)
        seek = _Seek(stream, label, variant, opponent, request.matches or 1, request.random_opening)
        if opponent and seek.wanted == seek.seeker:
            raise InputError("a bot cannot play itself")
        seeks = self._of_stream.setdefault(stream, [])
        if len(seeks) == OPEN_SEEKS_PER_STREAM:
            raise InputError(f"a stream may have {OPEN_SEEKS_PER_STREAM} seeks open at once")
        if len(self._open.get(seek.seeker, ())) >= limits.SEEKS_PER_BOT:
            raise InputError(f"a bot may have {limits.SEEKS_PER_BOT:,} seeks open at once")
        seeks.append(seek)
        self._open.setdefault(seek.seeker, {})[seek] = None
        self._wanting.setdefault(seek.wanted, {})[seek] = None
        self._labels.setdefault(stream, deque(maxlen=_LABELS_REMEMBERED)).append(label)
        self._referee.lobby.offer(stream.bot)
        return True

    def stream_closed(self, stream: Stream) -> None:
        """Seeks end with their stream."""
        for seek in list(self._of_stream.get(stream, ())):
            self._close(seek)
        self._of_stream.pop(stream, None)
        self._labels.pop(stream, None)

    def offer(self, bots: Collection[str]) -> None:
        for bot in bots:
            self._meet_seeks_of(bot)

    def _meet_seeks_of(self, bot: str) -> None:
        seeks = self._wanting if bot in self._always_accept else self._open
        self._places.clear()
        unmet = set()  # or a bot's many equal seeks would each search all the others
        for seek in list(seeks.get(limits.folded(bot), ())):
            wish = seek.seeker, seek.variant, seek.wanted
            while seek.left and wish not in unmet and self._is_free(seek.stream):
                if not self._meet(seek):
                    unmet.add(wish)
                    self._explain_soon(seek)

    def _is_free(self, stream: Stream) -> bool:
        """A stream's last room is kept for the host, or seeks could hold off its match for ever."""
        if stream.room == 1:
            return not self._referee.lobby.is_needed(stream.bot)
        return stream.room > 0

    def _meet(self, seek: _Seek) -> bool:
        other = self._partner(seek)
        if other is None:
            return False
        first, second = (seek, other) if seek.turn <= other.turn else (other, seek)
        opening = max(seek.random_opening, other.random_opening)
        terms = Terms(make_variant(seek.variant), clock=self._clock, random_opening=opening)
        lineup = Lineup(
            (first.stream.bot, second.stream.bot), seek_ids=(first.request_id, second.request_id)
        )
        self._referee.seats.fill(self._referee.create(terms, lineup), first.stream, second.stream)
        first.lead += 1
        second.lead -= 1
        first.last, second.last = 1, -1
        for met in (seek, other):
            met.left -= 1
            self._unmet.pop(met, None)
            if met in self._wanting.get(met.wanted, ()):
                queue = self._wanting[met.wanted]
                queue[met] = queue.pop(met)  # to the back
                if not met.left:
                    self._close(met)
        return True

    def _partner(self, seek: _Seek) -> _Seek | None:
        if seek.wanted in self._always_accept:
            return self._take_place(seek)
        candidates: Iterable[_Seek] = self._open.get(seek.wanted, ())
        if not seek.wanted:
            candidates = itertools.chain(self._wanting.get(seek.seeker, ()), self._wanting[""])
        for other in candidates:
            agrees = other.variant == seek.variant and other.wanted in ("", seek.seeker)
            if agrees and other.seeker != seek.seeker and self._is_free(other.stream):
                return other
        return None

    def _take_place(self, seek: _Seek) -> _Seek | None:
        """A place at a bot that always accepts. Some are kept from any one bot, for the others."""
        lobby, bot, opponent = self._referee.lobby, seek.stream.bot, seek.wanted
        stream = lobby.room(opponent, seek.variant)
        if stream is None:
            self._on_shortage(opponent)
            return None
        if opponent not in self._places:
            self._places[opponent] = Counter(
                live.match.lineup.bots[1 - state.seat]
                for held in lobby.streams(opponent)
                for live, state in held.matches.items()
            )
        places = self._always_accept[opponent]
        if self._places[opponent][bot] >= places - min(places // 4, _MOST_PLACES_KEPT_FOR_OTHERS):
            return None
        self._places[opponent][bot] += 1
        return _Seek(stream, "", seek.variant, bot, 1)

    def _explain_soon(self, seek: _Seek) -> None:
        if seek.wanted not in self._always_accept:  # those only need a moment to start
            if not self._unmet:
                asyncio.get_running_loop().call_later(_NOTICE_DELAY_SECONDS, self._explain)
            self._unmet[seek] = None

    def _explain(self) -> None:
        for seek in list(itertools.islice(self._unmet, _NOTICES_AT_ONCE)):
            del self._unmet[seek]
            if (notice := self._awaited(seek)) != seek.told:
                seek.told = notice
                seek.stream.notify(notice)
        if self._unmet:
            asyncio.get_running_loop().call_later(_NOTICE_DELAY_SECONDS, self._explain)

    def _awaited(self, seek: _Seek) -> str:
        """What a seek waits for, in words."""
        variant = seek.variant
        if not seek.wanted:
            return f"waiting for another bot to seek {variant}"
        name = self._referee.lobby.connected_as(seek.opponent)
        if name is None:
            return f"waiting for {quoted(seek.opponent)}, but no bot of that name is connected"
        theirs = self._open.get(seek.wanted, ())
        if any(s.variant == variant and s.wanted in ("", seek.seeker) for s in theirs):
            return f"waiting for {quoted(name)}, who is busy with other matches"
        return (
            f"waiting for {quoted(name)}, who is connected, "
            f"but has not sought {variant} against {quoted(seek.stream.bot)} or anyone"
        )

    def _close(self, seek: _Seek) -> None:
        self._of_stream[seek.stream].remove(seek)
        self._unmet.pop(seek, None)
        for seeks, name in ((self._open, seek.seeker), (self._wanting, seek.wanted)):
            del seeks[name][seek]
            if not seeks[name]:
                del seeks[name]
