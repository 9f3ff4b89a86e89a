"""Forty bots with long names, in Chromium. Their results are written down, and not played."""

import pytest
from playwright.sync_api import expect

from tests.referee.tournament.paper import Paper
from tests.server.web.static.steps import link
from tests.support.browser import LAPTOP, PHONE, overflow
from tests.support.commands import wait_until

NAMES = [f"The Unstoppable Grasshopper Society {number:04}" for number in range(39)] + ["W" * 40]
# Those that are cut short, or that reach out of their box or of the window's width.
UNREADABLE = """(all) => all.filter((each) => {
    const [own, box] = [each, each.parentElement.closest("th, td, li, div")];
    const right = Math.min(box.getBoundingClientRect().right, innerWidth);
    return box.scrollWidth > box.clientWidth + 1 || own.getBoundingClientRect().right > right + 1;
}).map((each) => each.outerHTML)"""


@pytest.fixture
def crowded(host, visit):
    def showing(view, viewport, **keys):
        paper = Paper(NAMES, matches=1, **keys).finish()
        paper.rule(withdraw={"bot": NAMES[5]})
        standings, tab = paper.standings, visit()
        tab.set_viewport_size(viewport)

        def answer(route):
            if route.request.resource_type != "eventsource":
                route.fulfill(json=standings)
            else:
                route.abort()

        tab.route("**/api/standings?*", answer)
        tab.goto(f"{host.url}#/{view}/cup")
        return tab

    return showing


def test_a_crosstable_keeps_its_headings_in_sight_and_back_keeps_its_place(crowded):
    tab = crowded("tournament", PHONE, format="swiss", rounds=3)
    expect(tab.locator(".crosstable tbody th")).to_have_count(40)
    expect(tab.locator(".crosstable th", has_text=NAMES[5])).to_contain_text("withdrawn")
    for viewport in (PHONE, LAPTOP):
        tab.set_viewport_size(viewport)
        assert tab.locator(".standings .interval, th bdi").evaluate_all(UNREADABLE) == []
        assert overflow(tab) <= 0

    last = tab.locator(".crosstable tr").last
    cell, box = last.get_by_role("link").last, tab.get_by_role("group", name="Crosstable")
    box.scroll_into_view_if_needed()
    box.evaluate("(box) => box.scrollTo(box.scrollWidth, box.scrollHeight)")
    for heading in (last.locator("th"), tab.locator(".crosstable thead th").last):
        expect(heading).to_be_in_viewport(ratio=0.9)
    place = "(box) => [scrollY, box.scrollLeft, box.scrollTop]"
    before = box.evaluate(place)
    cell.dispatch_event("click")
    expect(link(tab, "Clear")).to_be_visible()
    tab.go_back()
    wait_until(lambda: box.evaluate(place) == before, "the same place")


def test_a_bracket_has_whole_names(crowded):
    tab = crowded("tournament", PHONE, format="knockout")
    first_round = tab.locator(".bracket section:first-child bdi")
    expect(first_round).to_have_count(40)
    assert set(first_round.all_inner_texts()) == set(NAMES)
    assert first_round.evaluate_all(UNREADABLE) == []
    expect(tab.locator(".tie", has_text=NAMES[5]).first).to_contain_text("withdrawn")
    assert overflow(tab) <= 0


def test_the_projector_comes_to_every_place_by_itself(crowded):
    tab = crowded("show", LAPTOP, format="swiss", rounds=3)
    places = tab.locator(".places li")
    expect(places).to_have_count(40)
    expect(places.last).not_to_be_in_viewport()
    assert places.locator("bdi").evaluate_all(UNREADABLE) == []
    expect(places.filter(has_text=NAMES[5])).to_contain_text("withdrawn")
    tab.locator(".places").evaluate("(list) => list.style.scrollBehavior = 'auto'")

    def shows_the_last():
        tab.clock.fast_forward(7000)
        return places.last.evaluate("(row) => row.getBoundingClientRect().bottom < innerHeight")

    wait_until(shows_the_last, "the last place")
