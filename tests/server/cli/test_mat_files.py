"""The commands that read a file, given a `.mat` one; and the mark that such a match has."""

import contextlib
import copy
import csv
import json
import re
import shlex
import shutil
import sqlite3

import pytest

from barpoint.v1 import event_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_server.check.question import question_in_log
from barpoint_server.files.logs import logs_in
from barpoint_server.publish.figures import finished_result
from barpoint_server.verify.verdict import verify_logs
from barpoint_server.web.documents import whole_match
from tests.support.mat_samples import GNUBG, XG, changed

NO_PROOF = "Imported, and so with no proof of the dice and no clocks: 1."
ILLEGAL = changed("8/3 6/3", "8/3 6/4")
FAULT = "game 2, line 15: illegal play by Bob: 8/3 6/4 cannot be played with 3-5"


@pytest.fixture
def log(shell):
    (log,) = logs_in(str(shell.write("MATCH.TXT", GNUBG)))
    return log


def test_verify_says_what_it_could_not_check_and_so_it_does_of_the_exported_jsonl(shell, log):
    shown = shell.run("verify", "-", stdin=XG).stdout
    verdict = shell.json("verify", "-", stdin=shell.run("export", "MATCH.TXT").stdout)

    assert shown == f"1 match verified, with {len(log)} events.\n{NO_PROOF}\n"
    assert (verdict["ok"], verdict["events"], verdict["imported"]) == (True, len(log), 1)
    cut = shell.run("verify", "-", stdin=GNUBG.partition(" Game 3")[0]).stdout
    assert cut.endswith("Imported with a game or the match left unfinished: 1.\n")


def test_an_illegal_play_fails_verify_and_is_refused_by_others_in_the_same_words(shell):
    shell.write("bad.mat", ILLEGAL)

    shown = shell.run("verify", "bad.mat", status=1).stdout
    (fault,) = shell.json("verify", "bad.mat", status=1)["faults"]

    assert shown == f"bad.mat, {FAULT}\n1 of 1 match failed.\n"
    assert f"game {fault['game']}, line {fault['line']}: {fault['fault']}" == FAULT
    for command in ("replay", "analyse", "export"):
        done = shell.run(command, "bad.mat", status=2)
        assert (done.stdout, done.stderr) == ("", f"barpoint: bad.mat, {FAULT}\n")


def test_replay_draws_it_with_no_date_and_keeps_a_name_from_the_terminal(shell):
    shown = shell.run("replay", "-", stdin=GNUBG.replace("Bob", "\x1b[2J")).stdout

    assert re.match(r"Match \w{12}\n.*imported, with no proof of its dice and no clocks\n", shown)
    assert "Cube: 2, owned by O" in shown
    assert "\\x1b[2J wins the game" in shown
    assert "\x1b" not in shown


def test_analyse_judges_an_unfinished_match_and_its_ask_command_finds_the_better_play(shell):
    blunder = changed("8/5 6/5 ", "6/3 6/5 ").partition("  2) 66")[0]
    shell.write("my match.mat", blunder)

    shown = shell.run("analyse", "my match.mat").stdout
    _, *ask = shlex.split(re.search(r"6/3 6/5; better is 8/5 6/5\n.*\n(.*)", shown)[1])

    assert shown.startswith(f"1 match, judged by expert\n{NO_PROOF}\n")
    assert shell.json(*ask)["action"] == "8/5 6/5"


def test_a_roll_that_was_resigned_can_be_asked_about(log):
    resigned = [event.seq for event in log if event.HasField("game_ended")][1]

    assert question_in_log(log, resigned - 1).game.dice == (2, 1)
    with pytest.raises(InputError, match="no decision was open"):
        question_in_log(log, len(log) - 1)


def test_export_takes_a_match_of_a_file(shell, log):
    name = "</script><b>"
    shell.write("two.mat", GNUBG + GNUBG.replace("Bob", name))

    several = shell.run("export", "two.mat", "--format", "html", status=2)
    page = shell.run("export", "two.mat", "--format", "html", "--match", "last").stdout
    table = shell.run("export", "two.mat", "--format", "decisions", "--match", log[0].match_id[:6])

    assert "add --match" in several.stderr
    document = json.loads(re.search(r'id="match">(.*?)</script>', page)[1])
    assert document["check"] == {"ok": True, "fault": ""}
    assert document["entries"][0]["event"]["match_started"]["bots"] == ["Zoë", name]
    assert [row["action"] for row in csv.DictReader(table.stdout.splitlines())] == [
        event.acted.action for event in log if event.HasField("acted")
    ]


def test_export_of_a_jsonl_file_can_make_it_public(played):
    log = played.logs[0]
    cut = next(event["seq"] for event in log if event.get("acted", {}).get("comment"))
    unfinished = "".join(json.dumps(event) + "\n" for event in log[:cut])

    assert played.run("export", "all.jsonl").stdout == played.exported
    assert "say" in played.run("export", "-", stdin=unfinished).stdout
    assert "say" not in played.run("export", "-", "--public", stdin=unfinished).stdout


def test_a_file_with_the_name_of_a_match_does_not_hide_it_from_export(played, shell):
    shell.write("last", GNUBG)

    assert played.ids[2] in shell.run("export", "last", "--db", played.db).stdout
    assert "imported" in shell.run("export", "./last", "--db", played.db).stdout


def test_two_imported_matches_of_the_same_players_are_not_copies(shell, log):
    (other,) = logs_in(str(shell.write("other.mat", changed("13/7 8/7", "13/6"))))

    assert verify_logs([log, other], allow_imported=True).ok
    assert not verify_logs([log, log], allow_imported=True).ok


@pytest.mark.parametrize(
    "claim",
    [{"tournament": "cup"}, {"contest": {"versions": [1, 1]}}, {"dice_commitment": "00"}],
    ids=str,
)
def test_an_imported_log_can_claim_no_place_and_no_proof(log, claim):
    log[0].match_started.MergeFrom(event_pb2.MatchStarted(**claim))

    (fault,) = verify_logs([log], allow_imported=True).faults

    assert fault.fault.startswith(f"match_started.{next(iter(claim))}")


def test_an_imported_log_is_still_held_to_the_rules(log):
    for kind, field, value in [("game_ended", "points", 5), ("acted", "action", "8/4")]:
        damaged = copy.deepcopy(log)
        event = next(event for event in damaged if event.HasField(kind))
        setattr(getattr(event, kind), field, value)

        assert [f.seq for f in verify_logs([damaged], allow_imported=True).faults] == [event.seq]


def test_no_server_site_or_page_passes_an_imported_log(log):
    assert "marked as imported" in verify_logs([log]).faults[0].fault
    assert "marked as imported" in whole_match(log)["check"]["fault"]
    with pytest.raises(LogError, match="marked as imported"):
        finished_result(log)


def test_a_stored_log_with_the_mark_is_refused(played, shell):
    with contextlib.closing(sqlite3.connect(shutil.copy(played.db, shell.folder))) as db, db:
        at = "WHERE match = (SELECT number FROM matches WHERE id = ?) AND seq = 1"
        (body,) = db.execute(f"SELECT body FROM events {at}", played.ids[2:]).fetchone()
        event = event_pb2.Event.FromString(body)
        event.match_started.imported = True
        db.execute(f"UPDATE events SET body = ? {at}", (event.SerializeToString(), played.ids[2]))

    assert "marked as imported" in shell.run("verify", status=1).stdout
    assert "marked as imported" in shell.run("export", "last", status=2).stderr
