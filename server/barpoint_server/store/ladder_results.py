"""The results that count on a contest's ladder, read from the matches as they end."""

from array import array

import sqlalchemy as sa

from barpoint.v1 import game_pb2
from barpoint_referee.contest.state import ContestState
from barpoint_referee.match import wire
from barpoint_referee.text.team_json import RatedMatch
from barpoint_server.store.database import Database
from barpoint_server.store.schema import feed, matches, versions

_POSITIONS_AT_ONCE = 10_000
_SCORES = {wire.WINS[0]: 1.0, game_pb2.RESULT_DRAW: 0.5, wire.WINS[1]: 0.0}  # of seat 0
_IS_RATED = matches.c.version_0 > 0, matches.c.challenge == 0, matches.c.result.in_(list(_SCORES))


class LadderResults:
    """One entry for each match, in 16 bytes. One thread at a time may use it."""

    _position: int  # in the feed, which has the ends in the order of their commits

    def __init__(self, database: Database) -> None:
        self._database = database
        self._start_again(set(), set())

    def catch_up(self, state: ContestState) -> None:
        """Read the matches that have ended since, or all again after a ruling on results."""
        if (state.voided, state.discarded) != (self._voided, self._discarded):
            self._start_again(state.voided, state.discarded)
        with self._database.reading() as connection:
            end = connection.scalar(sa.select(sa.func.max(feed.c.position))) or 0
            while self._position < end:
                through = min(self._position + _POSITIONS_AT_ONCE, end)
                bounds = {"after": self._position, "through": through}
                for match_id, bot_0, bot_1, *rest in connection.execute(_ENDED, bounds).all():
                    if state.counts(match_id, bot_0, bot_1):
                        self._add(*rest)
                self._position = through

    def _add(self, id_0: int, id_1: int, result: int) -> None:
        self.first.append(id_0)
        self.second.append(id_1)
        self.scores.append(_SCORES[game_pb2.Result.ValueType(result)])

    def _start_again(self, voided: set[str], discarded: set[str]) -> None:
        self.first, self.second, self.scores = array("i"), array("i"), array("d")
        self._voided, self._discarded = voided, discarded
        self._position = 0


def rated_matches(database: Database, bot: str) -> list[RatedMatch]:
    """Oldest first. That includes any that a ruling has left out of the ratings."""
    found = []
    with database.reading() as connection:
        for own, other in ((0, 1), (1, 0)):
            names = "number", "id", f"version_{own}", f"bot_{other}", f"version_{other}", "result"
            query = sa.select(*(matches.c[name] for name in names))
            rows = connection.execute(query.where(matches.c[f"bot_{own}"] == bot, *_IS_RATED))
            for number, *fields, result in rows:
                found.append((number, RatedMatch._make([*fields, abs(own - _SCORES[result])])))
    return [match for _, match in sorted(found)]


def _version_id(seat: int) -> sa.ScalarSelect[int]:
    bot, number = matches.c[f"bot_{seat}"], matches.c[f"version_{seat}"]
    query = sa.select(versions.c.id).where(versions.c.bot == bot, versions.c.number == number)
    return query.scalar_subquery()


_ENDED = (
    sa.select(matches.c.id, matches.c.bot_0, matches.c.bot_1)
    .add_columns(_version_id(0), _version_id(1), matches.c.result)
    .join_from(
        feed, matches, (feed.c.match == matches.c.number) & (feed.c.seq == matches.c.end_seq)
    )
    .where(feed.c.position > sa.bindparam("after"), feed.c.position <= sa.bindparam("through"))
    .where(*_IS_RATED)
)
