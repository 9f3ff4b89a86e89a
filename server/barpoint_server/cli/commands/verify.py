"""`barpoint verify`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.replay import LogError
from barpoint_referee.text.narration import counted, imported_note, printable
from barpoint_referee.version import __version__
from barpoint_server.cli import options
from barpoint_server.cli.display.output import print_json
from barpoint_server.cli.host.location import Location, locate_logs, names_a_file
from barpoint_server.files.logs import logs_in
from barpoint_server.files.mat_import import MatError
from barpoint_server.publish.manifest import MANIFEST
from barpoint_server.store.database import names_a_database
from barpoint_server.store.reader import LAST
from barpoint_server.verify.verdict import SiteVerdict, Verdict, verify_logs

_NO_ACCIDENT = 6  # characters of an id: a shorter name may begin one by chance


def command(
    file: Annotated[
        str | None,
        Argument(
            metavar="FILE",
            help="A JSONL or .mat file, - for stdin, a published folder, or one match's id.",
        ),
    ] = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    verdict, only_logs = _verify(file, locate_logs(db, server, token, ca))
    if json:
        faults = list(map(_fault_document, verdict.faults))
        print_json({"ok": verdict.ok, **vars(verdict), "faults": faults})
    else:
        for line in _success(verdict, only_logs) if verdict.ok else _failure(verdict):
            print(printable(line))
    raise Exit(0 if verdict.ok else 1)


def _verify(file: str | None, location: Location) -> tuple[Verdict, bool]:
    """With whether there were only logs to go by."""
    if file and Path(file).is_dir() and not _names_a_match(file, location):
        from barpoint_server.publish.site_check import verify_site  # slow to import

        return verify_site(Path(file)), False
    if file and names_a_database(file):
        location, file = Location(file), None
    if file and names_a_file(file):
        return _verify_file(file), True
    with location.open() as host:
        return host.verify(file), bool(location.server)


def _verify_file(path: str) -> Verdict:
    without_a_log: list[MatError] = []
    verdict = verify_logs(logs_in(path, without_a_log.append), allow_imported=True)
    verdict.matches += len(without_a_log)
    verdict.imported += len(without_a_log)
    verdict.faults += without_a_log
    if not verdict.matches:
        raise InputError(f"{path} holds no events")
    return verdict


def _names_a_match(folder: str, location: Location) -> bool:
    """A folder that is no site may happen to be named `last`, or after a match."""
    is_short = len(folder) < _NO_ACCIDENT and folder.lower() != LAST
    return not (is_short or Path(folder, MANIFEST).exists()) and location.has_match(folder)


def _fault_document(fault: LogError) -> dict[str, object]:
    place = {"game": fault.game, "line": fault.line} if isinstance(fault, MatError) else {}
    return {"match_id": fault.match_id, "seq": fault.seq, **place, "fault": fault.fault}


def _failure(verdict: Verdict) -> Iterator[str]:
    yield from map(str, verdict.faults)
    if verdict.faults:
        yield f"{len(verdict.faults):,} of {counted(verdict.matches, 'match', 'matches')} failed."
    place = "site" if isinstance(verdict, SiteVerdict) else "database"
    for what in verdict.missing:
        yield f"Missing from the {place}: {what}."
    for name in verdict.miscounted:
        yield (
            f"The subtotals of {quoted(name)} do not agree with a recount: delete its row "
            "from the table subtotals, and check its standings."
        )
    if isinstance(verdict, SiteVerdict):
        yield from (f"{what}." for what in verdict.altered)


def _success(verdict: Verdict, only_logs: bool) -> Iterator[str]:
    """`only_logs` says that the database, with its secrets and rulings, was not at hand."""
    matches = counted(verdict.matches, "match", "matches")
    yield f"{matches} verified, with {counted(verdict.events, 'event')}."
    if verdict.imported:
        yield imported_note(verdict.imported)
    if verdict.cut_short:
        yield f"Imported with a game or the match left unfinished: {verdict.cut_short:,}."
    if verdict.unfinished:
        trust = ": their dice are unchecked" if only_logs else ""
        yield f"Unfinished, and so with no published secret: {verdict.unfinished:,}{trust}."
    if verdict.rematches and only_logs:
        yield f"Rematches: {verdict.rematches:,}. Check that the standings list a ruling for each."
    for name, count in verdict.unplayed.items():
        yield f"{quoted(name)} is unfinished, with {counted(count, 'match', 'matches')} to start."
    if isinstance(verdict, SiteVerdict):
        if verdict.published_by != __version__:
            yield f"Barpoint {verdict.published_by} published it, so its wording is unchecked."
        yield f"Fingerprint: {verdict.fingerprint}"
        yield "Check that this is the one that the host announced."
