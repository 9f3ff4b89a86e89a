"""What `verify` prints."""

from collections.abc import Iterator

from barpoint_referee.errors import quoted
from barpoint_referee.text.narration import counted, printable
from barpoint_server.cli.display.output import print_json
from barpoint_server.verify.verdict import Verdict


def print_as_json(verdict: Verdict) -> None:
    faults = [{"match_id": f.match_id, "seq": f.seq, "fault": f.fault} for f in verdict.faults]
    print_json({"ok": verdict.ok, **vars(verdict), "faults": faults})


def print_in_words(verdict: Verdict, *, only_logs: bool) -> None:
    """`only_logs` says that the database, with its secrets and rulings, was not at hand."""
    for line in _success(verdict, only_logs) if verdict.ok else _failure(verdict):
        print(printable(line))


def _failure(verdict: Verdict) -> Iterator[str]:
    yield from map(str, verdict.faults)
    if verdict.faults:
        yield f"{len(verdict.faults):,} of {counted(verdict.matches, 'match', 'matches')} failed."
    for what in verdict.missing:
        yield f"Missing from the database: {what}."
    for name in verdict.miscounted:
        yield (
            f"The subtotals of {quoted(name)} do not agree with a recount: delete its row "
            "from the table subtotals, and check its standings."
        )


def _success(verdict: Verdict, only_logs: bool) -> Iterator[str]:
    matches = counted(verdict.matches, "match", "matches")
    yield f"{matches} verified, with {counted(verdict.events, 'event')}."
    if verdict.unfinished:
        trust = ": their dice are unchecked" if only_logs else ""
        yield f"Unfinished, and so with no published secret: {verdict.unfinished:,}{trust}."
    if verdict.rematches and only_logs:
        yield f"Rematches: {verdict.rematches:,}. Check that the standings list a ruling for each."
    for name, count in verdict.unplayed.items():
        yield f"{quoted(name)} is unfinished, with {counted(count, 'match', 'matches')} to start."
