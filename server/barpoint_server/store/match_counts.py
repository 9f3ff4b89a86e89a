"""Counts of matches, and the other questions that lists and the web page ask."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from barpoint.v1 import event_pb2, match_pb2
from barpoint_referee import limits
from barpoint_referee.match import wire
from barpoint_referee.match.results import FAULTS
from barpoint_server.store.database import Database
from barpoint_server.store.reader import FINISHED, MatchReader, Selection, briefs_in, conditions_of
from barpoint_server.store.schema import matches, presence


class Forfeits(NamedTuple):
    """The ladder's matches that one version has lost by one kind of fault."""

    bot: str
    version: int
    ending: str
    matches: int


class MatchCounts:
    """The queries block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._reader = MatchReader(database)

    def total(self, selection: Selection) -> int:
        if selection.ending == FINISHED:  # two indexes are quicker than the whole table
            every, unfinished = (selection._replace(ending=ending) for ending in (None, 0))
            return self.total(every) - self.total(unfinished)
        count = sa.select(sa.func.count()).select_from(matches)
        with self._database.reading() as connection:
            queries = (count.where(*each) for each in conditions_of(connection, selection))
            return sum(connection.scalar(query) or 0 for query in queries)

    def spelling(self, bot: str) -> str:
        """The name under which a bot has played, if people would take this one for that."""
        if not bot or self._reader.page(Selection(bot=bot), 1).matches:
            return bot
        names = sa.union(*(sa.select(matches.c[f"bot_{seat}"]).distinct() for seat in (0, 1)))
        with self._database.reading() as connection:
            return limits.find_name(bot, connection.scalars(names)) or bot

    def in_the_slot_of(self, started: event_pb2.MatchStarted) -> list[match_pb2.Match]:
        """A tournament's match, with its rematches."""
        own = Selection(started.bots[0], tournament=started.tournament, round=started.round)
        with self._database.reading() as connection:
            in_seat_0 = conditions_of(connection, own)[0]
            return briefs_in(connection, sa.and_(*in_seat_0, matches.c.slot == started.slot))

    def forfeits(self) -> Sequence[Forfeits]:
        found: list[Forfeits] = []
        with self._database.reading() as connection:
            for seat in (0, 1):
                keys = matches.c[f"bot_{seat}"], matches.c[f"version_{seat}"], matches.c.ending
                lost = matches.c.ending.in_(FAULTS) & (matches.c.result == wire.WINS[1 - seat])
                query = sa.select(*keys, sa.func.count()).where(lost, keys[1] > 0).group_by(*keys)
                rows = connection.execute(query)
                found += (Forfeits(b, v, wire.ending_name(end), n) for b, v, end, n in rows)
        return found

    def present(self, owner: str) -> set[str]:
        """The bots that a referee has said are connected to it, or started."""
        with self._database.reading() as connection:
            query = sa.select(presence.c.bot).where(presence.c.owner == owner)
            return set(connection.scalars(query))
