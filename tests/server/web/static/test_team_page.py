"""A team's own page, in Chromium."""

import re

from playwright.sync_api import expect

from tests.server.web.static.course import CODE
from tests.server.web.static.steps import (
    MINUTE_MS,
    button,
    downloaded,
    expect_no_markup,
    expect_usable,
    link,
    soon,
)
from tests.server.web.support import MARKUP
from tests.support.browser import sign_in
from tests.support.commands import wait_until
from tests.support.contest import engine, zipped
from tests.support.folders import FIRST_ACTION, needs_sandbox, write_folder

pytestmark = needs_sandbox

# It passes its trial, which is against greedy, and falls at its third decision against others.
FLAWED = f"""\
class Bot:
    decisions = 0

    def choose(self, prompt):
        print("at", prompt.seq, {MARKUP!r})
        self.decisions += 1
        if self.decisions > 2 and prompt.opponent.name != "greedy":
            raise KeyError("opening book")
        return 0
"""
PRINTS = "(all) => all.map((each) => [Number(each.closest('li').dataset.seq), each.innerText])"


def choose(tab, name, data):
    with tab.expect_file_chooser() as chooser:
        button(tab, "Choose files").click()
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})
    expect(tab.locator(".drop strong")).to_have_text(name)


def drop(tab, path):
    """As from a file manager, which a script in the page cannot imitate for a folder."""
    tab.locator(".drop").scroll_into_view_if_needed()
    box, session = tab.locator(".drop").bounding_box(), tab.context.new_cdp_session(tab)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        event = {"type": kind, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        session.send("Input.dispatchDragEvent", event)


def hand_in(tab, verdict, note=""):
    tab.get_by_label("A note").fill(note)
    button(tab, "Hand in").click()
    expect(tab.locator(".drop")).to_contain_text("Drop a source file")
    soon(tab.locator(".trial"), verdict)


def own_page(course, visit, team):
    course.join(team)
    tab = visit()
    sign_in(tab, course.url, course.tokens[team])
    tab.goto(f"{course.url}#/me")
    return tab


def test_a_team_signs_up_sees_its_token_once_and_signs_out_and_in_until_it_is_revoked(
    course, visit
):
    tab = visit()
    tab.goto(course.url)
    link(tab, "Take part").click()
    for name, code, words in (("voles", "guess", "code is wrong"), ("foxes", CODE, "foxes")):
        tab.get_by_label("Team name").fill(name)
        tab.get_by_label("The host's code").fill(code)
        button(tab, "Sign up").click()
        expect(tab.get_by_role("alert")).to_contain_text(words)
        expect(tab.get_by_label("Team name")).to_have_value(name)
        expect(tab.get_by_label("The host's code")).to_have_value(code)
    expect_usable(tab)
    tab.get_by_label("Team name").fill("voles")
    tab.keyboard.press("Enter")
    token = tab.locator(".token").inner_text()
    tab.clock.fast_forward(MINUTE_MS)
    expect(button(tab, "Sign out")).to_be_visible()  # which does not take the token away
    assert downloaded(button(tab, "Download")).read_text() == f"{token}\n"
    button(tab, "I have kept it").click()
    expect(tab.locator(".own h1")).to_have_text("voles")
    assert token not in tab.content() + tab.evaluate("JSON.stringify(sessionStorage)")

    button(tab, "Sign out").click()
    tab.get_by_label("Token").fill("wrong")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("That token is not valid")
    tab.get_by_label("Token").fill(token)
    tab.keyboard.press("Enter")
    expect(tab.locator(".own h1")).to_have_text("voles")

    course.shell.run("bots", "revoke", "voles", *course.flags("host"))
    soon(tab.locator("h1"), "Sign in")
    expect(button(tab, "Sign out")).to_have_count(0)


def test_a_team_hands_in_archives_and_folders_and_goes_back_to_a_version(course, visit, tmp_path):
    tab = own_page(course, visit, "hares")
    broken = "run = 'cmd:sh bot.sh'\nbuild = 'sh build.sh'\n"
    files = {"bot.toml": broken, "bot.sh": FIRST_ACTION, "build.sh": f"echo '{MARKUP}'; exit 3"}
    choose(tab, "broken.zip", zipped(files.items()))
    hand_in(tab, "Version 1 failed", note=MARKUP)
    expect(tab.locator(".trial")).to_contain_text(MARKUP)
    expect(tab.locator(".versions .outcome")).to_have_text(MARKUP)
    expect_no_markup(tab)

    folder = write_folder(engine(tmp_path / "my bot"), {"böok/a.txt": "A1", "empty": ""})
    write_folder(folder, {".git/HEAD": "main", "böok/__pycache__/a.pyc": "", ".DS_Store": ""})
    with tab.expect_file_chooser() as chooser:
        button(tab, "Choose a folder").click()
    chooser.value.set_files(folder)
    expect(tab.locator(".drop")).to_contain_text("my bot: 4 files")
    hand_in(tab, "Version 2 works")
    course.shell.run("submit", folder, *course.flags("hares"))
    assert course.statuses("hares") == ["failed", "active"]  # the same digest is the same version
    drop(tab, folder)
    expect(tab.locator(".drop")).to_contain_text("my bot: 4 files")
    hand_in(tab, "the same code as version 2")

    drop(tab, write_folder(folder, {"böok/a.txt": "A2"}))
    expect(tab.locator(".drop strong")).to_have_text("my bot")
    hand_in(tab, "Version 3 works")
    button(tab, "Go back to version 2").click()
    expect(tab.locator(".versions tbody .badge")).to_have_text(["works", "active", "failed"])
    assert course.statuses("hares") == ["failed", "active", "inactive"]
    button(tab, "Output of version 1").click()
    expect(tab.locator(".trial")).to_contain_text(MARKUP)
    expect_usable(tab)


def test_an_upload_that_fails_says_why_and_keeps_the_note_and_the_file(course, visit):
    tab = own_page(course, visit, "moles")
    tab.get_by_label("A note").fill("third try")

    def refused(name, words):
        button(tab, "Hand in").click()
        expect(tab.get_by_role("alert")).to_contain_text(words)
        expect(tab.get_by_label("A note")).to_have_value("third try")
        expect(tab.locator(".drop")).to_contain_text(name)

    refused("Drop a source file", "choose your bot's file")
    choose(tab, "big.py", bytes(2**21))
    refused("big.py", "2 MiB, over the limit of 1 MiB")
    choose(tab, "essay.zip", b"no archive")
    refused("essay.zip", "zip")
    choose(tab, "bot.zip", zipped([("bot.toml", "run = 'cmd:false'\n")]))
    tab.context.set_offline(True)
    refused("bot.zip", "The connection was lost")
    soon(tab.locator("#connection"), "Reconnecting")
    tab.context.set_offline(False)
    soon(tab.locator("#connection:empty"))
    button(tab, "Hand in").click()
    expect(tab.locator(".versions .outcome")).to_have_text(["third try"])
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_one_click_on_a_loss_shows_its_prints_and_traceback_to_the_team_alone(course, visit):
    tab = own_page(course, visit, MARKUP)
    choose(tab, "bot.py", FLAWED.encode())
    hand_in(tab, "Version 1 works")
    soon(tab.get_by_label("Rival"))
    tab.get_by_label("Rival").select_option("foxes")
    tab.get_by_role("spinbutton", name="Matches").fill("1")
    button(tab, "Challenge").click()
    soon(tab.locator(".challenge"), "Against foxes: 0 won, 0 drawn, 1 lost.")
    expect(tab.locator("h1")).to_have_text(MARKUP)
    loss = tab.locator(".losses tr", has_text="a challenge")
    soon(loss)
    soon(tab.locator(".forfeits"), "Version 1 has forfeited")
    match_id = tab.locator(".challenge a").get_attribute("href").split("/")[-1]
    wait_until(lambda: course.call("GetLogs", MARKUP, match_id=match_id).logs[0].text, seconds=0.1)
    tab.route(
        "**/GetLogs", lambda route: route.fulfill(json={"logs": []}), times=1
    )  # not yet stored
    loss.get_by_role("link").click()

    traceback = re.compile("Traceback.*KeyError: 'opening book'", re.DOTALL)
    soon(tab.locator(".own-output"), traceback)
    *answered, (_, last) = tab.locator(".moves samp").evaluate_all(PRINTS)
    assert [text.strip() for _, text in answered] == [
        f"at {seq - 1} {MARKUP}" for seq, _ in answered
    ]
    assert len(answered) == 2
    assert "KeyError: 'opening book'" in last
    expect(tab.locator(".moves .match_ended")).to_have_attribute("aria-current", "step")
    expect_no_markup(tab)
    expect_usable(tab)

    def expect_no_prints():
        expect(other.locator(".verdict")).to_contain_text("dice all check")
        expect(other.locator("samp, .own-output")).to_have_count(0)
        assert "opening book" not in other.content()

    other = visit()
    other.goto(tab.url)
    expect_no_prints()
    sign_in(other, course.url, course.tokens["foxes"])
    with other.expect_response("**/GetLogs") as told:
        other.reload()
    assert "opening book" not in told.value.text()
    expect_no_prints()
    expect_prints_to_be_asked_for_no_more(other)


def expect_prints_to_be_asked_for_no_more(tab):
    """They are stored a moment after the end, so they are asked for again at first."""
    asked = []
    tab.on("request", lambda request: asked.append(request.url.split("/")[-1]))

    def has_stopped():
        tab.clock.fast_forward(MINUTE_MS)
        return asked[-4:] == ["session"] * 4

    wait_until(has_stopped, "the asking to stop", 0.05)
