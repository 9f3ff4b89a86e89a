"""A match's row in the `matches` table, from the referee's values and back."""

from collections.abc import Sequence
from typing import Any

from barpoint.v1 import event_pb2
from barpoint_referee.results import MatchResult, SeatResult
from barpoint_server.store.schema import matches

_SEAT_COLUMNS = [f"{field}_{seat}" for seat in (0, 1) for field in SeatResult._fields]
_MATCH_COLUMNS = ["result", "ending", "games", "round", "slot", "pair"]

RESULT_COLUMNS = [matches.c[name] for name in ("id", *_SEAT_COLUMNS, *_MATCH_COLUMNS)]
"""What to select for `result_from`."""


def start_values(started: event_pb2.MatchStarted) -> dict[str, Any]:
    """The columns that the first event fills."""
    values = {name: getattr(started, name) for name in ("variant", "tournament", "round")}
    first, second = started.bots
    return {**values, "slot": started.slot, "pair": started.pair, "bot_0": first, "bot_1": second}


def end_values(result: MatchResult, end_seq: int) -> dict[str, Any]:
    """The columns that the end fills."""
    values = dict(zip(_SEAT_COLUMNS, (*result.seats[0], *result.seats[1]), strict=True))
    del values["bot_0"], values["bot_1"]
    totals = {"result": result.result, "ending": result.ending, "games": result.games}
    return {**values, **totals, "end_seq": end_seq}


def result_from(row: Sequence[Any]) -> MatchResult:
    """The result in a row of RESULT_COLUMNS."""
    seats = SeatResult(*row[1:6]), SeatResult(*row[6:11])
    return MatchResult(row[0], seats, *row[11:])
