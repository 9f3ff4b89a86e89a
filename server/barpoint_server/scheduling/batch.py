"""What goes to a worker, and what comes back."""

import math
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from barpoint.v1 import event_pb2, tournament_pb2
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.match.chance import SECRET_BYTES, Chance
from barpoint_referee.match.machine import Match
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.match.results import Luck, MatchResult, result_of
from barpoint_referee.match.terms import lineup_from, terms_from
from barpoint_referee.tournament.rulings import AmendedPlan
from barpoint_server.bots.output import BotError, WorkerOutputs
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.referee import new_match_id
from barpoint_server.store.analysis import Finding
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
    """Matches for one referee. With no orders, it only tries whether the bots start.

    With logs `to_judge`, it plays nothing, and its one bot is their judge.
    """

    plan: tournament_pb2.TournamentPlan  # the run's
    specs: Sequence[BotSpec]
    folder: Path  # where the command runs
    is_local: bool = False  # the worker is on the command's machine, where the bots were prepared
    orders: Sequence[Order] = ()
    seconds: float = math.inf  # after which it starts no more of them
    slow: frozenset[str] = frozenset()  # the bots whose processes need a warm-up
    sources: Mapping[str, bytes] = field(default_factory=dict)  # by bot, for a worker that asked
    hosts_own: frozenset[str] = frozenset()  # commands that may run beside a sandbox, outside it
    prints_by_match: bool = False
    is_trial: bool = False  # of its first bot: after `seconds`, its next answer ends the batch
    to_judge: Sequence[Sequence[bytes]] = ()
    with_errors: bool = False  # and not only with their luck

    @property
    def bots(self) -> list[str]:
        return [spec.name for spec in self.specs]

    @property
    def concurrency(self) -> int:
        return self.plan.concurrency or 1

    @property
    def digests(self) -> dict[str, str]:
        """Of the bots' code, as the command found it."""
        return {bot.name: bot.digest for bot in self.plan.bots if bot.digest}


class Failure(NamedTuple):
    """A BotError without its path, which is the worker's."""

    what: str
    output: Sequence[str] = ()
    to_mend: str = ""

    @classmethod
    def of(cls, error: BotError) -> "Failure":
        return cls(error.what, error.output, error.to_mend)


@dataclass
class Report:
    """What came of a batch."""

    logs: dict[int, list[bytes]] = field(default_factory=dict)  # by the index of the order
    results: dict[int, MatchResult] = field(default_factory=dict)  # likewise
    outputs: dict[str, bytes] = field(default_factory=dict)  # by bot
    prints: dict[int, dict[str, bytes]] = field(default_factory=dict)  # the same, by order
    start_up_seconds: float = 0.0
    seconds: float = 0.0  # of play
    failures: list[Failure] = field(default_factory=list)  # why it stopped early
    missing: list[str] = field(default_factory=list)  # the bots whose code the worker asks for
    slow: frozenset[str] = frozenset()  # as in the batch, after it
    findings: list[list[Finding]] = field(default_factory=list)  # for each log to judge
    worker: str = ""  # its name, in a cluster

    def errors(self, outputs: WorkerOutputs, forfeits: bool) -> Iterator[BotError]:
        """Its failures. The reason for a forfeit is public, so that names no worker."""
        for what, output, to_mend in self.failures:
            named = self.worker and not (forfeits and to_mend)
            where = f"on the worker {self.worker}, " if named else ""
            yield outputs.error(where + what, list(output), to_mend)


class Workers(Protocol):
    """Something that plays batches, away from this process."""

    is_local: bool  # they are this process's children, so their results need no replay

    @property
    def count(self) -> int:
        """How many batches it can play at once just now."""

    async def play(self, batch: Batch) -> Report:
        """One report, however often the batch has to be tried. Raises InputError."""


Connect = Callable[[], AbstractAsyncContextManager[Workers]]
"""Gives workers for the length of a block."""


def updates_from(batch: Batch, report: Report, is_trusted: bool) -> list[LogUpdate]:
    """A report's logs, made ready to store. Raises InputError."""
    logs = sorted(report.logs.items())
    if is_trusted:
        return [trusted(batch.orders[index], each, report.results[index]) for index, each in logs]
    try:
        lucks = {index: result.luck for index, result in report.results.items()}
        return [verified(batch.orders[index], each, lucks.get(index)) for index, each in logs]
    except LogError as error:
        raise InputError(f"the worker {report.worker} sent a wrong log: {error}") from None


def verified(order: Order, bodies: list[bytes], luck: Luck | None = None) -> LogUpdate:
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
    new = NewMatch(wanted, secret, seed_secret=order.seed_secret)
    return LogUpdate(match.id, 1, bodies, new, result._replace(luck=luck))


def trusted(order: Order, bodies: list[bytes], result: MatchResult) -> LogUpdate:
    """The same, from a worker whose word is taken."""
    secret = bytes.fromhex(event_pb2.Event.FromString(bodies[-1]).match_ended.dice_secret)
    new = NewMatch(order.started, secret, seed_secret=order.seed_secret)
    return LogUpdate(result.match_id, 1, bodies, new, result)


def forfeited(orders: Sequence[Order], ledger: AmendedPlan) -> Report:
    """The report for matches that need no worker, since one of their bots has failed."""
    report = Report()
    for index, order in enumerate(orders):
        live = _no_show(order, ledger)
        live.queue_events()
        update = live.take_update()
        assert update.result is not None
        report.logs[index], report.results[index] = update.bodies, update.result
    return report


def _no_show(order: Order, ledger: AmendedPlan) -> LiveMatch:
    started = order.started
    chance = Chance(order.secret or secrets.token_bytes(SECRET_BYTES), order.seed_secret)
    match = Match(new_match_id(), terms_from(started), lineup_from(started), chance)
    absent = [seat for seat, bot in enumerate(started.bots) if bot in ledger.failed]
    match.no_show(absent, ledger.failure_among(started.bots))
    return LiveMatch(match)
