"""What goes to a worker, and what comes back."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from barpoint.v1 import event_pb2
from barpoint_client.specs import BotSpec, Kind
from barpoint_referee.chance import Chance
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.replay import LogError, replay
from barpoint_referee.results import result_of
from barpoint_server.store.writer import Entry, NewMatch


class Order(NamedTuple):
    """One match to play."""

    announcement: bytes  # a MatchStarted, without its commitment
    secret: bytes | None  # None for fresh dice, each time that it is played

    @property
    def started(self) -> event_pb2.MatchStarted:
        return event_pb2.MatchStarted.FromString(self.announcement)


@dataclass(frozen=True)
class Batch:
    """Matches for one referee. With no orders, it only tries whether the bots start."""

    variant: str
    specs: Sequence[BotSpec]
    digests: dict[str, str]  # of the bots' files, as the command found them
    folder: Path  # where the command runs
    concurrency: int = 1
    orders: Sequence[Order] = ()


@dataclass
class Report:
    logs: dict[int, list[bytes]] = field(default_factory=dict)  # by the index of the order
    outputs: dict[str, bytes] = field(default_factory=dict)  # by bot
    start_up_seconds: float = 0.0
    seconds: float = 0.0  # of play
    failure: str = ""  # why it stopped early
    failure_output: list[str] = field(default_factory=list)
    worker: str = ""


def file_digests(specs: Sequence[BotSpec]) -> dict[str, str]:
    """A hash of each FILE.py, so that a stale copy on a worker cannot play unnoticed."""
    digests = {}
    for text in {spec.text for spec in specs if spec.kind is Kind.FILE}:
        try:
            digests[text] = hashlib.sha256(Path(text).expanduser().read_bytes()).hexdigest()
        except OSError as error:
            where = f"{quoted(text, 200)} in {Path.cwd()}"
            raise InputError(f"cannot read the bot file {where}: {error.strerror}") from None
    return digests


def verified(order: Order, bodies: list[bytes]) -> Entry:
    """A log made ready to store. Raises LogError unless it is the whole of the ordered match."""
    events = [event_pb2.Event.FromString(body) for body in bodies]
    match = replay(events)
    result = result_of(match)
    if result is None:
        raise LogError(match.id, len(events) + 1, "it is missing: the log stops before its end")
    secret, wanted = order.secret or match.chance.secret, order.started
    wanted.dice_commitment = Chance(secret).commitment()
    if events[0].match_started != wanted:
        raise LogError(match.id, 1, "it is not the match that the worker was given")
    return Entry(match.id, 1, bodies, NewMatch(wanted, secret), result)
