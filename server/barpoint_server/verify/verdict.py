"""Checking logs: each against the rules, the clocks and the dice, and all against one another."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field

from google.protobuf.message import DecodeError

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.machine import Match
from barpoint_referee.match.replay import LogError, check_timestamps, replay
from barpoint_referee.match.results import result_of
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from barpoint_server.store.inventory import Inventory
from barpoint_server.store.reader import MatchReader, Selection, StoredMatch
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.verify.contest import ContestCheck
from barpoint_server.verify.duplicates import SeenMatches
from barpoint_server.verify.schedule import ScheduleCheck


@dataclass
class Verdict:
    """What `verify` found."""

    matches: int = 0
    events: int = 0
    unfinished: int = 0
    rematches: int = 0
    imported: int = 0  # matches with no proof of their dice, and no clocks
    cut_short: int = 0  # those of them in which a game, or the match, has no result
    faults: list[LogError] = field(default_factory=list)  # at most one for each match
    # Only a whole database, or a published site, has the rest.
    missing: list[str] = field(default_factory=list)  # what has been deleted, in words
    miscounted: list[str] = field(default_factory=list)  # tournaments whose subtotals are wrong
    unplayed: dict[str, int] = field(default_factory=dict)  # matches yet to start, by tournament

    @property
    def ok(self) -> bool:
        return not (self.faults or self.missing or self.miscounted)


@dataclass
class SiteVerdict(Verdict):
    """What `verify` found in a published site."""

    altered: list[str] = field(default_factory=list)  # the files that are wrong, in words
    published_by: str = ""  # the version of Barpoint
    fingerprint: str = ""

    @property
    def ok(self) -> bool:
        return super().ok and not self.altered


def verify_logs(logs: Iterable[list[event_pb2.Event]], *, allow_imported: bool = False) -> Verdict:
    verdict = Verdict()
    with closing(SeenMatches()) as seen:
        for log in logs:
            verdict.matches += 1
            verdict.events += len(log)
            try:
                match = checked_replay(log, allow_imported=allow_imported)
                verdict.rematches += seen.add(log)
                verdict.unfinished += match.ended is None
                verdict.imported += match.terms.imported
                verdict.cut_short += match.terms.imported and any(map(_is_void, log))
            except LogError as fault:
                verdict.faults.append(fault)
    return verdict


def _is_void(event: event_pb2.Event) -> bool:
    return game_pb2.RESULT_VOID in (event.game_ended.result, event.match_ended.result)


def verify_database(database: Database) -> Verdict:
    reader, inventory, tournaments = (
        MatchReader(database),
        Inventory(database),
        Tournaments(database),
    )
    contest = ContestCheck(database)
    verdict = verify_stored(reader, reader.ids(Selection()), contest)
    verdict.missing += [*inventory.signs_of_deletion(), *contest.missing()]
    for name in tournaments.names():
        try:
            matches = _check_schedule(inventory, tournaments, name, verdict)
            fit_to_count = matches and not (verdict.faults or verdict.missing)
            counted_rightly = not fit_to_count or tournaments.has_right_subtotals(name)
        except (DecodeError, InputError, LookupError, TypeError, ValueError):  # a row is damaged
            counted_rightly = False
        if not counted_rightly:
            verdict.miscounted.append(name)
    return verdict


def verify_stored(
    reader: MatchReader, match_ids: Iterable[str], contest: ContestCheck | None = None
) -> Verdict:
    verdict = Verdict()
    with closing(SeenMatches()) as seen:
        for match_id in match_ids:
            verdict.matches += 1
            try:
                stored = reader.load(match_id)
                verdict.events += len(stored.events)
                _check_stored(match_id, stored)
                if contest:
                    contest.check(stored.events)
                verdict.rematches += seen.add(stored.events, trust_slot=True)
                verdict.unfinished += not stored.row["end_seq"]
            except LogError as fault:
                verdict.faults.append(fault)
    return verdict


def checked_replay(
    log: Sequence[event_pb2.Event], secret: bytes | None = None, *, allow_imported: bool = False
) -> Match:
    match = replay(log, secret, allow_imported=allow_imported)
    check_timestamps(log, match)
    return match


def _check_schedule(
    inventory: Inventory, tournaments: Tournaments, name: str, verdict: Verdict
) -> int:
    """Add a tournament's faults to the verdict, and return how many matches it has."""
    # A referee may be writing. In this order, what is loaded knows the rounds and rulings of every
    # match up to `newest`, and the matches include all that it and the subtotals know of.
    newest, subtotals = inventory.newest_number(), inventory.subtotals(name)
    finished, shared_slots = tournaments.ownership(name).finished, inventory.shared_slots(name)
    check = ScheduleCheck(tournaments.load(name), subtotals, shared_slots, finished=finished)
    already_named = {fault.match_id for fault in verdict.faults}
    count = 0
    for match in inventory.matches_of(name):
        count += 1
        check.note(match)
        if match.number <= newest and match.id not in already_named:
            started = event_pb2.Event.FromString(match.first_event).match_started
            if fault := check.fault_in(match.id, started):
                verdict.faults.append(LogError(match.id, 1, fault))
    verdict.missing += check.missing()
    if unplayed := check.unplayed():
        verdict.unplayed[name] = unplayed
    return count


def _check_stored(match_id: str, stored: StoredMatch) -> None:
    """Lists and standings read the match's row, so that must agree with its log too."""
    if not stored.events:
        raise LogError(match_id, 1, "it is missing: the log is empty")
    try:
        match = checked_replay(stored.events, stored.secret)
    except LogError as fault:  # under the row's id, whatever the log calls itself
        raise LogError(match_id, fault.seq, fault.fault) from None
    result = result_of(match)
    if result is None and stored.row["end_seq"]:
        raise LogError(match_id, match.seq + 1, "it is missing: the log stops before its end")
    wanted = {"id": match.id, **schema.start_values(stored.events[0].match_started)}
    wanted |= schema.end_values(result, match.seq) if result else {}
    for column, value in wanted.items():
        if stored.row[column] != value:
            fault_text = (
                f"the matches table has {column} = {stored.row[column]!r}, and the log {value!r}"
            )
            raise LogError(match_id, match.seq, fault_text)
