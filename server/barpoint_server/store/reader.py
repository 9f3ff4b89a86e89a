"""Reading matches. It works while another process writes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa
from google.protobuf.message import DecodeError

from barpoint.v1 import event_pb2, game_pb2, match_pb2
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match import wire
from barpoint_referee.match.notes import hide_notes
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.results import MatchResult
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from barpoint_server.store.schema import events, feed, matches

LAST = "last"
FINISHED = -1
RESULTS = ("won", "lost", "drawn")
_IDS_PER_QUERY = 500
_COMMON = 1000  # counting a filter's matches stops here
_DAMAGED = "it is missing or damaged in the database"


class NotFoundError(InputError):
    """The database holds no such thing."""


class NoSuchMatchError(NotFoundError):
    """An id that names no match."""

    def __init__(self, match_id: str) -> None:
        super().__init__(f"there is no match {quoted(match_id)}: `barpoint list` shows the ids")


class AmbiguousIdError(InputError):
    """The start of an id that fits several matches."""

    def __init__(self, start: str, one: str, other: str) -> None:
        super().__init__(f"{quoted(start)} begins {one} and {other}: give more of the id")


class Selection(NamedTuple):
    """Which matches. An empty field lets every match through."""

    bot: str = ""
    variant: str = ""
    tournament: str = ""
    ending: int | None = None  # 0 selects the unfinished, and FINISHED all the others
    opponent: str = ""  # of the bot
    round: int = 0
    result: str = ""  # for the bot: one of RESULTS
    official: bool = False  # only those of a ladder, a challenge or a tournament


class Page(NamedTuple):
    """Some of a list of matches."""

    matches: list[match_pb2.Match]
    next_before: int | None  # asks for the next page, if there is one


class StoredMatch(NamedTuple):
    """A log, with its row in `matches` as that was at the same moment."""

    events: list[event_pb2.Event]
    row: sa.RowMapping

    @property
    def secret(self) -> bytes:
        return bytes(self.row["secret"])

    @property
    def seed_secret(self) -> bytes:
        return bytes(self.row["seed_secret"] or b"")


class MatchReader:
    """The queries on matches. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, text: str) -> str:
        """The id that a person means: the word `last`, a whole id, or the start of only one."""
        prefix = text.strip().lower()
        query = sa.select(matches.c.id)
        if prefix == LAST:
            query = query.order_by(matches.c.number.desc()).limit(1)
        elif prefix.isascii() and prefix.isalnum():
            query = query.where(matches.c.id >= prefix, matches.c.id <= prefix + "z" * 20).limit(2)
        else:
            raise NoSuchMatchError(text)
        with self._database.reading() as connection:
            found = connection.scalars(query).all()
        if not found:
            raise NoSuchMatchError(text)
        if len(found) > 1:
            raise AmbiguousIdError(text, found[0], found[1])
        return str(found[0])

    def page(self, selection: Selection, size: int, before: int | None = None) -> Page:
        """Matches, newest first."""
        with self._database.reading() as connection:
            numbers = _numbers(connection, selection, size + 1, before, newest_first=True)
            found = briefs_in(connection, matches.c.number.in_(numbers[:size]))
        return Page(found, numbers[size - 1] if len(numbers) > size else None)

    def brief(self, match_id: str) -> match_pb2.Match:
        with self._database.reading() as connection:
            found = briefs_in(connection, matches.c.id == _checked(match_id))
        if not found:
            raise NoSuchMatchError(match_id)
        return found[0]

    def end_times(self, match_ids: list[str]) -> dict[str, str]:
        """Of a few finished matches, as text."""
        with self._database.reading() as connection:
            found = briefs_in(connection, matches.c.id.in_(match_ids))
        return {brief.match_id: wire.time_text(brief.ended_at) for brief in found}

    def made_for(self, request_id: str) -> match_pb2.Match | None:
        """The match that a call with this label created."""
        with self._database.reading() as connection:
            return next(iter(briefs_in(connection, matches.c.request_id == request_id)), None)

    def ids(self, selection: Selection) -> Iterator[str]:
        """Every selected match's id, oldest first, in constant memory."""
        after = None
        while True:
            with self._database.reading() as connection:
                numbers = _numbers(connection, selection, _IDS_PER_QUERY, after, newest_first=False)
                query = sa.select(matches.c.id).where(matches.c.number.in_(numbers))
                found = connection.scalars(query.order_by(matches.c.number)).all()
            if not found:
                return
            yield from found
            after = numbers[-1]

    def load(self, match_id: str) -> StoredMatch:
        """A whole log, with the bots' comments and values."""
        with self._database.reading() as connection:
            row = _row(connection, match_id)
            log = _events(connection, row, 0, None)
            if log and log[-1].HasField("match_ended") and not row["end_seq"]:
                row = _row(connection, match_id)  # it ended between the two queries
        return StoredMatch(log, row)

    def public_events(
        self, match_id: str, after: int, limit: int | None = None
    ) -> tuple[list[event_pb2.Event], bool]:
        """The events that a watcher may see, and whether they bring it to the end of the match."""
        with self._database.reading() as connection:
            row = _row(connection, match_id)
            log = _events(connection, row, after, limit)
        if row["end_seq"]:
            if not log and after < row["end_seq"]:  # or a watcher would wait for ever
                raise LogError(match_id, after + 1, _DAMAGED)
            return log, after + len(log) >= row["end_seq"]
        for event in log:
            hide_notes(event)
        return log, bool(log) and log[-1].HasField("match_ended")

    def latest_events(self, match_id: str, count: int) -> list[event_pb2.Event]:
        """The last few that a watcher may see."""
        number = sa.select(matches.c.number).where(matches.c.id == match_id).scalar_subquery()
        with self._database.reading() as connection:
            last = connection.scalar(
                sa.select(sa.func.max(events.c.seq)).where(events.c.match == number)
            )
        return self.public_events(match_id, max(0, (last or 0) - count))[0]

    def results(self, tournament: str) -> list[MatchResult]:
        """The finished matches of a tournament, in the order that they started."""
        with self._database.reading() as connection:
            return results_in(connection, tournament)

    def feed_end(self) -> int:
        """The position of the latest start or end of a match."""
        with self._database.reading() as connection:
            return connection.scalar(sa.select(sa.func.max(feed.c.position))) or 0

    def feed(self, after: int, limit: int) -> tuple[list[event_pb2.Event], int]:
        """The starts and ends of matches after a position, and the position of the last."""
        query = (
            sa.select(feed.c.position, events.c.body)
            .join(events, (events.c.match == feed.c.match) & (events.c.seq == feed.c.seq))
            .where(feed.c.position > after)
            .order_by(feed.c.position)
            .limit(limit)
        )
        with self._database.reading() as connection:
            found = connection.execute(query).all()
        log = [_parse(row.body, "?", 0) for row in found]
        return log, found[-1].position if found else after


def briefs_in(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[match_pb2.Match]:
    """Newest first."""

    def body(seq: Any) -> sa.ScalarSelect[Any]:
        at = (events.c.match == matches.c.number) & (events.c.seq == seq)
        return sa.select(events.c.body).where(at).scalar_subquery()

    query = sa.select(matches.c.id, body(1), matches.c.end_seq, body(matches.c.end_seq))
    found = connection.execute(query.where(which).order_by(matches.c.number.desc()))
    return [
        brief_of(_parse(first, match_id, 1), last and _parse(last, match_id, end_seq))
        for match_id, first, end_seq, last in found
    ]


def results_in(connection: sa.Connection, tournament: str) -> list[MatchResult]:
    finished = (matches.c.tournament == _checked(tournament)) & (matches.c.end_seq > 0)
    query = sa.select(*schema.RESULT_COLUMNS).where(finished).order_by(matches.c.number)
    return [schema.result_from(row) for row in connection.execute(query)]


def brief_of(first: event_pb2.Event, last: event_pb2.Event | None) -> match_pb2.Match:
    """A match in brief, given its first event and its latest."""
    brief = match_pb2.Match(
        match_id=first.match_id, started=first.match_started, started_at=first.at
    )
    if last and last.HasField("match_ended"):
        brief.ended.CopyFrom(last.match_ended)
        brief.ended_at.CopyFrom(last.at)
    return brief


def _numbers(
    connection: sa.Connection,
    selection: Selection,
    limit: int,
    past: int | None,
    *,
    newest_first: bool,
) -> list[int]:
    number = matches.c.number
    query = sa.select(number).order_by(number.desc() if newest_first else number).limit(limit)
    if past is not None:
        query = query.where(number < past if newest_first else number > past)
    queries = [query.where(*each) for each in conditions_of(connection, selection)]
    found = [number for each in queries for number in connection.scalars(each)]
    return sorted(found, reverse=newest_first)[:limit]


def conditions_of(
    connection: sa.Connection, selection: Selection
) -> list[list[sa.ColumnElement[bool]]]:
    """Those of one query. A bot needs one for each seat, as an OR would sort all its matches."""
    others, wanted = [], dict[str, str | int]()
    if selection.round:
        others.append(matches.c.round == selection.round)
    if selection.official:
        others.append((matches.c.version_0 > 0) | (_unindexed(matches.c.tournament) != ""))
    if opponent := _checked(selection.opponent):
        others.append(sa.or_(*(_unindexed(matches.c[f"bot_{n}"]) == opponent for n in (0, 1))))
    if selection.ending == FINISHED:
        others.append(matches.c.end_seq > 0)
    elif selection.ending is not None:
        wanted["ending"] = selection.ending
    for column in ("tournament", "variant"):
        if value := getattr(selection, column):
            wanted[column] = _checked(value)
    if not (bot := _checked(selection.bot)):
        return [others + _rarest_first(connection, wanted)]
    by_seat = [others + _rarest_first(connection, {f"bot_{n}": bot, **wanted}) for n in (0, 1)]
    for seat, conditions in enumerate(by_seat) if selection.result else ():
        results = wire.WINS[seat], wire.WINS[1 - seat], game_pb2.RESULT_DRAW
        conditions.append(matches.c.result == results[RESULTS.index(selection.result)])
    return by_seat


def _unindexed(column: sa.ColumnElement[Any]) -> sa.ColumnElement[Any]:
    return sa.cast(column, column.type)


def _rarest_first(
    connection: sa.Connection, wanted: dict[str, str | int]
) -> list[sa.ColumnElement[bool]]:
    """Conditions on indexed columns, of which only the one with the fewest matches uses its index.

    SQLite cannot tell which that is, and might walk a huge tournament to find one bot's matches.
    """

    def count(column: str) -> int:
        some = sa.select(matches.c.number).where(matches.c[column] == wanted[column]).limit(_COMMON)
        return connection.scalar(sa.select(sa.func.count()).select_from(some.subquery())) or 0

    rarest = min(wanted, key=count) if len(wanted) > 1 else next(iter(wanted), None)
    return [
        (column if column.name == rarest else _unindexed(column)) == wanted[column.name]
        for column in (matches.c[name] for name in wanted)
    ]


def _row(connection: sa.Connection, match_id: str) -> sa.RowMapping:
    row = connection.execute(_ROW, {"id": _checked(match_id)}).mappings().first()
    if row is None:
        raise NoSuchMatchError(match_id)
    return row


def _events(
    connection: sa.Connection, row: sa.RowMapping, after: int, limit: int | None
) -> list[event_pb2.Event]:
    last = 2**31 - 1
    bounds = {"after": min(after, last), "until": min(after + (limit or last), last)}
    found = connection.execute(_EVENTS, {"number": row["number"], **bounds})
    return [_parse(body, row["id"], seq) for seq, body in found]


def _parse(body: bytes, match_id: str, seq: int) -> event_pb2.Event:
    try:
        return event_pb2.Event.FromString(body)
    except (DecodeError, TypeError):
        raise LogError(match_id, seq, _DAMAGED) from None


def _checked(text: str) -> str:
    if text.encode(errors="replace").decode() != text:
        raise InputError(f"{quoted(text)} is not valid UTF-8")
    return limits.check_label(text, "a name or an id")


_ROW = sa.select(matches).where(matches.c.id == sa.bindparam("id"))
_EVENTS = (
    sa.select(events.c.seq, events.c.body)
    .where(events.c.match == sa.bindparam("number"))
    .where(events.c.seq > sa.bindparam("after"), events.c.seq <= sa.bindparam("until"))
    .order_by(events.c.seq)
)


def read_cursor(text: str, what: str) -> int:
    """The number inside a page token or a cursor; 0 for an empty one."""
    if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise not_a_cursor(text, what)
    return int(text or 0)


def not_a_cursor(text: str, what: str) -> InputError:
    return InputError(f"{quoted(text)} is not a {what} that this referee gave out")
