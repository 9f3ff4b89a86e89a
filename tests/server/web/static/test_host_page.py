"""The host's page and its rulings, in Chromium. The contest is on PostgreSQL."""

import csv
import json
import re
import zipfile
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.server.web.static.steps import (
    ABROAD,
    button,
    downloaded,
    expect_no_markup,
    expect_usable,
    link,
    review,
    rule,
    soon,
    start_page,
)
from tests.server.web.support import MARKUP
from tests.support.contest import QUICK, ServedContest
from tests.support.folders import FIRST_ACTION, needs_sandbox
from tests.support.visitor import Visitor

TEXT = f"""{QUICK}marks.matches = 2
final.matches = 2
baselines.novice = "cmd:while read -r line; do echo 0; done"
"""
# It passes its trial, which is against greedy, and falls against any other.
FALLS = """while read -r line; do case $line in *novice*|*owls*) exit 3; esac; echo 0; done\n"""


@needs_sandbox
def test_the_host_runs_a_contest_from_its_first_uploads_to_its_marks(shell, postgres_url, visit):
    contest = ServedContest(shell, TEXT, db=postgres_url, least_matches=2)
    start_page(contest.url)
    contest.join("owls", "foxes", "hares", MARKUP)
    contest.hand_in("owls"), contest.hand_in("foxes", FALLS)
    contest.hand_in("hares", "echo 'no such library' >&2; exit 3\n")
    team, tab = visit(), visit(**ABROAD)

    others_are_shut_out(contest, team)
    tab.goto(f"{contest.url}#/sign-in")
    tab.get_by_label("Token").fill("host")
    tab.keyboard.press("Enter")
    contest.at_rest(3)
    it_shows_who_needs_help(tab)
    it_gives_and_revokes_tokens(contest, tab)
    a_ruling_needs_a_reason_and_a_confirmation(contest, tab)
    it_rules_on_teams_and_matches(contest, tab)
    it_closes_the_contest_and_has_the_marks(contest, tab, team)
    rule(tab, "Lift the deadline", {"reopen": True})
    expect(tab.locator(".deadline")).to_have_text("There is no deadline.")
    expect(link(tab, "Download the marks")).to_have_count(0)
    contest.hand_in("hares", build="tail -f bot.sh")  # which never ends
    soon(tab.locator(".queue"), re.compile("hares.*the trial of version 2"))
    expect(tab.locator(".gauges")).to_contain_text("1 trial, 0 challenges")


def rulings(contest):
    return list(contest.call("GetContest").rulings)


def row(tab, team):
    return tab.locator(".teams tr", has=tab.locator("th", has_text=team))


def others_are_shut_out(contest, tab):
    tab.goto(f"{contest.url}#/host")
    expect(tab.locator("h1")).to_have_text("Sign in")
    tab.get_by_label("Token").fill(contest.tokens["owls"])
    tab.keyboard.press("Enter")
    expect(tab.locator("main")).to_have_text("This page is the host'sYou are signed in as owls.")
    expect(link(tab, "Host")).to_have_count(0)


def it_shows_who_needs_help(tab):
    names = tab.locator(".teams tbody th bdi")
    soon(row(tab, "foxes"), re.compile(r"It has forfeited \d+ match(es)? \(crashed\)"))
    soon(row(tab, "hares"), "Version 1 failed")
    button(tab, "Not handed in (1)").click()
    expect(names).to_have_text([MARKUP])
    button(tab, "Failing (2)").click()
    assert set(names.all_inner_texts()) == {"foxes", "hares"}
    button(row(tab, "hares"), "Output").click()
    expect(tab.locator(".output")).to_contain_text("no such library")
    button(tab, "All (4)").click()
    with zipfile.ZipFile(downloaded(row(tab, "owls").locator("a[download]"))) as code:
        assert code.read("bot.sh").decode() == FIRST_ACTION
    expect(tab.locator(".gauges")).to_contain_text("takes commits")
    expect(tab.locator(".gauges")).to_contain_text("0 trials, 0 challenges")
    expect_no_markup(tab)


def it_gives_and_revokes_tokens(contest, tab):
    typed, tokens = tab.get_by_label("Give tokens"), tab.locator(".token")
    typed.fill("moles\nowls")
    button(tab, "Add").click()
    expect(tab.get_by_role("alert")).to_contain_text("owls")
    expect(typed).to_have_value("moles\nowls")
    typed.fill("moles\n\n voles ")
    button(tab, "Add").click()
    expect(tokens).to_have_count(2)
    old, kept = tokens.all_inner_texts()
    moles = Visitor(contest.url).sign_in(old)

    for answer, team in (("Cancel", "moles"), ("Revoke the token", None)):
        button(row(tab, "moles"), "Revoke").click()
        button(tab.get_by_role("dialog"), answer).click()
        expect(tab.get_by_role("dialog")).to_have_count(0)
        assert moles.get("session")["team"] == team
    button(row(tab, "moles"), "New token").click()
    expect(tokens.first).not_to_have_text(old)
    new = tokens.first.inner_text()
    assert moles.sign_in(new).get("session")["team"] == "moles"
    assert downloaded(button(tab, "Download them")).read_text() == f"{new}  moles\n{kept}  voles\n"


def a_ruling_needs_a_reason_and_a_confirmation(contest, tab):
    until = {"until": "2100-01-15T17:30"}
    for reason in ("", "  "):
        dialog = review(tab, "Move the deadline", until, reason)
        expect(tab.get_by_label("Reason")).to_be_focused()
        expect(dialog).to_have_count(0)
    review(tab, "Move the deadline", until, MARKUP)
    expect(dialog).to_contain_text(re.compile(r"15 January 2100.*17:30 GMT\+5:30"))
    button(dialog, "Cancel").click()
    expect(button(tab, "Review")).to_be_focused()
    assert rulings(contest) == []

    button(tab, "Review").click()
    button(dialog, "Make the ruling").click()
    expect(tab.locator(".deadline")).to_contain_text("17:30")
    (made,) = rulings(contest)
    assert made.extend.until.ToDatetime(UTC) == datetime(2100, 1, 15, 12, tzinfo=UTC)
    expect(tab.locator(".rulings")).to_contain_text(MARKUP)
    expect_no_markup(tab)
    expect_usable(tab)

    review(tab, "Leave matches out of the ratings", {"ids": "nonsense"}, "a power cut")
    button(dialog, "Make the ruling").click()
    expect(dialog.get_by_role("alert")).to_contain_text("nonsense")
    tab.keyboard.press("Escape")
    expect(tab.get_by_label("Reason")).to_have_value("a power cut")


def it_rules_on_teams_and_matches(contest, tab):
    listed = Visitor(contest.url).get("matches", ending="finished")["matches"]
    first, *others = [each["match_id"] for each in listed[:3]]
    rule(tab, "Move the deadline", {"until": "2101-01-01T00:00", "team": "hares"})
    rule(tab, "Leave matches out of the ratings", {"ids": ", ".join(others)})
    rule(tab, "Withdraw a team", {"bot": "foxes", "void": True})
    expect(row(tab, "foxes")).to_contain_text("withdrawn")
    rule(tab, "Readmit a team", {"team": "foxes"})
    expect(row(tab, "foxes")).not_to_contain_text("withdrawn")
    tab.goto(f"{contest.url}#/match/{first}")
    tab.get_by_text("Rule on this match").click()
    rule(tab, "Leave it out of the ratings")
    link(tab, "See the ruling").click()
    expect(tab.locator(".rulings [aria-current=true] a")).to_have_text(first)
    link(tab, "Host").click()

    _, extension, discard, withdrawal, readmission, _ = rulings(contest)
    assert (extension.extend.team, readmission.readmit.team) == ("hares", "foxes")
    assert (withdrawal.withdraw.bot, withdrawal.withdraw.void_results) == ("foxes", True)
    assert list(discard.discard.match_ids) == others


def it_closes_the_contest_and_has_the_marks(contest, tab, team):
    link(team, "My team").click()
    late = {"name": "bot.py", "mimeType": "text/plain", "buffer": b"pass"}
    team.locator("input[multiple]").set_input_files(late)
    team.get_by_label("A note").fill("just in time")
    rule(tab, "Close the contest now")
    button(team, "Hand in").click()
    expect(team.get_by_role("alert")).to_contain_text(re.compile("deadline|closed"))
    expect(team.get_by_label("A note")).to_have_value("just in time")
    expect(team.locator(".drop strong")).to_have_text("bot.py")

    contest.finished()
    team.reload()
    expect(team.locator("main")).to_contain_text("takes no more uploads")
    expect(team.locator(".winners")).to_have_text(re.compile(r"Place \d of \d in the final"))
    soon(tab.locator(".marks"), "owls")
    marks = json.loads(contest.call("GetMarks").json)["teams"]
    expect(tab.locator(".marks tbody th")).to_have_text([each["name"] for each in marks])
    with downloaded(link(tab, "Download the marks")).open(encoding="utf-8-sig") as file:
        _, *lines = csv.reader(file)
    assert len(lines) == len(marks)
    assert "owls" in lines[0]
