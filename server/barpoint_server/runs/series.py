"""A series of matches between two bots, refereed in this process."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.chance import seeded_secret
from barpoint_referee.results import MatchResult
from barpoint_referee.terms import Pairing, Terms
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.referee import Referee
from barpoint_server.runs.supervisor import Supervisor
from barpoint_server.services.address import Address
from barpoint_server.services.server import Server
from barpoint_server.store.database import Database
from barpoint_server.tasks import first_of


@dataclass
class Series:
    terms: Terms
    bots: tuple[BotSpec, BotSpec]
    matches: int = 1
    concurrency: int = 1
    seed: str | None = None
    results: list[MatchResult] = field(default_factory=list)
    seconds: float = 0.0


class _Director:
    def __init__(
        self,
        series: Series,
        referee: Referee,
        on_start: Callable[[str], None],
        on_result: Callable[[], None],
    ) -> None:
        self.done = asyncio.Event()
        self._series, self._referee, self._on_result = series, referee, on_result
        self._on_start = on_start
        self._started = 0
        self._began_at = 0.0

    def offer(self, bot: str) -> None:
        series, lobby = self._series, self._referee.lobby
        while self._started < min(series.matches, len(series.results) + series.concurrency):
            names = series.bots[self._started % 2].name, series.bots[1 - self._started % 2].name
            first, second = (lobby.room(name, series.terms.variant.name) for name in names)
            if not (first and second):
                return
            self._began_at = self._began_at or time.monotonic()
            self._started += 1
            secret = None if series.seed is None else seeded_secret(series.seed, str(self._started))
            pairing = Pairing(names, slot=self._started)
            live = self._referee.create(series.terms, pairing, secret)
            lobby.seat(live, first, second)
            live.when_stored(partial(self._on_start, live.match.id))

    def match_ended(self, live: LiveMatch) -> None:
        assert live.result is not None
        self._series.results.append(live.result)
        self._series.seconds = time.monotonic() - self._began_at
        self._on_result()
        if len(self._series.results) == self._series.matches:
            self.done.set()


@contextlib.asynccontextmanager
async def _supervised(supervisors: list[Supervisor]) -> AsyncIterator[None]:
    async with contextlib.AsyncExitStack() as stack:
        for supervisor in supervisors:
            await stack.enter_async_context(supervisor.running())
        yield


async def play_series(
    series: Series,
    database: Database,
    listen: Address,
    log_dir: Path,
    stop: asyncio.Event,
    on_result: Callable[[], None] = lambda: None,
    on_start: Callable[[str], None] = lambda _: None,
) -> None:
    """Play until it is over or `stop` is set. Raises BotError if a bot cannot play."""
    referee = Referee(database, served=False)
    started = [bot for bot in series.bots if bot.kind is not Kind.REMOTE]
    server = Server(referee, listen, reserved=[bot.name for bot in started])
    supervisors = [Supervisor(bot, server, log_dir, series.terms.variant.name) for bot in started]
    director = _Director(series, referee, on_start, on_result)

    async def play() -> None:
        for supervisor in supervisors:
            supervisor.make_room(min(series.concurrency, series.matches))
        for supervisor in supervisors:
            await supervisor.ready()
        referee.lobby.matchmakers.append(director)
        referee.end_listeners.append(director.match_ended)
        director.offer("")
        await first_of(director.done.wait(), *(s.failed.wait() for s in supervisors))
        for supervisor in supervisors:
            supervisor.check()

    async with referee.running(), server.listening(), _supervised(supervisors):
        try:
            await first_of(play(), stop.wait())
        finally:
            referee.end_listeners.clear()
            for live in list(referee.matches.values()):
                referee.abort(live, "the run was stopped")
            await referee.stop_play()
            await referee.lobby.all_told()
