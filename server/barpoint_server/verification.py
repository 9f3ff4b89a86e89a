"""Checking logs against the rules, the clocks and the dice."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from barpoint.v1 import event_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.replay import LogError, replay
from barpoint_referee.results import result_of
from barpoint_server.store import rows
from barpoint_server.store.archive import Archive, Selection, StoredMatch
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Tournaments


@dataclass
class Verdict:
    matches: int = 0
    events: int = 0
    unfinished: int = 0
    faults: list[LogError] = field(default_factory=list)
    miscounted: list[str] = field(default_factory=list)  # tournaments whose subtotals are wrong

    @property
    def ok(self) -> bool:
        return not (self.faults or self.miscounted)


def verify_logs(logs: Iterable[list[event_pb2.Event]]) -> Verdict:
    verdict = Verdict()
    for log in logs:
        verdict.matches += 1
        verdict.events += len(log)
        try:
            verdict.unfinished += replay(log).ended is None
        except LogError as fault:
            verdict.faults.append(fault)
    return verdict


def verify_database(database: Database) -> Verdict:
    archive, tournaments = Archive(database), Tournaments(database)
    verdict = verify_stored(archive, archive.ids(Selection()))
    if verdict.ok:  # or else the matches' rows are not fit to be counted
        names = tournaments.names()
        verdict.miscounted = [name for name in names if not _adds_up(tournaments, name)]
    return verdict


def verify_stored(archive: Archive, match_ids: Iterable[str]) -> Verdict:
    verdict = Verdict()
    for match_id in match_ids:
        verdict.matches += 1
        try:
            stored = archive.load(match_id)
            verdict.events += len(stored.events)
            _check(match_id, stored)
            verdict.unfinished += not stored.row["end_seq"]
        except LogError as fault:
            verdict.faults.append(fault)
    return verdict


def _adds_up(tournaments: Tournaments, name: str) -> bool:
    try:
        return tournaments.is_summed_up_rightly(name)
    except (DecodeError, InputError, LookupError, TypeError, ValueError):  # a row is damaged
        return False


def _check(match_id: str, stored: StoredMatch) -> None:
    """Lists and standings read the match's row, so that must agree with its log too."""
    if not stored.events:
        raise LogError(match_id, 1, "it is missing: the log is empty")
    match = replay(stored.events, stored.secret)
    result = result_of(match)
    if result is None and stored.row["end_seq"]:
        raise LogError(match_id, match.seq + 1, "it is missing: the log stops before its end")
    wanted = {"id": match.id, **rows.start_values(stored.events[0].match_started)}
    wanted |= rows.end_values(result, match.seq) if result else {}
    for column, value in wanted.items():
        if stored.row[column] != value:
            fault = (
                f"the matches table has {column} = {stored.row[column]!r}, and the log {value!r}"
            )
            raise LogError(match_id, match.seq, fault)
