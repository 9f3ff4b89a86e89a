"""A tournament's results in short, as they are stored. With them, standings read few matches."""

import json
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import sqlalchemy as sa

from barpoint_referee.match.results import Luck, MatchResult, SeatResult
from barpoint_referee.stats.luck import Adjusted, Adjustment
from barpoint_referee.stats.samples import Sample
from barpoint_referee.stats.sums import PairSums
from barpoint_referee.tournament.ledger import Subtotals
from barpoint_referee.tournament.tally import Tally
from barpoint_server.store import schema

_ROWS_AT_ONCE = 2000
_table = schema.subtotals


class Stored(NamedTuple):
    """A tournament's subtotals, with how far they go."""

    subtotals: Subtotals
    through: int  # they have every match up to this number, and perhaps some later ones


def exist(connection: sa.Connection, tournament: str) -> bool:
    query = sa.select(_table.c.through).where(_table.c.tournament == tournament)
    return connection.execute(query).first() is not None


def load(connection: sa.Connection, tournament: str) -> Stored | None:
    """None if there are none, or they are damaged."""
    row = connection.execute(sa.select(_table).where(_table.c.tournament == tournament)).first()
    if row is None or row.checksum != _checksum(row.through, row.body):
        return None
    return Stored(_read(row.body), row.through)


def row_for(tournament: str, stored: Stored) -> dict[str, object]:
    """It is slow to make, so that is not done while other writers wait."""
    through, body = stored.through, _write(stored.subtotals)
    checksum = _checksum(through, body)
    return {"tournament": tournament, "through": through, "body": body, "checksum": checksum}


def save(connection: sa.Connection, row: dict[str, object]) -> None:
    connection.execute(_table.delete().where(_table.c.tournament == row["tournament"]))
    connection.execute(_table.insert(), row)


def matches_after(
    connection: sa.Connection, tournament: str, number: int
) -> Iterator[dict[int, MatchResult | None]]:
    """Pages of a tournament's matches by number, each with its result if it has ended."""
    matches = schema.matches
    query = (
        sa.select(matches.c.number, matches.c.end_seq, *schema.RESULT_COLUMNS)
        .where(matches.c.tournament == tournament, matches.c.number > sa.bindparam("after"))
        .order_by(matches.c.number)
        .limit(_ROWS_AT_ONCE)
    )
    while page := connection.execute(query, {"after": number}).all():
        yield {row[0]: schema.result_from(row[2:]) if row[1] else None for row in page}
        number = page[-1][0]


def _checksum(through: int, body: str) -> int:
    return zlib.crc32(f"{through} {body}".encode())


def _write(subtotals: Subtotals) -> str:
    tallies = [
        {**vars(tally), "samples": list(tally.samples.items())} for tally in subtotals.tallies
    ]
    return json.dumps({**subtotals._asdict(), "tallies": tallies})


def _read(text: str) -> Subtotals:
    body = json.loads(text)
    loose = [_read_result(*fields) for fields in body["loose"]]
    tallies = list(map(_read_tally, body["tallies"]))
    return Subtotals(body["rulings"], tallies, loose, PairSums(*body["pairs"]))


def _read_result(match_id: str, seats: list[list[Any]], *rest: Any) -> MatchResult:
    result = MatchResult(match_id, (SeatResult(*seats[0]), SeatResult(*seats[1])), *rest)
    return result._replace(luck=result.luck and Luck(*result.luck))


def _read_adjusted(score: list[Any], points: list[Any], lacks_score: bool) -> Adjusted:
    first, second = (
        Adjustment(PairSums(*plain), PairSums(*adjusted), *rest)
        for plain, adjusted, *rest in (score, points)
    )
    return Adjusted(first, second, lacks_score)


def _read_tally(body: dict[str, Any]) -> Tally:
    return Tally(
        Counter(body["endings"]),
        body["aborted"],
        {bot: Counter(counts) for bot, counts in body["counts"].items()},
        Counter({Sample(*sample): times for sample, times in body["samples"]}),
        list(map(tuple, body["shapes"])),
        _read_adjusted(*body["adjusted"]) if body.get("adjusted") else None,
    )
