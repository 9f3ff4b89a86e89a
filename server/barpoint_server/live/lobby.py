"""Which bots are connected, and offering those with room to whatever starts matches."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from typing import ClassVar

from barpoint_referee.limits import folded
from barpoint_server.live.stream import Stream

_LAST_FRAMES_SECONDS = 0.5
_POLL_SECONDS = 0.005


class Priority(IntEnum):
    """The order in which matchmakers are offered a bot."""

    ANNOUNCED = auto()  # matches that exist already
    SCHEDULED = auto()
    SOUGHT = auto()


class Matchmaker(ABC):
    """Something that starts matches when bots have room for them."""

    priority: ClassVar[Priority]

    @abstractmethod
    def offer(self, bots: Collection[str]) -> None:
        """These bots have come, gone, or gained room."""

    def needs(self, bot: str) -> bool:
        """Whether it has a match for this bot, against one that is here, that goes before seeks."""
        return False


class Lobby:
    """The open streams, by bot."""

    def __init__(self) -> None:
        self.stream_count = 0
        self.closed = False  # the referee is stopping: seat nobody, and blame nobody for leaving
        self._streams: dict[str, dict[str, Stream]] = {}  # by bot, and then by `_key`
        self._names: dict[str, str] = {}  # of the connected bots, by folded name
        self._matchmakers: list[Matchmaker] = []
        self._offers: dict[str, None] = {}

    def __contains__(self, stream: Stream) -> bool:
        return self.same_instance(stream) is stream

    def streams(self, bot: str | None = None) -> Iterator[Stream]:
        """The open streams of one bot, or of all. Oldest first."""
        for name in list(self._streams) if bot is None else [bot]:
            yield from list(self._streams.get(name, {}).values())

    def is_connected(self, bot: str) -> bool:
        return bot in self._streams

    def connected_as(self, name: str) -> str | None:
        """The name of the connected bot that people would mean by this one."""
        return name if name in self._streams else self._names.get(folded(name))

    def same_instance(self, stream: Stream) -> Stream | None:
        """The open stream whose place this one would take."""
        return self._streams.get(stream.bot, {}).get(_key(stream))

    def room(self, bot: str, variant: str) -> Stream | None:
        """The bot's stream with the most room for a match of this variant, if any has room."""
        best = None
        for stream in self._streams.get(bot, {}).values():
            if stream.room > (best.room if best else 0) and variant in stream.variants:
                best = stream
        return best

    def streams_for(
        self, bots: Sequence[str], variant: str, secret: bytes | None
    ) -> tuple[Stream, Stream] | None:
        """Both seats' streams for a match, if both bots have room.

        A sandbox that may not play it is retired. Its bot is offered again once it has another.
        """
        first, second = (self.room(bot, variant) for bot in bots)
        if not (first and second):
            return None
        unfit = [
            stream.process
            for stream in (first, second)
            if stream.process and not stream.process.may_play(bots, secret)
        ]
        for process in unfit:
            process.retire()
        return self.streams_for(bots, variant, secret) if unfit else (first, second)

    def retire_unfit(self, bot: str, bots: Sequence[str], secret: bytes) -> None:
        """Have a bot's idle sandboxes replaced, if a match waits that they may not play."""
        for process in (stream.process for stream in self.streams(bot)):
            if process and not (process.matches or process.may_play(bots, secret)):
                process.retire()

    def add(self, stream: Stream) -> None:
        self._streams.setdefault(stream.bot, {})[_key(stream)] = stream
        self._names[folded(stream.bot)] = stream.bot
        self.stream_count += 1

    def remove(self, stream: Stream) -> None:
        del self._streams[stream.bot][_key(stream)]
        self.stream_count -= 1
        if not self._streams[stream.bot]:
            del self._streams[stream.bot]
            self._names.pop(folded(stream.bot), None)

    async def wait_for_last_frames(self) -> None:
        """Give the streams a moment to deliver the ends of their matches."""
        for _ in range(round(_LAST_FRAMES_SECONDS / _POLL_SECONDS)):
            if all(not s.has_output.is_set() and s.writing_since is None for s in self.streams()):
                return
            await asyncio.sleep(_POLL_SECONDS)

    # Matchmaking

    def add_matchmaker(self, matchmaker: Matchmaker) -> None:
        """It goes before the others of its priority."""
        self._matchmakers = sorted([matchmaker, *self._matchmakers], key=lambda m: m.priority)

    def remove_matchmaker(self, matchmaker: Matchmaker) -> None:
        self._matchmakers = [other for other in self._matchmakers if other is not matchmaker]

    def offer(self, bot: str) -> None:
        """Look for matches for a bot, once the work at hand is done."""
        if not self._offers:
            asyncio.get_running_loop().call_soon(self._make_offers)
        self._offers[bot] = None

    def is_needed(self, bot: str) -> bool:
        """Whether the host has a match for this bot, against one that is here."""
        return any(matchmaker.needs(bot) for matchmaker in self._matchmakers)

    def _make_offers(self) -> None:
        bots, self._offers = self._offers, {}
        if not self.closed:
            for matchmaker in self._matchmakers:
                matchmaker.offer(bots)


def _key(stream: Stream) -> str:
    """A started bot's processes never replace each other, and a private one has one stream."""
    if not (process := stream.process):
        return stream.instance
    return process.token if process.is_private else process.token + stream.instance
