"""What judges have found. It is kept beside the logs, and never enters one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from barpoint_client.builtin import expert
from barpoint_referee.match.results import Luck, MatchResult
from barpoint_server.store import schema
from barpoint_server.store.database import Database

_table = schema.analysis


class Finding(NamedTuple):
    """What a judge makes of one event: a draw of chance has luck, and a decision an error."""

    seq: int
    seat: int  # whose luck or error it is
    luck: float | None  # in points
    match_luck: float | None  # in its chance of the match, if the judge gives chances
    error: float | None  # in points at a cube of 1
    better: str | None  # the judge's action, if there was an error
    value: float  # this and the rest are seat 0's, after the event
    win_chance: float | None
    match_chance: float | None


class Judged(NamedTuple):
    """All that one judge has found in one match."""

    judge: str  # its spec, a space, and the digest or the version of its code
    findings: list[Finding]


def luck_in(findings: Sequence[Finding]) -> Luck:
    """A match's. A draw for which the judge gave no chances adds nothing to the score's."""
    draws = [(-1 if each.seat else 1, each) for each in findings if each.luck is not None]
    in_score = sum(sign * (each.match_luck or 0) for sign, each in draws)
    gives_chances = not draws or draws[0][1].match_luck is not None
    in_points = sum(sign * (each.luck or 0) for sign, each in draws)
    return Luck(in_points, in_score if gives_chances else None)


class Analyses:
    """The queries on analysis. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of_any_judge(self, match_id: str) -> Judged | None:
        """If there are several, that of `expert`, or else the first by name."""
        judge = _table.c.judge
        order = judge.startswith(f"{expert.NAME} ").desc(), judge
        query = sa.select(judge).where(_table.c.match_id == match_id).order_by(*order).limit(1)
        with self._database.reading() as connection:
            found = connection.scalar(query)
        return Judged(found, self.load(match_id, found)) if found else None

    def load(self, match_id: str, judge: str) -> list[Finding]:
        """All of a match's findings, or none."""
        columns = (_table.c[name] for name in Finding._fields)
        query = sa.select(*columns).where(*_of(match_id, judge)).order_by(_table.c.seq)
        with self._database.reading() as connection:
            return list(map(Finding._make, connection.execute(query)))

    def save(self, judge: str, by_match: Mapping[str, Sequence[Finding]]) -> None:
        """In place of any that another process has stored meanwhile."""
        with self._database.writing() as connection:
            for match_id, findings in by_match.items():
                connection.execute(_table.delete().where(*_of(match_id, judge)))
                if rows := [finding._asdict() for finding in findings]:
                    connection.execute(_table.insert().values(match_id=match_id, judge=judge), rows)

    def save_luck(self, results: Iterable[MatchResult]) -> None:
        """Of matches that were stored without it. Luck that is there already stays."""
        matches = schema.matches
        with self._database.writing() as connection:
            for result in results:
                unjudged = matches.c.id == result.match_id, matches.c.luck_points.is_(None)
                values = schema.luck_values(result.luck)
                connection.execute(matches.update().where(*unjudged).values(values))


def _of(match_id: str, judge: str) -> tuple[sa.ColumnElement[bool], ...]:
    return _table.c.match_id == match_id, _table.c.judge == judge
