"""Appending to the logs of running matches, many in one transaction."""

import contextlib
import sqlite3
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import sqlalchemy as sa

from barpoint.v1 import event_pb2
from barpoint_referee.match.results import MatchResult
from barpoint_server.store import schema
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.file_guard import FileGuard
from barpoint_server.store.leases import Lease
from barpoint_server.store.schema import events, feed, matches, tournaments

_ROWS_PER_STATEMENT = 300  # older SQLite takes 999 values at most
# In a run, where that saves 6% of a decision. A server looks at its file after every commit.
_TRUST_FILE_SECONDS = 0.01


class NewMatch(NamedTuple):
    """What is stored beside a match's first event."""

    started: event_pb2.MatchStarted
    secret: bytes
    request_id: str = ""
    seed_secret: bytes = b""


class LogUpdate(NamedTuple):
    """The next events of one match."""

    match_id: str
    first_seq: int
    bodies: list[bytes]
    new: NewMatch | None = None  # if these are its first
    result: MatchResult | None = None  # if these are its last

    @property
    def last_seq(self) -> int:
        return self.first_seq + len(self.bodies) - 1

    @property
    def request_id(self) -> str:
        return self.new.request_id if self.new else ""


class Writer:
    """One referee's connection for writing. One thread at a time may use it."""

    def __init__(self, database: Database, *, served: bool) -> None:
        self.lease = Lease(database)
        self._database = database
        self._served = served
        self._guard = FileGuard(database)
        self._failing = False
        self._numbers: dict[str, int] = {}  # of the running matches that are known to be ours
        self._connection: sa.Connection | None = None
        self._sqlite: sqlite3.Connection | None = None  # its driver's, for `_append`

    def commit(self, updates: Sequence[LogUpdate]) -> set[str]:
        """Store all the updates, or raise StoreError. It is safe to try them again.

        Returns the ids of any matches that were left out because another referee owns them or has
        written to them, or because another match has their request id.
        """
        if self._failing:
            self._guard.check()  # a retry must not write into a file that has taken our name
        self._failing = True
        try:
            appended = len(updates) == 1 and self._append(updates[0])
            lost = set() if appended else self._write_what_is_ours(updates)
        finally:  # the last commit of a run is an empty one, so that always looks
            self._guard.check(_TRUST_FILE_SECONDS if updates and not self._served else 0)
        self._failing = False
        return lost

    def close(self) -> None:
        """Give up the lease, so that the unfinished matches are free at once. Or it expires."""
        self._disconnect()
        if not self._failing:
            with contextlib.suppress(StoreError):
                self.lease.release()
        self._guard.close()

    def _append(self, update: LogUpdate) -> bool:
        """Store events from the middle of a match of ours in SQLite, if that is what they are.

        One statement is a transaction by itself, which saves a tenth of a decision on pipes.
        """
        driver, number = self._sqlite, self._numbers.get(update.match_id)
        count = len(update.bodies)
        if (
            not (driver and number)
            or update.result
            or count > _ROWS_PER_STATEMENT
            or self.lease.is_due
        ):
            return False
        values: list[int | bytes] = []
        for seq, body in enumerate(update.bodies, update.first_seq):
            values += number, seq, body
        usual, driver.isolation_level = driver.isolation_level, None
        try:
            driver.execute(_events_sql("INSERT", "?", count), values)
        except sqlite3.Error:  # the usual way tries again, and says why
            return False
        finally:
            driver.isolation_level = usual
        return True

    def _write_what_is_ours(self, updates: Sequence[LogUpdate]) -> set[str]:
        with self._database.explained():
            try:
                return self._write(updates)
            except sa.exc.IntegrityError:
                fresh, lost = self._set_apart_stored(updates)
                return lost | self._write(fresh)

    def _write(self, updates: Sequence[LogUpdate]) -> set[str]:
        try:
            connection = self._connection or self._connect()
            if not connection.in_transaction():
                connection.begin()
            if any(update.new or update.result for update in updates):
                self._database.backend.lock(connection)  # so that an owner stays as it is read
            else:
                self._database.backend.lock_writer(connection)
            if self.lease.renew_if_due(connection):
                self._numbers.clear()
            if lost := self._not_ours(connection, updates):
                updates = [update for update in updates if update.match_id not in lost]
            numbers = self._numbers | {
                update.match_id: self._insert_match(connection, update.match_id, update.new)
                for update in updates
                if update.new
            }
            self._insert_events(connection, updates, numbers)
            _note_starts_and_ends(connection, updates, numbers)
            connection.commit()
        except sa.exc.DBAPIError:
            self._disconnect()
            self.lease.renew_soon()
            raise
        self._numbers = numbers
        for update in updates:
            if update.result:
                numbers.pop(update.match_id, None)
        return lost

    def _insert_match(self, connection: sa.Connection, match_id: str, new: NewMatch) -> int:
        """Returns its number."""
        values = {
            **schema.start_values(new.started),
            "id": match_id,
            "secret": new.secret,
            "seed_secret": new.seed_secret or None,
            "request_id": new.request_id or None,
            "served": self._served,
            "owner": self.lease.owner,
        }
        key = connection.execute(_INSERT_MATCH, values).inserted_primary_key
        assert key is not None
        return int(key[0])

    def _not_ours(self, connection: sa.Connection, updates: Sequence[LogUpdate]) -> set[str]:
        """Only its owner starts or ends a match. In between, the events' key keeps a log whole."""
        lost, doubtful, owners = set(), [], {"": self.lease.owner}
        for update in updates:
            if update.new:
                name = update.new.started.tournament
                if name not in owners:
                    owners[name] = connection.scalar(_TOURNAMENT_OWNER, {"name": name})
                if owners[name] not in (self.lease.owner, None):
                    lost.add(update.match_id)
            elif update.result or update.match_id not in self._numbers:
                doubtful.append(update.match_id)
        for start in range(0, len(doubtful), _ROWS_PER_STATEMENT):
            some = doubtful[start : start + _ROWS_PER_STATEMENT]
            for match_id in some:
                self._numbers.pop(match_id, None)
            for row in connection.execute(_NUMBERS, {"ids": some}):
                if row.owner == self.lease.owner:
                    self._numbers[row.id] = row.number
            lost.update(match_id for match_id in some if match_id not in self._numbers)
        return lost

    def _insert_events(
        self, connection: sa.Connection, updates: Sequence[LogUpdate], numbers: dict[str, int]
    ) -> None:
        """Straight to the driver, which saves a fifth of a decision over SQLAlchemy's own way.

        Many go in one statement, since after each a thread may wait for a busy event loop.
        """
        values: list[int | bytes] = []
        for update in updates:
            number = numbers[update.match_id]
            for seq, body in enumerate(update.bodies, update.first_seq):
                values += number, seq, body
        backend, driver_error = self._database.backend, connection.dialect.loaded_dbapi.Error
        try:
            cursor = connection.connection.cursor()
            for start in range(0, len(values), 3 * _ROWS_PER_STATEMENT):
                some = values[start : start + 3 * _ROWS_PER_STATEMENT]
                cursor.execute(
                    _events_sql(backend.insert, backend.placeholder, len(some) // 3), some
                )
        except driver_error as error:
            raise sa.exc.DBAPIError.instance(None, None, error, driver_error) from None

    def _set_apart_stored(self, updates: Sequence[LogUpdate]) -> tuple[list[LogUpdate], set[str]]:
        """The updates still to write, and the matches that are no longer ours.

        An update that is already there, byte for byte, is from a commit whose reply was lost.
        """
        fresh, lost = [], set()
        with self._database.reading() as connection:
            requests = _stored_requests(connection, updates)
            for update in updates:
                stored = _stored_bodies(connection, update)
                if not stored and update.request_id not in requests:
                    fresh.append(update)
                    if update.request_id:
                        requests.add(update.request_id)  # its retry may be in this same batch
                elif stored != update.bodies:
                    lost.add(update.match_id)
                    self._numbers.pop(update.match_id, None)
        return fresh, lost

    def _connect(self) -> sa.Connection:
        self._connection = self._database.engine.connect()
        self._connection.detach()  # its settings are not for the pool
        self._database.backend.set_up_writer(self._connection)
        driver = self._connection.connection.dbapi_connection
        if isinstance(driver, sqlite3.Connection) and not self._served:  # a server awaits its disk
            self._sqlite = driver
        return self._connection

    def _disconnect(self) -> None:
        connection, self._connection, self._sqlite = self._connection, None, None
        if connection:
            with contextlib.suppress(sa.exc.DBAPIError):
                connection.close()


def _note_starts_and_ends(
    connection: sa.Connection, updates: Sequence[LogUpdate], numbers: dict[str, int]
) -> None:
    feed_rows, ends = [], []
    for update in updates:
        if update.new:
            feed_rows.append({"match": numbers[update.match_id], "seq": 1})
        if update.result:
            number = numbers[update.match_id]
            feed_rows.append({"match": number, "seq": update.last_seq})
            values = schema.end_values(update.result, update.last_seq)
            ends.append({"which": number, **values, **schema.luck_values(update.result.luck)})
    if ends:
        connection.execute(_END_MATCH, ends)
    if feed_rows:
        connection.execute(_INSERT_FEED, feed_rows)


def _stored_requests(connection: sa.Connection, updates: Sequence[LogUpdate]) -> set[str]:
    asked = matches.c.request_id.in_({update.request_id for update in updates})
    return set(connection.scalars(sa.select(matches.c.request_id).where(asked)))


def _stored_bodies(connection: sa.Connection, update: LogUpdate) -> list[bytes]:
    """What the log already holds in the places that an update is for."""
    query = (
        sa.select(events.c.body)
        .join(matches, matches.c.number == events.c.match)
        .where(matches.c.id == update.match_id)
        .where(events.c.seq.between(update.first_seq, update.last_seq))
        .order_by(events.c.seq)
    )
    return list(connection.scalars(query))


@lru_cache(16)
def _events_sql(insert: str, placeholder: str, count: int) -> str:
    row = f"({placeholder}, {placeholder}, {placeholder})"
    return f'{insert} INTO events ("match", seq, body) VALUES {", ".join([row] * count)}'


_NUMBERS = sa.select(matches.c.id, matches.c.number, matches.c.owner).where(
    matches.c.id.in_(sa.bindparam("ids", expanding=True))
)
_TOURNAMENT_OWNER = sa.select(tournaments.c.owner).where(tournaments.c.name == sa.bindparam("name"))
_INSERT_MATCH = matches.insert()
_INSERT_FEED = feed.insert()
_END_MATCH = matches.update().where(matches.c.number == sa.bindparam("which"))
