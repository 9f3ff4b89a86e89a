"""What goes to a worker, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from barpoint.v1 import event_pb2
from barpoint_client.specs import BotSpec
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.match.results import result_of
from barpoint_server.store.writer import LogUpdate, NewMatch


class Order(NamedTuple):
    """One match to play."""

    announcement: bytes  # a MatchStarted, without its commitment
    secret: bytes | None  # None for fresh dice, each time that it is played
    seed_secret: bytes = b""

    @property
    def started(self) -> event_pb2.MatchStarted:
        return event_pb2.MatchStarted.FromString(self.announcement)


@dataclass(frozen=True)
class Batch:
    """Matches for one referee. With no orders, it only tries whether the bots start."""

    variant: str
    specs: Sequence[BotSpec]
    digests: dict[str, str]  # of the bots' code, as the command found it
    folder: Path  # where the command runs
    concurrency: int = 1
    orders: Sequence[Order] = ()
    slow: frozenset[str] = frozenset()  # the bots whose processes need a warm-up


@dataclass
class Report:
    """What came of a batch."""

    logs: dict[int, list[bytes]] = field(default_factory=dict)  # by the index of the order
    outputs: dict[str, bytes] = field(default_factory=dict)  # by bot
    start_up_seconds: float = 0.0
    seconds: float = 0.0  # of play
    failure: str = ""  # why it stopped early
    failure_output: list[str] = field(default_factory=list)
    to_mend: str = ""  # the bot whose code may be the cause
    slow: frozenset[str] = frozenset()  # as in the batch, after it
    worker: str = ""


class Workers(Protocol):
    """Something that plays batches, away from this process."""

    @property
    def count(self) -> int:
        """How many batches it can play at once just now."""

    async def play(self, batch: Batch) -> Report:
        """One report, however often the batch has to be tried. Raises InputError."""


def verified(order: Order, bodies: list[bytes]) -> LogUpdate:
    """A log made ready to store. Raises LogError unless it is the whole of the ordered match."""
    events = [event_pb2.Event.FromString(body) for body in bodies]
    match = replay(events)
    result = result_of(match)
    if result is None:
        raise LogError(match.id, len(events) + 1, "it is missing: the log stops before its end")
    secret, wanted = order.secret or match.chance.secret, order.started
    wanted.dice_commitment = Chance(secret).commitment()
    if events[0].match_started != wanted or match.chance.seed_secret != order.seed_secret:
        raise LogError(match.id, 1, "it is not the match that the worker was given")
    return LogUpdate(
        match.id, 1, bodies, NewMatch(wanted, secret, seed_secret=order.seed_secret), result
    )
