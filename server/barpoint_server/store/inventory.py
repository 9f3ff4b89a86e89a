"""What a database holds, and what its other tables show that it once held. For `verify`."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa
from google.protobuf.message import DecodeError

from barpoint.v1 import event_pb2
from barpoint_referee.errors import quoted
from barpoint_referee.tournament.ledger import NO_SUBTOTALS, Subtotals
from barpoint_server.store import subtotals
from barpoint_server.store.database import Database
from barpoint_server.store.schema import events, feed, matches, rounds, rulings, tournaments

_ROWS_AT_ONCE = 2000


class ListedMatch(NamedTuple):
    """A match's row, with its first event."""

    number: int
    id: str
    round: int
    slot: int
    first_event: bytes  # empty if it is gone


class Inventory:
    """The queries on what is missing. They block, and work while another process writes."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def newest_number(self) -> int:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(sa.func.max(matches.c.number))) or 0

    def subtotals(self, tournament: str) -> Subtotals:
        """As they were stored. A later ruling may have changed their results."""
        with self._database.reading() as connection:
            stored = subtotals.load(connection, tournament)
        return stored.subtotals if stored else NO_SUBTOTALS

    def shared_slots(self, tournament: str) -> set[tuple[int, int]]:
        """The rounds and slots that have more than one match."""
        where = matches.c.round, matches.c.slot
        query = sa.select(*where).where(matches.c.tournament == tournament).group_by(*where)
        with self._database.reading() as connection:
            shared = connection.execute(query.having(sa.func.count() > 1))
            return {(row.round, row.slot) for row in shared}

    def matches_of(self, tournament: str) -> Iterator[ListedMatch]:
        """Oldest first, in constant memory."""
        first = (events.c.match == matches.c.number) & (events.c.seq == 1)
        query = (
            sa.select(
                matches.c.number, matches.c.id, matches.c.round, matches.c.slot, events.c.body
            )
            .outerjoin(events, first)
            .where(matches.c.tournament == tournament, matches.c.number > sa.bindparam("after"))
            .order_by(matches.c.number)
            .limit(_ROWS_AT_ONCE)
        )
        after = 0
        while True:
            with self._database.reading() as connection:
                page = connection.execute(query, {"after": after}).all()
            if not page:
                return
            yield from (ListedMatch._make((*row[:-1], row.body or b"")) for row in page)
            after = page[-1].number

    def signs_of_deletion(self) -> list[str]:
        """Each row that other rows rest on and that is gone, in words."""
        with self._database.reading() as connection:
            return [*_lost_matches(connection), *_lost_from_tournaments(connection)]


def _lost_matches(connection: sa.Connection) -> Iterator[str]:
    def orphans(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.ScalarResult[int]:
        has_row = sa.exists().where(matches.c.number == table.c.match)
        return connection.scalars(sa.select(table.c.match).where(~has_row, *conditions).distinct())

    gaps = _gaps(connection)
    newest = sa.select(sa.func.coalesce(sa.func.max(matches.c.number), 0)).scalar_subquery()
    left_behind = {*orphans(feed), *orphans(events, events.c.match > newest)}
    for gap in gaps:  # which is far quicker than reading every event
        left_behind.update(orphans(events, events.c.match.between(gap[0], gap[-1])))
    for number in sorted(left_behind):
        first = sa.select(events.c.body).where(events.c.match == number, events.c.seq == 1)
        yield _describe(number, connection.scalar(first))
    if connection.dialect.name == "sqlite":  # PostgreSQL uses up a number on a failed commit
        for gap in gaps:
            if not left_behind.issuperset(gap):
                which = f"es numbered {gap[0]} to" if len(gap) > 1 else " numbered"
                yield f"the match{which} {gap[-1]} in the table matches"


def _describe(number: int, first_event: bytes | None) -> str:
    try:
        event = event_pb2.Event.FromString(first_event or b"")
    except (DecodeError, TypeError):
        event = event_pb2.Event()
    if not event.match_id:
        return f"the match numbered {number} in the table matches"
    tournament = event.match_started.tournament
    of = f" of {quoted(tournament)}" if tournament else ""
    return f"the row of match {event.match_id}{of}, whose events are still there"


def _gaps(connection: sa.Connection) -> list[range]:
    before = sa.func.lag(matches.c.number, 1, 0).over(order_by=matches.c.number).label("before")
    steps = sa.select(before, matches.c.number).subquery()
    found = connection.execute(sa.select(steps).where(steps.c.number > steps.c.before + 1))
    return [range(row.before + 1, row.number) for row in found]


def _lost_from_tournaments(connection: sa.Connection) -> Iterator[str]:
    named = matches.c.tournament
    unplanned = sa.select(named).where(named != "", named.not_in(sa.select(tournaments.c.name)))
    for name in connection.scalars(unplanned.distinct()):
        yield f"the plan of {quoted(name)}"
    for table, what in ((rounds, "round"), (rulings, "ruling")):
        has_gap = sa.func.max(table.c.number) > sa.func.count()
        query = sa.select(table.c.tournament).group_by(table.c.tournament).having(has_gap)
        for name in connection.scalars(query):
            yield f"a {what} of {quoted(name)}"
