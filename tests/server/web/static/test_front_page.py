"""What a visitor sees of a contest, in Chromium."""

import re

from playwright.sync_api import expect

from tests.server.web.static.steps import ABROAD, downloaded, expect_no_markup, expect_usable, link
from tests.server.web.support import MARKUP
from tests.support.folders import needs_sandbox


@needs_sandbox
def test_a_visitor_reads_the_front_page_takes_a_starter_and_opens_a_team(course, visit, shell):
    tab, requests = visit(**ABROAD), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(course.url)
    expect(tab.locator("h1")).to_have_text("AI 101 Open")
    expect(tab.locator(".deadline")).to_contain_text(
        re.compile(r"15 January 2100.*17:30 GMT\+5:30")
    )
    expect(tab.locator(".about strong")).to_have_text("novice")
    expect(link(tab, "the forum")).to_have_attribute("href", "https://example.org/forum")
    expect(tab.locator(".about")).to_contain_text(MARKUP)
    expect_no_markup(tab)
    expect(tab.locator(".guide")).to_contain_text(re.compile("How Grasshopper is played.*wall"))
    expect(tab.locator(".ladder tr", has_text="novice")).to_contain_text("baseline")
    foxes = tab.locator(".ladder tr", has_text="foxes")
    expect(foxes.locator(".interval")).to_have_accessible_name(re.compile(r"from .\d+ to .\d+"))
    expect_usable(tab)

    starter = downloaded(tab.locator(".chips").get_by_role("link", name="python"))
    starter = starter.rename(shell.folder / "starter.zip")
    played = shell.json("match", "grasshopper", starter, "random", "--max-decisions", 8)
    assert played["endings"] == {"max_decisions": played["matches"]}

    link(foxes, "foxes").click()
    expect(tab.locator(".chart figcaption")).to_contain_text("version 1 had")
    drawn = tab.locator(".opponents tr", has_text="novice").get_by_role("link").last
    expect(drawn).to_have_text(re.compile("^0\N{EN DASH}[1-9]\\d*\N{EN DASH}0$"))
    expect(link(tab, "Challenge it")).to_have_count(0)
    expect_usable(tab)
    drawn.click()
    expect(tab.locator(".filters")).to_contain_text("Against novice")
    assert [url for url in requests if not url.startswith(course.url)] == []
    assert tab.errors == []
