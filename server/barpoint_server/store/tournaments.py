"""Stored tournaments: their plans, their rounds and the host's rulings."""

import contextlib
import itertools
import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import sqlalchemy as sa

from barpoint.v1 import tournament_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.results import MatchResult
from barpoint_referee.tournament.changes import check_unchanged
from barpoint_referee.tournament.ledger import NO_SUBTOTALS, Ledger, Subtotals, changes_a_result
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_referee.tournament.rulings import check_ruling
from barpoint_referee.tournament.schedule import Round, Tie
from barpoint_server.store import schema, subtotals
from barpoint_server.store.archive import NotFoundError, results_in
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.entrants import hashes_in
from barpoint_server.store.leases import Lease

_plans = schema.tournaments


@dataclass
class Record:
    """All that is kept of a tournament, beside its matches."""

    plan: Plan
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)
    rounds: list[Round] = field(default_factory=list)
    rulings: list[tournament_pb2.Ruling] = field(default_factory=list)

    def ledger(
        self, results: Iterable[MatchResult] = (), so_far: Subtotals = NO_SUBTOTALS
    ) -> Ledger:
        return Ledger(self.plan, list(self.rounds), results, list(self.rulings), so_far)


class Tournaments:
    """The queries. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self, *, served_only: bool = False) -> list[str]:
        """Newest first."""
        query = sa.select(_plans.c.name).order_by(_plans.c.number.desc())
        with self._database.reading() as connection:
            return list(connection.scalars(query.where(_plans.c.served) if served_only else query))

    def record(self, name: str) -> Record:
        with self._database.reading() as connection:
            return _record(connection, name)

    def ledger(self, name: str) -> Ledger:
        with self._database.reading() as connection:
            return _ledger(connection, name)[0]

    def sum_up(self, name: str) -> None:
        """Store its subtotals, so that a ledger need not read the matches so far."""
        with self._database.reading() as connection:
            ledger, through = _ledger(connection, name)
        row = subtotals.row_for(name, subtotals.Stored(ledger.subtotals(), through))
        with self._database.writing() as connection:
            if not changes_a_result(_rulings(connection, name, len(ledger.rulings))):
                subtotals.save(connection, row)

    def is_summed_up_rightly(self, name: str) -> bool:
        """Whether any subtotals that are in use agree with a recount of the matches."""
        with self._database.reading() as connection:
            if not subtotals.exist(connection, name):
                return True
            record, (short_way, through) = _record_and_subtotals(connection, name)
            long_way = NO_SUBTOTALS
            for page in subtotals.matches_after(connection, name, 0):
                results = _results_for(record, page)
                later = (result for number, result in results.items() if number > through)
                short_way = record.ledger(later, short_way).subtotals()
                long_way = record.ledger(results.values(), long_way).subtotals()
        return short_way == long_way

    def withdrawn(self, name: str) -> set[str]:
        """The bots that the host has taken out; none if no such tournament is stored."""
        with self._database.reading() as connection:
            rulings = _rulings(connection, name, 0)
        return {ruling.withdraw.bot for ruling in rulings if ruling.HasField("withdraw")}

    def version(self, name: str) -> tuple[int, ...]:
        """Quick to read, and changes whenever the standings could. Its rulings come first."""
        limits.check_label(name, "the name")
        counts = (
            sa.select(sa.func.max(table.c.number)).where(table.c.tournament == name)
            for table in (schema.rulings, schema.rounds)
        )
        latest = sa.select(sa.func.max(schema.feed.c.position))
        with self._database.reading() as connection:
            return tuple(connection.scalar(query) or 0 for query in (*counts, latest))

    def check(self, plan: Plan) -> bool:
        """Whether a tournament of this name is stored. Raises InputError if its plan differs."""
        try:
            check_unchanged(plan, self.ledger(plan.name))
        except NotFoundError:
            return False
        return True

    def enter(self, plan: Plan) -> None:
        """Store a new tournament, or check the plan against the one that is stored."""
        with self._database.writing() as connection:
            if (
                connection.scalar(sa.select(_plans.c.name).where(_plans.c.name == plan.name))
                is None
            ):
                row = {"plan": plan.message.SerializeToString(), "secret": Record(plan).secret}
                connection.execute(
                    _plans.insert().values(name=plan.name, served=False, owner="", **row)
                )
                return
        self.check(plan)

    def claim(self, name: str, lease: Lease, *, served: bool) -> bool:
        """Become the one process that runs a tournament, unless a live one already is."""
        this = _plans.c.name == name
        with self._database.reading() as connection:
            owner = connection.execute(sa.select(_plans.c.owner).where(this)).scalar_one()
        if owner != lease.owner and not lease.dead_among([owner]):
            return False
        update = _plans.update().where(this, _plans.c.owner == owner)
        unfinished = (schema.matches.c.tournament == name) & (schema.matches.c.ending == 0)
        with self._database.writing() as connection:
            if not connection.execute(update.values(owner=lease.owner, served=served)).rowcount:
                return False
            connection.execute(schema.matches.update().where(unfinished).values(served=served))
        return True

    def news(self, name: str, rulings_seen: int) -> tuple[str, list[tournament_pb2.Ruling]]:
        """Its owner, and the rulings after the first few."""
        with self._database.reading() as connection:
            owner = connection.scalar(sa.select(_plans.c.owner).where(_plans.c.name == name))
            return str(owner), _rulings(connection, name, rulings_seen)

    def add_rounds(self, name: str, rounds: Sequence[Round], rulings_seen: int) -> bool:
        """Store new rounds, unless a ruling has come in since they were paired."""
        with self._database.writing() as connection:
            if _rulings(connection, name, rulings_seen):
                return False
            stored = _rounds(connection, name)
            for number, ties, byes in rounds:
                if number > len(stored):  # or else a commit's reply was lost, and this is a retry
                    body = json.dumps({"ties": ties, "byes": byes})
                    row = {"tournament": name, "number": number, "body": body}
                    connection.execute(schema.rounds.insert(), row)
        return True

    def add_ruling(self, name: str, ruling: tournament_pb2.Ruling, *, check: bool = True) -> None:
        """Store a ruling, with its time and whole ids filled in. Raises InputError."""
        with self._database.reading() as connection:  # the slow part, kept outside the lock
            on_a_match = check and ruling.WhichOneof("kind") in ("rematch", "award")
            results = results_in(connection, name) if on_a_match else []
        with self._database.writing() as connection:
            record = _record(connection, name)
            if check:
                ledger = record.ledger()
                check_ruling(ruling, ledger, results)
                if ruling.HasField("rematch"):
                    _check_names_are_free(connection, record.plan.started - ledger.withdrawn)
            ruling.at.GetCurrentTime()
            row = {"number": len(record.rulings) + 1, "body": ruling.SerializeToString()}
            connection.execute(schema.rulings.insert().values(tournament=name, **row))
            outdated = changes_a_result([ruling]) and subtotals.exist(connection, name)
        if outdated:
            with contextlib.suppress(StoreError):  # the ruling is stored, and this only saves time
                self.sum_up(name)


def _check_names_are_free(connection: sa.Connection, started: set[str]) -> None:
    """A tournament in play holds its started bots' names, which would shut an entrant out."""
    hashes = hashes_in(connection)
    if taken := [name for name in started if hashes.get(name)]:
        raise InputError(
            f"an entrant now has the name of the started bot {quoted(min(taken))}: "
            "award the match instead, or revoke that token first"
        )


def _ledger(connection: sa.Connection, name: str) -> tuple[Ledger, int]:
    """With the number up to which it has every match."""
    record, (so_far, through) = _record_and_subtotals(connection, name)
    later: dict[int, MatchResult | None] = {}
    for page in subtotals.matches_after(connection, name, through):
        later |= page
    results = _results_for(record, later)
    through = max(itertools.takewhile(results.__contains__, later), default=through)
    return record.ledger(results.values(), so_far), through


def _record_and_subtotals(connection: sa.Connection, name: str) -> tuple[Record, subtotals.Stored]:
    # In this order, the record has every round and ruling that the subtotals know of.
    stored = subtotals.load(connection, limits.check_label(name, "the name"))
    record = _record(connection, name)
    if stored and stored.subtotals.still_valid(record.rulings):
        return record, stored
    return record, subtotals.Stored(NO_SUBTOTALS, 0)


def _results_for(record: Record, matches: dict[int, MatchResult | None]) -> dict[int, MatchResult]:
    """Of the matches that have ended, unless their round was paired after the record was read."""
    rounds = len(record.rounds)
    return {number: r for number, r in matches.items() if r and r.round <= rounds}


def _record(connection: sa.Connection, name: str) -> Record:
    query = sa.select(_plans).where(_plans.c.name == limits.check_label(name, "the name"))
    row = connection.execute(query).first()
    if row is None:
        newest = sa.select(_plans.c.name).order_by(_plans.c.number.desc()).limit(10)
        known = ", ".join(map(quoted, connection.scalars(newest)))
        choices = f"choose from {known}" if known else "the database has none"
        raise NotFoundError(f"there is no tournament {quoted(name)}: {choices}")
    plan = read_plan(tournament_pb2.TournamentPlan.FromString(row.plan))
    return Record(plan, row.secret, _rounds(connection, name), _rulings(connection, name, 0))


def _rounds(connection: sa.Connection, name: str) -> list[Round]:
    bodies = map(json.loads, _bodies(connection, schema.rounds, name, 0))
    return [
        Round(number, tuple(Tie(*tie) for tie in body["ties"]), tuple(body["byes"]))
        for number, body in enumerate(bodies, start=1)
    ]


def _rulings(connection: sa.Connection, name: str, after: int) -> list[tournament_pb2.Ruling]:
    bodies = _bodies(connection, schema.rulings, name, after)
    return [tournament_pb2.Ruling.FromString(body) for body in bodies]


def _bodies(connection: sa.Connection, table: sa.Table, name: str, after: int) -> Sequence[bytes]:
    query = sa.select(table.c.body).where(table.c.tournament == name, table.c.number > after)
    return connection.scalars(query.order_by(table.c.number)).all()


def already_running(name: str) -> InputError:
    return InputError(f"another process is running {quoted(name)}: stop that one first")
