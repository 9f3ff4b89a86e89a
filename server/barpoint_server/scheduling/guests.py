"""Unrated matches between a person and a bot.

A guest is admitted like a started bot's process, with a token for one match. Its opponent gets a
process of its own, so a slow person keeps no bot from other matches. All guests' opponents think in
turn, and then rest for as long, so together they take at most half of one core.
"""

import asyncio
import contextlib
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol

import structlog

from barpoint_client.specs import BUILT_IN_NAMES, BotSpec, read_spec
from barpoint_referee import limits
from barpoint_referee.errors import InputError, NotNowError, QuotaError, quoted
from barpoint_referee.match.clock import Clock
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.registry import LocalRegistry, OnEvent
from barpoint_server.bots.supervisor import Supervisor
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.processes import StartedProcess
from barpoint_server.live.referee import Referee, new_match_id
from barpoint_server.live.stream import Stream
from barpoint_server.store.database import StoreError
from barpoint_server.support.tasks import background, first_of, until

log = structlog.get_logger()

MOST_AT_ONCE = 16
MOST_FROM_ONE_ADDRESS = 8
MOST_SANDBOXES = 4
GUEST_CLOCK = Clock(move_ms=300_000, away_ms=60_000)
BUILT_IN = "built-in"
_MOST_POINTS = 7
_HELLO_SECONDS = 30
_CHECK_SECONDS = 0.5

Prepare = Callable[[Path], Awaitable[tuple[BotSpec, Plan | None]]]
"""Makes a bot ready to start, given a folder for its output. Raises InputError."""


class Opponent(NamedTuple):
    """A bot that a guest can play. It has `prepare`, or else a `stream` already."""

    name: str
    kind: str
    terms: Terms | None = None  # if it plays on no others
    prepare: Prepare | None = None
    stream: Stream | None = None


class Opponents(Protocol):
    """What a contest offers to guests."""

    def listed(self) -> list[Opponent]: ...

    async def obstacle(self, stream: Stream | None) -> str:
        """Why a guest may not play just now, against a bot with this stream if it connects."""

    def core(self) -> contextlib.AbstractAsyncContextManager[object]:
        """For a block in which a bot may work, and slow none that is on the clock."""


@dataclass
class _PrivateRegistry(LocalRegistry):
    """Its processes are offered to no matchmaker."""

    processes: list[StartedProcess] = field(default_factory=list)

    async def admit(self, bot: BotSpec, variant: str, on_event: OnEvent, digest: str) -> str:
        token = await super().admit(bot, variant, on_event, digest)
        self.processes.append(self.referee.processes[token])
        self.processes[-1].is_private = True
        return token


class GuestMatches:
    """Those of one server. Enter `running` before any is made."""

    _registry: LocalRegistry

    def __init__(self, referee: Referee, clock: Clock, contest: Opponents | None) -> None:
        """`clock` is that of a built-in bot."""
        self._referee = referee
        self._clock = clock._replace(move_ms=clock.move_ms or GUEST_CLOCK.move_ms)
        self._contest = contest
        self._playing: dict[asyncio.Task[None], tuple[str, Opponent]] = {}  # with its address
        self._thinking = asyncio.Lock()
        self._rests_until = 0.0

    @contextlib.asynccontextmanager
    async def running(self, registry: LocalRegistry) -> AsyncIterator[None]:
        self._registry = registry
        try:
            yield
        finally:
            for task in self._playing:
                task.cancel()
            await asyncio.gather(*self._playing, return_exceptions=True)

    def opponents(self) -> list[Opponent]:
        built_in = [Opponent(name, BUILT_IN, prepare=_as_it_is(name)) for name in BUILT_IN_NAMES]
        others = self._contest.listed() if self._contest else []
        return built_in + [each for each in others if each.name not in BUILT_IN_NAMES]

    async def create(
        self, opponent_name: str, variant: str, points: int, address: str
    ) -> tuple[LiveMatch, StartedProcess]:
        """The match, and its guest. Raises InputError."""
        opponents = {each.name: each for each in self.opponents()}
        opponent = opponents.get(limits.find_name(opponent_name, opponents) or "")
        if self._contest and (
            obstacle := await self._contest.obstacle(opponent and opponent.stream)
        ):
            raise NotNowError(obstacle)
        if not opponent:
            raise NotNowError(f"no bot named {quoted(opponent_name)} can play a guest just now")
        terms = self._terms(opponent, variant, points)
        self._check_room(opponent, address)
        guest = StartedProcess(f"guest {new_match_id()[:5]}", terms.variant.name, lambda _: None)
        guest.is_private = True
        self._referee.add_process(guest)
        live = self._referee.create(terms, Lineup((guest.bot, opponent.name), guest=True))
        live.held = True
        task = asyncio.create_task(self._host(live, guest, opponent))
        self._playing[task] = address, opponent
        task.add_done_callback(self._playing.pop)
        await live.stored()
        return live, guest

    def _terms(self, opponent: Opponent, variant: str, points: int) -> Terms:
        wanted = make_variant(limits.check_label(variant, "the variant"))
        terms = opponent.terms or Terms(wanted, clock=self._clock)
        if terms.variant.name != wanted.name:
            raise InputError(f"{quoted(opponent.name)} plays only {terms.variant.name}")
        limits.check_range(points, "points", 0, _MOST_POINTS)
        clocks = GUEST_CLOCK, terms.clock
        return replace(terms, points=points, random_opening=0, seat_clocks=clocks)

    def _check_room(self, opponent: Opponent, address: str) -> None:
        playing = self._playing.values()
        if Counter(each for each, _ in playing)[address] >= MOST_FROM_ONE_ADDRESS:
            raise QuotaError(
                f"{MOST_FROM_ONE_ADDRESS} guests are playing from your address, which is the "
                "limit: end one of those matches"
            )
        if len(playing) >= MOST_AT_ONCE:
            raise QuotaError(f"{MOST_AT_ONCE} guests are playing, which is the limit: try later")
        sandboxes = sum(_needs_a_sandbox(each) for _, each in playing)
        if _needs_a_sandbox(opponent) and sandboxes >= MOST_SANDBOXES:
            raise QuotaError(
                f"{MOST_SANDBOXES} guests are playing the contest's bots, which is the limit: "
                "try later, or play a built-in bot"
            )

    async def _host(self, live: LiveMatch, guest: StartedProcess, opponent: Opponent) -> None:
        """From the match's announcement until it is over."""

        def has_heard_all() -> bool:
            return not ((stream := self._stream_of(guest)) and stream.matches)

        try:
            self._referee.abort(live, await self._play(live, guest, opponent))
            await first_of(until(has_heard_all), seconds=1)
        finally:
            self._referee.abort(live, "the server stopped")
            self._referee.remove_process(guest.token, None)

    async def _play(self, live: LiveMatch, guest: StartedProcess, opponent: Opponent) -> str:
        """Returns why the match cannot go on, unless it is over."""
        try:
            async with (
                background(self._check_contest(opponent)),
                contextlib.AsyncExitStack() as stack,
            ):
                guests_stream = await self._hello_of(guest, live)
                stream = opponent.stream or await self._start(opponent, stack)
                if not live.match.ended:
                    self._seat(live, self._stream_of(guest) or guests_stream, stream)
                    await self._take_turns(live)
        except NotNowError as error:
            return str(error)
        except (InputError, OSError, StoreError) as error:  # which only its team may know
            log.warning("a guest's opponent did not start", bot=opponent.name, cause=str(error))
            return f"{opponent.name} could not be started"
        return ""

    async def _check_contest(self, opponent: Opponent) -> None:
        while self._contest:
            await asyncio.sleep(_CHECK_SECONDS)
            if obstacle := await self._contest.obstacle(opponent.stream):
                raise NotNowError(obstacle)

    async def _hello_of(self, guest: StartedProcess, live: LiveMatch) -> Stream:
        """A match that the host has aborted keeps no place, and gets no opponent."""
        coming = until(lambda: live.match.ended or self._stream_of(guest))
        await first_of(coming, seconds=_HELLO_SECONDS)
        if live.match.ended or not (stream := self._stream_of(guest)):
            raise NotNowError("the guest did not come")
        return stream

    async def _start(self, opponent: Opponent, stack: contextlib.AsyncExitStack) -> Stream:
        assert opponent.prepare is not None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="barpoint-")))
        registry = _PrivateRegistry(self._referee, self._registry.endpoint)
        async with self._turn():
            spec, plan = await opponent.prepare(folder)
            supervisor = Supervisor(spec, registry, folder, plan)
            await stack.enter_async_context(supervisor.running())
            supervisor.make_room(1)
            await supervisor.ready()
            if not (stream := self._stream_of(registry.processes[-1])):
                raise InputError("it left as soon as it had come")
            await until(lambda: not stream.warming or stream.closed.done())
        return stream

    def _seat(self, live: LiveMatch, *streams: Stream) -> None:
        for stream in streams:
            if stream not in self._referee.lobby or stream.unused_capacity <= 0:
                raise NotNowError(f"{stream.bot} was no longer there when the match was to begin")
        self._referee.seats.fill(live, *streams)

    async def _take_turns(self, live: LiveMatch) -> None:
        """The match stays held, and is let go for one decision at a time."""
        match = live.match

        def is_due() -> bool:
            return bool(match.decision and match.decision.seq <= live.stored_seq)

        while True:
            await until(lambda: live.is_over or is_due())
            if live.is_over or not match.decision:
                return
            async with self._turn() if match.decision.seat else contextlib.nullcontext():
                self._referee.end_hold(live)
                live.held = True
                await until(lambda: live.is_over or match.deadline is None)

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        async with self._thinking:
            await asyncio.sleep(self._rests_until - time.monotonic())
            async with self._contest.core() if self._contest else contextlib.nullcontext():
                began_at = time.monotonic()
                try:
                    yield
                finally:
                    self._rests_until = 2 * time.monotonic() - began_at

    def _stream_of(self, process: StartedProcess) -> Stream | None:
        streams = self._referee.lobby.streams(process.bot)
        return next((stream for stream in streams if stream.process is process), None)


def _as_it_is(name: str) -> Prepare:
    async def prepare(_: Path) -> tuple[BotSpec, None]:
        return read_spec(name), None

    return prepare


def _needs_a_sandbox(opponent: Opponent) -> bool:
    return opponent.kind != BUILT_IN and not opponent.stream
