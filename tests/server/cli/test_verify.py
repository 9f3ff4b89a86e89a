"""`barpoint verify`, on databases and files that were changed or left alone."""

import contextlib
import copy
import itertools
import shutil
import sqlite3

from barpoint.v1 import event_pb2
from tests.support.played import as_jsonl


def test_a_database_and_its_export_both_verify(played):
    events = sum(map(len, played.logs))
    verdict = {
        "ok": True,
        "matches": 3,
        "events": events,
        "unfinished": 0,
        "imported": 0,
        "cut_short": 0,
    }
    verdict |= {"rematches": 0, "faults": [], "missing": [], "miscounted": [], "unplayed": {}}

    assert played.json("verify") == verdict
    assert played.json("verify", "all.jsonl") == verdict


def test_one_die_changed_in_a_file_names_the_match_and_the_event(played):
    log = copy.deepcopy(played.logs[2])
    event = [event for event in log if "rolled" in event][7]
    event["rolled"]["dice"][0] = event["rolled"]["dice"][0] % 6 + 1

    done = played.run("verify", "-", stdin=as_jsonl(played.logs[0] + log), status=1)

    fault, total = done.stdout.splitlines()
    assert fault.startswith(f"match {played.ids[2]}, event {event['seq']}: rolled.dice is")
    assert total == "1 of 2 matches failed."


def test_each_match_that_was_changed_in_a_database_is_named(played, shell):
    seq = [event["seq"] for event in played.logs[2] if "rolled" in event][7]
    with contextlib.closing(sqlite3.connect(shutil.copy(played.db, shell.folder))) as db, db:
        at = "WHERE match = (SELECT number FROM matches WHERE id = ?) AND seq = ?"
        (body,) = db.execute(f"SELECT body FROM events {at}", (played.ids[2], seq)).fetchone()
        event = event_pb2.Event.FromString(body)
        event.rolled.dice[1] = event.rolled.dice[1] % 6 + 1
        db.execute(
            f"UPDATE events SET body = ? {at}", (event.SerializeToString(), played.ids[2], seq)
        )
        db.execute("UPDATE matches SET score_0 = 99 WHERE id = ?", (played.ids[0],))

    verdict = shell.json("verify", "barpoint.db", status=1)

    row, die = verdict["faults"]
    assert not verdict["ok"]
    assert row["match_id"] == played.ids[0]
    assert "the matches table has score_0 = 99" in row["fault"]
    assert (die["match_id"], die["seq"]) == (played.ids[2], seq)
    assert shell.json("verify", played.ids[1])["matches"] == 1


def test_an_unfinished_log_in_a_file_is_not_passed_off_as_checked(played):
    log = played.logs[2]
    cut = [event["seq"] for event in log if "rolled" in event][5]

    shown = played.run("verify", "-", stdin=as_jsonl(log[:cut])).stdout

    assert "their dice are unchecked" in shown


def test_interleaved_matches_with_fields_from_a_later_version_verify(played):
    mixed = filter(None, itertools.chain(*itertools.zip_longest(*copy.deepcopy(played.logs))))
    events = [event | {"weather": {"wind": [3]}} for event in mixed]
    for event in events:
        event.get("acted", {})["mood"] = "calm"

    verdict = played.json("verify", "-", stdin=as_jsonl(events))

    assert (verdict["ok"], verdict["matches"], verdict["unfinished"]) == (True, 3, 0)


def test_a_match_twice_in_a_file_and_one_deleted_from_a_database_are_named(played, shell):
    twice = played.run("verify", "-", stdin=as_jsonl(played.logs[0] * 2), status=1).stdout
    with contextlib.closing(sqlite3.connect(shutil.copy(played.db, shell.folder))) as db, db:
        db.execute("DELETE FROM matches WHERE id = ?", (played.ids[2],))
    deleted = shell.run("verify", status=1).stdout

    assert twice.startswith(f"match {played.ids[0]}, event 1: the same match is there twice")
    assert deleted.startswith(f"Missing from the database: the row of match {played.ids[2]}")
