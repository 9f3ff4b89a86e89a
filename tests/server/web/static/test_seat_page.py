"""A person plays a bot, in Chromium. The page is a private one, over HTTPS."""

import contextlib
import itertools
import re

import pytest
from playwright.sync_api import expect

from barpoint_referee.match.chance import Chance, seeded_secret
from tests.server.web.static.steps import button, expect_usable, link, soon, start_page
from tests.support.browser import PHONE, sign_in
from tests.support.commands import Shell
from tests.support.contest import engine
from tests.support.cup import add_bots
from tests.support.folders import needs_sandbox
from tests.support.tls import make_certificate

pytestmark = needs_sandbox

CONTEST = """name = "Club"
variant = "backgammon"
max_decisions = 8
baselines.novice = "cmd:while read -r line; do echo 0; done"
"""
# It doubles as soon as it can, and gives up when it is doubled.
BLUFFS = """while read -r line; do case $line in
  *'"drop"'*) echo resign;;
  *'"roll"'*) echo double;;
  *) echo 0
esac; done
"""
# Every text that the panel has had, however briefly.
RECORD = """(panel) => {
    window.said = [];
    const options = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => said.push(panel.textContent)).observe(panel, options);
}"""
HIDE = """(value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


class GivenDice:
    """As a patch for `Chance`. In every match seat 0 begins, with a 2 and a 1."""

    def __repr__(self):
        secrets = (seeded_secret(str(number), "seat") for number in itertools.count())
        secret = next(each for each in secrets if self._fits(Chance(each)))
        module = f"__import__('importlib').import_module({Chance.__module__!r})"
        return f"lambda _, seeds: {module}.Chance({secret!r}, seeds)"

    @staticmethod
    def _fits(chance):
        rolls = (set(chance.roll(1, 0, number)) for number in range(2))
        return chance.opening_roll(1, 0) == (2, 1) and all(roll == {1, 2} for roll in rolls)


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("club"))) as shell:
        certificate = make_certificate(shell.folder)
        patched = {
            "barpoint_server.live.referee.Chance": GivenDice(),
            "barpoint_server.support.listening.Address.is_loopback": False,  # which has no TLS
            "barpoint_referee.tournament.matchmaking.LEAST_MATCHES": 1,
            "barpoint_referee.tournament.matchmaking.MOST_MATCHES": 1,
            "barpoint_server.contest.machine.PROGRAMS": (),
        }
        flags = "--private", "--contest", shell.write("contest.toml", CONTEST), *certificate.flags
        server = shell.serve(*flags, patched=patched)
        start_page(server.url)
        server.token = add_bots(shell, "owls")["owls"]
        team = "--server", server.address, "--ca", certificate.ca, "--token", server.token
        shell.run("submit", engine(shell.folder / "owls", BLUFFS), *team)
        yield server


@pytest.fixture
def sit(club, visit):
    def at_the_board(opponent, game, length="One game", **options):
        tab = visit(**options)
        sign_in(tab, club.url, club.token)
        tab.goto(f"{club.url}#/play")
        soon(tab.get_by_label("Opponent"), opponent)
        tab.get_by_label("Opponent").select_option(opponent)
        tab.get_by_role("combobox", name="Game").select_option(game)
        tab.get_by_label("Length").select_option(label=length)
        button(tab, "Start").click()
        soon(tab.locator(".turn"), "Your move")
        return tab

    return at_the_board


def place(tab, kind, name):
    return tab.locator(f".offer.{kind}[data-place='{name}']")


def own_checkers(tab, name):
    return tab.locator(f".checker[data-seat='0'][data-place='{name}']")


def own_plays(tab):
    return tab.locator(".moves .acted:has(.seat-0)")


def test_a_private_page_takes_a_token_over_https_into_a_cookie_that_no_script_reads(club, visit):
    tab = visit()
    tab.goto(f"{club.url}#/team/owls")
    expect(tab.locator("h1")).to_have_text("This competition is private")
    assert "Club" not in tab.content()
    tab.get_by_label("Token").fill(club.token)
    tab.keyboard.press("Enter")
    expect(tab.locator(".team h1")).to_have_text("owls")
    (cookie,) = tab.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Strict")
    assert club.token not in cookie["value"]
    assert tab.evaluate("[location.protocol, document.cookie]") == ["https:", ""]
    button(tab, "Sign out").click()
    expect(tab.locator("h1")).to_have_text("This competition is private")
    assert tab.context.cookies() == []


def test_backgammon_by_mouse_against_a_team_with_undo_a_reload_and_the_cube(sit):
    tab = sit("owls", "backgammon", "To 7 points")
    place(tab, "source", 24).click()
    expect(tab.locator(".offer.target")).to_have_count(2)
    place(tab, "target", 22).click()
    expect(own_checkers(tab, 22)).to_have_count(1)
    button(tab, "Undo").click()
    expect(own_checkers(tab, 24)).to_have_count(2)
    place(tab, "source", 13).click()  # whose 1 is blocked, so it moves at once
    expect(tab.locator(".made")).to_have_text("13/11")
    tab.reload()
    expect(tab.locator(".made")).to_have_text("13/11")
    place(tab, "source", 6).click()
    button(tab, "Confirm").click()
    expect(own_plays(tab)).to_contain_text(["13/11 6/5"])

    soon(tab.locator(".turn"), "You are doubled")
    expect(tab.locator(".cube")).to_have_text("2?")
    button(tab, "Take").click()
    soon(tab.locator(".turn"), "Roll, or double")
    expect(tab.locator(".cube")).to_have_text("2")
    tab.locator(".turn").evaluate(RECORD)
    tab.evaluate(HIDE, True)  # so that the seat is gone before the end is heard of
    with tab.expect_response(lambda told: "/seat?" in told.url and not told.json()["match_id"]):
        button(tab, "Double").click()
    tab.evaluate(HIDE, False)
    soon(tab.locator(".turn"), "You won!")
    assert [text for text in tab.evaluate("said") if "not your seat" in text] == []
    link(tab, "Replay it").click()
    expect(tab.locator(".verdict")).to_contain_text("dice all check")


def test_grasshopper_by_touch_in_a_seat_that_no_other_browser_can_use(club, visit, sit):
    tab = sit("random", "grasshopper", has_touch=True)
    tab.set_viewport_size(PHONE)
    place(tab, "source", "reserve").tap()
    expect_usable(tab)
    place(tab, "target", 3).tap()
    expect(own_checkers(tab, 3)).to_have_count(1)

    other = visit()
    sign_in(other, club.url, club.token)
    other.goto(tab.url)
    expect(other.locator(".turn")).to_contain_text("This is not your seat")
    expect(other.locator(".offer, .turn button")).to_have_count(0)

    button(tab, "Confirm").tap()
    expect(own_plays(tab)).to_contain_text(["A3"])
    link(tab, "Play").tap()
    link(tab, "Carry on with it").tap()
    soon(tab.locator(".turn"), "Your move")
    for answer in ("Cancel", "Resign the match"):
        button(tab, "Resign").tap()
        button(tab.get_by_role("dialog"), answer).tap()
    soon(tab.locator(".turn"), "You lost.")
    soon(other.locator(".turn"), "resign")
    expect(other.locator("main")).not_to_contain_text("You lost")
    link(tab, "Play again").tap()
    expect(tab.get_by_label("Opponent")).to_have_value("random")
    expect(tab.get_by_role("combobox", name="Game")).to_have_value("grasshopper")


def test_acey_deucey_by_the_keyboard_alone_with_a_named_double(sit):
    tab = sit("random", "acey-deucey")
    made, focused = tab.locator(".made"), tab.locator(".choices :focus")

    def press_on(text):
        """The arrows reach every choice."""
        expect(button(tab, text)).to_be_visible()
        for _ in range(tab.locator(".choices button").count()):
            if focused.inner_text() != text:
                tab.keyboard.press("ArrowRight")
        expect(focused).to_have_text(text)
        tab.keyboard.press("Enter")

    def move(checkers):
        for count in range(1, checkers + 1):
            expect(focused).to_contain_text("/")
            tab.keyboard.press("Enter")
            expect(made).to_have_text(re.compile(rf"^([^/]+/[^/]+){{{count}}}$"))

    move(1)
    tab.keyboard.press("Backspace")
    expect(made).to_be_empty()
    move(2)
    press_on("Confirm")
    soon(tab.locator(".turn"), "Name a double")
    press_on("5-5")
    soon(tab.locator(".turn"), "You have 5-5")
    move(4)
    press_on("Confirm")
    soon(own_plays(tab).nth(2))
    expect(tab.locator(".moves .rolled em").first).to_contain_text("a 1-2 earns any double")
    expect(own_plays(tab).nth(1)).to_contain_text("the double that its 1-2 earned")
