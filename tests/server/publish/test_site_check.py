"""What `verify` finds in a site that has been changed."""

import codecs
import shutil

import pytest

from barpoint.v1.tournament_pb2 import RematchRuling, Ruling
from barpoint_referee.errors import InputError
from barpoint_server.publish.site import publish
from barpoint_server.publish.site_check import verify_site
from tests.server.publish.sites import contents, edited, hide_match, read, remake_manifest

STANDINGS, RECORD = "data/standings/0.json", "record/tournament-0.json"
remade_or_not = pytest.mark.parametrize("remade", [False, True])


@pytest.fixture
def published(database, cup, site):
    publish(database, site)
    return site


def findings(site, remade=False):
    if remade:
        remake_manifest(site)
    verdict = verify_site(site)
    found = [*map(str, verdict.faults), *verdict.missing, *verdict.altered]
    assert verdict.ok == (not found)
    return "\n".join(found)


def test_what_git_windows_and_macos_do_to_a_copy_is_no_change(published):
    fingerprint = verify_site(published).fingerprint
    for path, data in contents(published).items():
        (published / path).write_bytes(codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"))
    for litter in ("logs/.DS_Store", "data/Thumbs.db", "CNAME"):
        (published / litter).write_text("")
    assert (findings(published), verify_site(published).fingerprint) == ("", fingerprint)


@remade_or_not
def test_a_deleted_log_is_named(published, remade):
    (published / "logs/m1.jsonl").unlink()
    assert findings(published, remade) == "the log of match m1"


@remade_or_not
def test_an_edited_result_is_found(published, remade):
    log = published / "logs/m1.jsonl"
    result = read(published, "data/matches/m1.json")["summary"]["ended"]["result"]
    log.write_text(log.read_text().replace(result, "RESULT_DRAW"))
    found = findings(published, remade)
    assert f"result is RESULT_DRAW, and should be {result}" in found
    assert ("logs/m1.jsonl has changed" in found) != remade


@remade_or_not
def test_edited_standings_are_found(published, remade):
    with edited(published, STANDINGS) as standings:
        standings["bots"][1]["wins"] = 9
    found = findings(published, remade)
    assert f"{STANDINGS} does not follow from the logs: bots[1].wins is 9, and should be" in found
    assert (f"{STANDINGS} has changed" in found) != remade


def test_edited_lists_replays_and_scripts_and_stray_files_are_found(published):
    with edited(published, "data/matches.json") as listed:
        listed["matches"][0][5] = "RESULT_DRAW"
    with edited(published, "data/matches/m1.json") as replay:
        replay["entries"][0]["text"] = "ann cheats"
    remake_manifest(published)
    (published / "main.js").write_text("// other figures")
    (published / "logs/m9.jsonl").write_text("")
    changed, stray, in_replay, in_list = findings(published).splitlines()
    assert changed == "main.js has changed since it was published"
    assert stray == "logs/m9.jsonl is not in the manifest"
    assert 'entries[0].text is "ann cheats"' in in_replay
    assert 'matches[0][5] is "RESULT_DRAW"' in in_list


def test_a_copy_of_a_match_and_one_off_the_plan_are_found(published):
    log = (published / "logs/m1.jsonl").read_text()
    (published / "logs/m9.jsonl").write_text(log.replace('"m1"', '"m9"'))
    with edited(published, "manifest.json") as manifest:
        manifest["files"]["logs/m9.jsonl"] = ""
    assert "match m9, event 1: it is a copy of match m1" in findings(published, remade=True)
    with edited(published, RECORD) as record:
        record["plan"]["illegal_limit"] = 9
    assert "it has illegal_limit = 3, and the plan of 'cup' has 9" in findings(published, True)


def test_a_hidden_match_shows_in_the_standings(published):
    hide_match(published, "m2")
    assert "a match of round 2 of 'cup', ann v bob, which the standings count" in findings(
        published
    )


def test_a_hidden_match_shows_in_a_finished_plan_and_in_a_ruling(database, cup, site):
    cup.store.add_ruling("cup", Ruling(rematch=RematchRuling(match_ids=["m1"])))
    cup.play(1, rematch_of="m1")
    cup.play(1)
    cup.finish()
    publish(database, site)
    for match_id, named in (
        ("m1", "match m1 of 'cup', which a ruling names"),
        ("m2", "the match in slot 1 of round 2 of 'cup'"),
        ("m3", "the match in slot 1 of round 1 of 'cup'"),  # the rematch
    ):
        hide_match(copy := shutil.copytree(site, site.with_name(match_id)), match_id)
        assert named in findings(copy)
    hide_match(site, "m4")
    with edited(site, RECORD) as record:
        last = record["rounds"][2]["ties"].pop()
    assert f"the tie {' v '.join(last)} of 'cup'" in findings(site, remade=True)
    with edited(site, RECORD) as record:
        del record["rounds"][2]
    assert "round 3 of 'cup'" in findings(site, remade=True)


def test_a_hidden_match_of_the_ladder_shows_in_a_team_or_a_ruling(database, contest, site):
    contest.rule(discard={"match_ids": ["r4"]})
    publish(database, site)
    hide_match(site, "r2")
    hide_match(site, "r4")
    found = findings(site)
    assert found.count("1 rated match of foxes v random") == 1
    assert "match r4 of the ladder, which a ruling names" in found
    assert "data/contest.json does not follow from the logs: ladder[" in found


def test_a_ladders_match_must_have_its_versions_code(database, contest, site):
    publish(database, site)
    with edited(site, "record/contest.json") as record:
        record["versions"][-1]["digest"] = "0" * 64
    assert "its code is not version 2 of 'owls'" in findings(site, remade=True)


def test_another_release_may_differ_in_words_keys_and_rounding_but_not_results(published):
    with edited(published, "data/matches/m1.json") as replay:
        replay["entries"][0]["text"] = "in other words"
    with edited(published, STANDINGS) as standings:
        del standings["decisions"]
        standings["bots"][0]["elo"] += 0.1
    assert "decisions is missing" in findings(published, remade=True)
    with edited(published, "manifest.json") as manifest:
        manifest["barpoint"] = "0.0.1"
    assert findings(published) == ""
    with edited(published, STANDINGS) as standings:
        standings["bots"][0]["elo"] += 1
    assert "bots[0].elo is" in findings(published, remade=True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("{", "it is not JSON"),
        ('{"name": "an app"}', "is of another kind"),
        ('{"format": 2, "barpoint": "9.0"}', "the format of Barpoint '9.0': upgrade"),
        ('{"format": 1, "barpoint": "", "files": {"../secret": ""}}', "lists '../secret'"),
        ('{"format": 1, "barpoint": "", "files": {"/secret": ""}}', "lists '/secret'"),
        ('{"format": 1, "barpoint": "", "files": {}}', "has no record"),
    ],
)
def test_a_folder_that_is_no_site_is_bad_input(tmp_path, text, said):
    with pytest.raises(InputError, match="it has no manifest"):
        verify_site(tmp_path)
    (tmp_path / "manifest.json").write_text(text)
    with pytest.raises(InputError, match=said):
        verify_site(tmp_path)


def test_a_link_out_of_the_folder_is_not_followed(published):
    (published / "logs").symlink_to((published / "logs").rename(published.with_name("elsewhere")))
    assert findings(published) == "the log of match m1\nthe log of match m2"


def test_damaged_json_is_named(published):
    (published / STANDINGS).write_text("{")
    assert findings(published, remade=True) == f"{STANDINGS} is damaged: it is not JSON"
    (published / "logs/m1.jsonl").write_text("{")
    assert "match m1, event 1: logs/m1.jsonl, line 1: not JSON" in findings(published, remade=True)
    (published / RECORD).write_text("[]")
    assert f"No match is checked, since {RECORD} is damaged" in findings(published)
    with pytest.raises(InputError, match=f"{RECORD} is damaged"):
        findings(published, remade=True)
