"""Prometheus metrics. They are counted by commit and by match, so a decision costs nothing."""

import contextlib
from collections.abc import AsyncIterator, Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    start_http_server,
)

from barpoint.v1 import game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match import wire
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.support.listening import Address
from barpoint_server.support.tasks import background, every

_SAMPLE_SECONDS = 0.5
_COMMIT_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_STALL_BUCKETS = (0.01, 0.05, 0.1, 0.5, 2, 10)


class Metrics(Observer):
    """One referee's figures. The event loop writes them, and the HTTP threads only read."""

    def __init__(self) -> None:
        self.url = ""
        self.registry = ours = CollectorRegistry()
        ProcessCollector(registry=ours)
        self._running = Gauge("barpoint_matches", "Unfinished matches.", registry=ours)
        self._streams = Gauge("barpoint_streams", "Open streams of bots.", registry=ours)
        self._paused = Gauge(
            "barpoint_paused", "1 while the database cannot commit.", registry=ours
        )
        self._decisions = Counter("barpoint_decisions", "Answers accepted.", registry=ours)
        self._endings = Counter("barpoint_endings", "Matches ended.", ["ending"], registry=ours)
        self._lost = Counter(
            "barpoint_lost_seconds", "Time for which the clocks stood still.", registry=ours
        )
        self._commits = Histogram(
            "barpoint_commit_seconds", "Time to commit.", buckets=_COMMIT_BUCKETS, registry=ours
        )
        self._stalls = Histogram(
            "barpoint_stall_seconds", "Event loop stalls.", buckets=_STALL_BUCKETS, registry=ours
        )
        for ending in filter(None, game_pb2.Ending.values()):  # so that the first shows as a rise
            self._endings.labels(wire.ending_name(ending))
        self._counted: dict[str, int] = {}  # the decisions of each running match
        self._counted_lost = 0.0

    @contextlib.asynccontextmanager
    async def following(self, referee: Referee) -> AsyncIterator[None]:
        """Enter before the referee has any match."""
        referee.observers.append(self)
        async with background(every(_SAMPLE_SECONDS, lambda: self._sample(referee))):
            yield

    def match_opened(self, live: LiveMatch) -> None:
        self._counted[live.match.id] = sum(live.match.decisions_made)

    def match_ended(self, live: LiveMatch) -> None:
        assert live.result is not None
        self._decisions.inc(sum(live.match.decisions_made) - self._counted.pop(live.match.id))
        self._endings.labels(wire.ending_name(live.result.ending)).inc()

    def committed(self, seconds: float) -> None:
        self._commits.observe(seconds)

    def stalled(self, seconds: float) -> None:
        self._stalls.observe(seconds)

    def _sample(self, referee: Referee) -> None:
        made = {key: sum(live.match.decisions_made) for key, live in referee.matches.items()}
        self._decisions.inc(sum(count - self._counted[key] for key, count in made.items()))
        self._counted = made
        self._running.set(len(made))
        self._streams.set(referee.lobby.stream_count)
        self._paused.set(bool(referee.committer.fault))
        lost = max(referee.time.lost, self._counted_lost)  # rounding can take it back a little
        self._lost.inc(lost - self._counted_lost)
        self._counted_lost = lost


@contextlib.contextmanager
def exposed(address: Address | None) -> Iterator[Metrics | None]:
    """Answer scrapes there, if anywhere. Raises InputError if it cannot have the address."""
    if address is None:
        yield None
        return
    metrics = Metrics()
    try:
        server, _ = start_http_server(address.port, address.host.strip("[]"), metrics.registry)
    except OSError as error:
        raise InputError(
            f"cannot listen on {address}: {error.strerror}; choose another with --metrics"
        ) from None
    metrics.url = f"http://{address.host}:{server.server_port}/metrics"
    with server:
        try:
            yield metrics
        finally:
            server.shutdown()
