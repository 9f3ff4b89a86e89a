"""What `publish` writes, and what it leaves out."""

import contextlib
import hashlib
import json
from pathlib import Path

import pytest

from barpoint.v1.tournament_pb2 import Limits, RematchRuling, Ruling
from barpoint_referee.errors import InputError
from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.rulings import forfeit_ruling
from barpoint_server.contest.api import ContestApi
from barpoint_server.publish.site import publish
from barpoint_server.publish.site_check import verify_site
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from barpoint_server.store.inventory import Inventory
from barpoint_server.store.tokens import Tokens
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.store.writer import Writer
from barpoint_server.web.files import POLICY, STATIC
from tests.server.publish.sites import FIXTURE, Cup, contents, no_show, play_on_ladder, read, unpack
from tests.support.scribe import Scribe


def holding(site, *markers):
    found = contents(site).items()
    return [path for path, data in found if any(marker.encode() in data for marker in markers)]


def test_the_commands_publish_and_verify_a_swiss_full_of_rulings(shell):
    db, site = ("--db", unpack("database", shell.folder)), shell.folder / "site"
    published = shell.json("publish", "site", *db)
    fingerprint = hashlib.sha256((site / "manifest.json").read_bytes()).hexdigest()
    assert published == {"folder": "site", "matches": 7, "fingerprint": fingerprint}
    assert read(site, "data/standings/0.json") == read(FIXTURE, "standings.json") | {
        "clock_for": {},
        "same_dice": False,
        "openings": 0,
        "matches_per_tie": 1,
        "extended_from": None,
        "late_entrants": {},
    }
    page = (site / "index.html").read_text("utf-8")
    assert '<html lang="en" data-published>' in page
    assert f'<meta http-equiv="Content-Security-Policy" content="{POLICY}" />' in page
    assert (site / "main.js").read_bytes() == (STATIC / "main.js").read_bytes()
    assert f"Fingerprint: {fingerprint}\n" in shell.run("verify", "site").stdout

    match_id = read(site, "data/matches.json")["matches"][0][0]
    for folder, status in {match_id[:2]: 2, match_id: 0}.items():  # neither is a site
        (shell.folder / folder).mkdir()
        shell.run("verify", folder, *db, status=status)
    (site / f"logs/{match_id}.jsonl").unlink()
    said = shell.run("verify", "site", status=1).stdout
    assert f"Missing from the site: the log of match {match_id}.\n" in said


def test_a_finished_contest_has_its_ladder_and_final_but_no_marks_or_challenge(site, tmp_path):
    with Database(unpack("contest", tmp_path)) as database:
        publish(database, site)
        api, final = ContestApi(database), standings(Tournaments(database).ledger("Course final"))
        front = read(site, "data/contest.json")
        assert front["teams"] == ["Füchse", "owls", "random"]
        for place, name in enumerate(front["teams"]):
            assert read(site, f"data/teams/{place}.json") == api.team(name)
    assert (front["ladder"], front["status"]) == (read(FIXTURE, "ladder.json")["bots"], "finished")
    assert read(site, "data/standings/0.json") == final
    assert read(site, "data/index.json")["tournaments"] == ["Course final"]
    assert not holding(
        site, "Course marks", '"challenge":1', "a note", "for the record", "import x"
    )


def test_a_contests_figures_are_the_live_ones_after_rulings(database, contest, site):
    contest.rule(discard={"match_ids": ["r4"]})
    contest.rule(withdraw={"bot": "foxes"})
    publish(database, site)
    front = read(site, "data/contest.json")
    assert front["ladder"] == list(contest.ladder().values())
    assert read(site, "data/teams/1.json") == contest.api.team("owls")
    assert read(site, "data/session.json")["contest"] == "AI 101"
    assert read(site, "data/matches/r4.json")["rulings"][0]["text"] == "left out of the ratings"
    assert verify_site(site).ok


def test_nothing_private_of_a_contest_is_published(database, contest, site):
    contest.hand_in("owls", "# MARKER 4", works=False)
    Tokens(database).add(["MARKER, who never handed in"])
    contest.rule(withdraw={"bot": "foxes"}, reason="MARKER")
    play_on_ladder(contest, "r5", ("owls", "random"), Scribe.crash)
    play_on_ladder(contest, "challenged", ("owls", "random"), challenge=1)
    play_on_ladder(contest, "running", ("owls", "random"), end=None)
    with database.writing() as connection:
        connection.execute(schema.versions.update().values(message="MARKER", outcome="MARKER"))
    assert publish(database, site).matches == 5
    assert not holding(site, "MARKER", "it fell over", "challenged", "running")


def test_nothing_private_of_a_tournament_is_published(database, writer, site):
    private = {"seed": "MARKER", "sandbox": True, "limits": Limits(python="/MARKER/venv")}
    cup = Cup(database, writer, specs=("cmd:MARKER -x", "/MARKER/bob.py", "greedy"), **private)
    cup.play(1, Scribe.crash)
    cup.store.add_ruling("cup", forfeit_ruling("bob", "bob cannot be started: /MARKER: not found"))
    cup.store.add_ruling("cup", forfeit_ruling("cy", "cy did not start: KeyError: MARKER"))
    cup.play(2, no_show)
    publish(database, site)
    assert not holding(site, "MARKER", "it fell over", cup.store.load("cup").secret)
    failures = [bot["failure"] for bot in read(site, "data/standings/0.json")["bots"]]
    assert failures == [None, "bob cannot be started", "cy did not start: KeyError"]
    assert verify_site(site).ok


def test_a_replay_names_its_rulings_and_its_rematch(database, cup, site):
    cup.store.add_ruling("cup", Ruling(rematch=RematchRuling(match_ids=["m1"]), reason="a storm"))
    cup.play(1, rematch_of="m1")
    publish(database, site)
    replay, log = read(site, "data/matches/m1.json"), (site / "logs/m1.jsonl").read_text()
    assert (replay["rematch"], replay["rulings"][0]["reason"]) == ("m3", "a storm")
    assert replay["summary"]["rulings"] == replay["rulings"]
    assert ["event" in entry for entry in replay["entries"]] == [False] * len(log.splitlines())
    listed, first = read(site, "data/matches.json"), json.loads(log.splitlines()[0])
    seats = map(listed["bots"].index, first["match_started"]["bots"])
    result = replay["summary"]["ended"]["result"]
    assert [row[0] for row in listed["matches"]] == ["m3", "m2", "m1"]
    assert listed["matches"][2] == ["m1", *seats, "cup", 1, result, "resigned"]


def test_a_round_that_is_paired_meanwhile_is_published_whole(database, writer, site, monkeypatch):
    cup, newest_number = Cup(database, writer, format="swiss"), Inventory.newest_number
    cup.play(1)
    to_play = [1]

    def after_the_server_writes(inventory):
        cup.play(to_play.pop() if to_play else 0)
        return newest_number(inventory)

    monkeypatch.setattr(Inventory, "newest_number", after_the_server_writes)
    assert publish(database, site).matches == 2
    assert verify_site(site).ok


def test_a_running_match_is_left_out(database, cup, site):
    cup.play(1, end=None)
    assert publish(database, site).matches == 2
    verdict = verify_site(site)
    assert (verdict.ok, verdict.unplayed) == (True, {"cup": 1})


def test_postgres_is_published_too(postgres_url, site):
    with Database(postgres_url, create=True) as database:
        with contextlib.closing(Writer(database, served=True)) as writer:
            (cup := Cup(database, writer)).play(3)
        assert publish(database, site).fingerprint == verify_site(site).fingerprint
        assert read(site, "data/standings/0.json") == standings(cup.store.ledger("cup"))


def test_it_asks_which_tournament(database, writer, site):
    with pytest.raises(InputError, match="nothing to publish"):
        publish(database, site)
    Cup(database, writer, "spring")
    Cup(database, writer, "autumn")
    with pytest.raises(InputError, match="--tournament: choose from 'autumn', 'spring'"):
        publish(database, site)
    assert not site.exists()
    assert publish(database, site, "spring").matches == 0
    assert verify_site(site).ok


def test_the_same_results_give_the_same_site_and_foreign_files_stay(database, cup, site):
    (site / ".git").mkdir(parents=True)
    (site / ".git/HEAD").write_text("main")
    (old_script := site.with_name("static") / "old.js").write_text("// of an earlier release")
    publish(database, site)
    old_script.unlink()
    (site / "CNAME").write_text("example.org")
    (site / "logs/stale.jsonl").write_text("")
    assert publish(database, site) == publish(database, fresh := site.with_name("fresh"))
    assert contents(site) == contents(fresh) | {".git/HEAD": b"main", "CNAME": b"example.org"}


@pytest.mark.parametrize("name", ["thesis.tex", "manifest.json"])
def test_a_folder_with_other_files_is_refused(database, cup, site, name):
    site.mkdir()
    (site / name).write_text("{}")
    with pytest.raises(InputError, match="no site"):
        publish(database, site)
    assert contents(site) == {name: b"{}"}


@pytest.mark.parametrize(("step", "name"), [("write_bytes", "m1.jsonl"), ("rename", "record")])
def test_a_failure_leaves_the_earlier_site(database, cup, site, monkeypatch, step, name):
    publish(database, site)
    earlier, real = contents(site), getattr(Path, step)
    cup.play(1)

    def fail_midway(path, argument):
        if path.name == name and "new" in path.parts:
            raise OSError("the disk is full")
        return real(path, argument)

    monkeypatch.setattr(Path, step, fail_midway)
    for folder in (site, fresh := site.with_name("fresh")):
        with pytest.raises(OSError, match="the disk is full"):
            publish(database, folder)
    assert contents(site) == earlier
    assert not fresh.exists()


def test_a_damaged_log_is_not_published(database, cup, site):
    with database.writing() as connection:
        connection.execute(schema.events.delete().where(schema.events.c.seq == 2))
    with pytest.raises(InputError, match=r"nothing is published.*match m2, event 2"):
        publish(database, site)
