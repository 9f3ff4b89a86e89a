"""Holding a database against what the bots saw."""

import json
from collections import Counter

from barpoint.v1 import game_pb2
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader, Selection
from tests.soak.crowd import fingerprint
from tests.soak.gauges import cost_of

_BY_PLAY = {"ENDING_NORMAL", "ENDING_RESIGNED", "ENDING_UNSPECIFIED"}  # the last is unfinished
OVERLOAD = ("the referee is overloaded", "the clocks keep up again")


def running_matches(shell):
    with Database(str(shell.folder / "barpoint.db")) as database:
        return set(MatchReader(database).ids(Selection(ending=0)))


def audit(shell, crowd, report):
    """Call it once the server has stopped."""
    path = shell.folder / "barpoint.db"
    unmatched, endings, refusals = dict(crowd.seen), Counter(), 0
    with Database(str(path)) as database:
        reader = MatchReader(database)
        for match_id in reader.ids(Selection()):
            events = reader.load(match_id).events
            endings[game_pb2.Ending.Name(events[-1].match_ended.ending)] += 1
            for event in events:
                refusals += event.HasField("refused")
                if unmatched.get((match_id, event.seq)) == fingerprint(event):
                    del unmatched[match_id, event.seq]
    wrong = unmatched.keys() | crowd.changed
    report.claim(
        bool(crowd.seen) and not wrong,
        f"bots saw {len(crowd.seen):,} events, and {len(wrong):,} are lost or changed",
    )
    report.claim(
        endings.keys() <= _BY_PLAY and not refusals,
        f"no time-out, other forfeit or refusal: {dict(endings)}, {refusals} refusals",
    )
    cost_of("verify", "--db", path)
    report.note(f"all {endings.total():,} logs verify", "ok")


def check_server_log(server, report, expected):
    """It speaks up only if the server warns of something that the phase does not bring about."""
    lines = server.stderr.split("\n")[:-1]
    if complaints := [line for line in lines if _is_complaint(line, expected)]:
        report.claim(False, f"the server logged {len(complaints):,} complaints: {complaints[:20]}")


def _is_complaint(line, expected):
    if not line.startswith("{"):
        return True
    entry = json.loads(line)
    return entry["level"] != "info" and not entry["event"].startswith(expected)
