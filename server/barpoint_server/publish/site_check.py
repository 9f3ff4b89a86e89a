"""Checking a site: its files against the manifest, and its figures against its logs."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from barpoint.v1 import event_pb2
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.replay import LogError
from barpoint_referee.text.json_form import to_line
from barpoint_referee.tournament.ledger import NO_SUBTOTALS
from barpoint_referee.version import __version__
from barpoint_server.publish import gaps
from barpoint_server.publish.compare import difference
from barpoint_server.publish.figures import (
    MATCH_LIST,
    Figures,
    finished_result,
    log_path,
    replay_path,
)
from barpoint_server.publish.record import Record, read_record
from barpoint_server.publish.site_files import SiteFiles
from barpoint_server.store.inventory import ListedMatch
from barpoint_server.verify.contest import check_contest_match
from barpoint_server.verify.duplicates import SeenMatches
from barpoint_server.verify.schedule import ScheduleCheck
from barpoint_server.verify.verdict import SiteVerdict
from barpoint_server.web.documents import Document

_OF_A_MATCH = re.compile(r"logs/([^/]+)\.jsonl|data/matches/([^/]+)\.json")


def verify_site(folder: Path) -> SiteVerdict:
    """Raises InputError if it is no site, or too damaged for any fault to be found."""
    files = SiteFiles(folder)
    manifest = files.manifest
    verdict = SiteVerdict(published_by=manifest.version, fingerprint=manifest.fingerprint)
    verdict.missing += map(_describe_file, files.absent())
    verdict.altered += files.changes()
    paths = (path for path in manifest.files if path.startswith("record/") and files.has(path))
    try:
        record = read_record({path: files.document(path) for path in paths})
    except InputError as error:
        if verdict.ok:
            raise
        verdict.altered.append(f"No match is checked, since {error}")
        return verdict
    _SiteCheck(files, record, verdict).run()
    verdict.missing = list(dict.fromkeys(verdict.missing))  # several signs may show one loss
    return verdict


def _describe_file(path: str) -> str:
    found = _OF_A_MATCH.fullmatch(path)
    return f"the log of match {found[1]}" if found and found[1] else f"the file {path}"


class _EverySlot:
    """A database knows which slots have several matches. In a site, any may."""

    def __contains__(self, slot: object) -> bool:
        return True


class _SiteCheck:
    """It adds what it finds to the verdict."""

    def __init__(self, files: SiteFiles, record: Record, verdict: SiteVerdict) -> None:
        self._files = files
        self._record = record
        self._verdict = verdict
        self._figures = Figures(record)
        self._same_release = files.manifest.version == __version__
        self._schedules = {
            name: ScheduleCheck(each, NO_SUBTOTALS, _EverySlot(), finished=each.finished)
            for name, each in record.tournaments.items()
        }

    def run(self) -> None:
        verdict, match_ids = self._verdict, self._match_ids()
        with contextlib.closing(SeenMatches()) as seen:
            for match_id in match_ids:
                if not self._files.has(log_path(match_id)):
                    verdict.missing.append(_describe_file(log_path(match_id)))
                    continue
                verdict.matches += 1
                try:
                    self._check_match(self._files.log(match_id), seen)
                except LogError as fault:
                    verdict.faults.append(fault)
        if verdict.faults:  # a match that is not counted would be reported as missing too
            return
        verdict.missing += self._gaps_in_record()
        if verdict.matches == len(match_ids):  # or else every total would be reported
            self._check_totals()
        for name, schedule in self._schedules.items():
            if unplayed := schedule.unplayed():
                verdict.unplayed[name] = unplayed

    def _match_ids(self) -> list[str]:
        """Newest first, which only the list can say. Then any others that have a file."""
        listed: list[str] = []
        with contextlib.suppress(InputError, LookupError, TypeError):  # its own check says so
            if self._files.has(MATCH_LIST):
                rows = self._files.document(MATCH_LIST)["matches"]
                listed = [row[0] for row in rows if isinstance(row[0], str)]
        found = filter(None, map(_OF_A_MATCH.fullmatch, self._files.manifest.files))
        return list(dict.fromkeys([*listed, *(each[1] or each[2] for each in found)]))

    def _check_match(self, log: Sequence[event_pb2.Event], seen: SeenMatches) -> None:
        self._verdict.events += len(log)
        match_id, started, result = log[0].match_id, log[0].match_started, finished_result(log)
        if not self._record.covers(started):
            raise LogError(match_id, 1, "it is of no tournament or ladder that the site has")
        self._verdict.rematches += seen.add(log, trust_slot=True)
        if schedule := self._schedules.get(started.tournament):
            schedule.note(ListedMatch(0, match_id, started.round, started.slot, b""))
            if fault := schedule.fault_in(match_id, started):
                raise LogError(match_id, 1, fault)
        elif self._record.contest:
            check_contest_match(log, self._record.contest.state)
        self._compare(replay_path(match_id), self._figures.add(log, result))

    def _gaps_in_record(self) -> Iterator[str]:
        for name, ledger in self._figures.ledgers.items():
            yield from (named := [*self._schedules[name].missing(), *gaps.gaps_in_rounds(ledger)])
            if self._record.tournaments[name].finished and not named:
                yield from gaps.gaps_in_finished(ledger)
        if contest := self._record.contest:
            for match_id in sorted(contest.state.discarded):
                if not self._files.has(log_path(match_id)):
                    yield f"match {match_id} of the ladder, which a ruling names"
            if (final := contest.described.final) and final not in self._record.tournaments:
                yield f"the final, {quoted(final)}"

    def _check_totals(self) -> None:
        made = set()
        for path, document in self._figures.totals():
            made.add(path)
            self._compare(path, document)
        for path in self._files.manifest.files if self._same_release else ():
            is_data = path.startswith(("data/", "logs/"))
            if is_data and path not in made and not _OF_A_MATCH.fullmatch(path):
                self._verdict.altered.append(f"{path} follows from no record or log")

    def _compare(self, path: str, right: Document) -> None:
        if not self._files.has(path):
            self._verdict.missing.append(_describe_file(path))
            return
        if self._files.read(path) == f"{to_line(right)}\n".encode():  # as nearly all are
            return
        try:
            stored = self._files.document(path)
        except InputError as error:
            self._verdict.altered.append(str(error))
            return
        if found := difference(path, stored, right, same_release=self._same_release):
            self._verdict.altered.append(f"{path} does not follow from the logs: {found}")
            self._verdict.missing += gaps.gaps_in_figures(path, stored, right)
