"""A site that `barpoint publish` wrote, on a plain file server, in Chromium."""

import contextlib
import functools
import http.server
import threading

from playwright.sync_api import expect

from tests.server.web.static.steps import button, expect_usable, link
from tests.support.contest import QUICK, RESIGNS, ServedContest
from tests.support.folders import needs_sandbox

TEXT = f"""{QUICK}marks.matches = 0
final.matches = 30
baselines.novice = "cmd:while read -r line; do echo 0; done"
"""


@contextlib.contextmanager
def serving(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@needs_sandbox
def test_a_contests_site_can_be_read_through_under_a_sub_path(shell, visit):
    contest = ServedContest(shell, TEXT, least_matches=1)
    contest.join("Zoë Owls", "foxes")
    contest.hand_in("Zoë Owls"), contest.hand_in("foxes", RESIGNS)
    contest.at_rest(3)
    contest.call("AddContestRuling", ruling={"close": {}})
    contest.finished()
    (shell.folder / "www/2100").mkdir(parents=True)
    shell.run("publish", "www/2100/spring")

    tab, requests = visit(), []
    tab.on("request", lambda request: requests.append(request.url))
    with serving(shell.folder / "www") as root:
        tab.goto(site := f"{root}2100/spring/")
        expect(tab.locator("h1")).to_have_text("AI 101 Finished")
        expect(tab.locator("nav a")).to_have_text(["Contest", "Matches"])
        expect(tab.locator(".winners")).to_have_text("Winner: Zoë Owls")
        expect(tab.locator(".unstarted")).to_have_count(0)
        link(tab.locator(".ladder"), "Zoë Owls").click()
        expect(tab.locator(".chart")).to_be_visible()
        expect(tab.locator(".finished tbody tr")).to_have_count(8)
        link(tab, "Contest").click()
        link(tab, "See the final").click()
        expect(tab.locator(".standings strong")).to_have_text(["30", "0"])
        assert tab.request.get(site + link(tab, "Plan and rulings").get_attribute("href")).ok
        expect_usable(tab)
        link(tab, "Full-screen view").click()
        expect(tab.locator(".winners")).to_have_text("Winner: Zoë Owls")
        expect(tab.locator(".show .checker").first).to_be_attached()
        link(tab, "Leave").click()

        link(tab.locator("main"), "Matches").click()
        rows = tab.locator(".finished tbody tr")
        expect(rows).to_have_count(25)
        link(tab, "Older \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}").click()
        expect(rows).to_have_count(5)
        tab.get_by_label("Bot").fill("zoë owls ")
        button(tab, "Filter").click()
        expect(tab.locator(".total")).to_contain_text("Zoë Owls has 30 won, 0 lost, 0 drawn")
        link(tab, "0 lost").click()
        expect(tab.locator(".finished")).to_contain_text("No match fits")
        link(tab, "30 won").click()
        rows.get_by_role("link").first.click()
        button(tab, "End").click()
        expect(tab.locator(".now")).to_contain_text("Zoë Owls wins the match")
        expect(tab.locator(".verdict")).to_contain_text("dice all check")
    assert [url for url in requests if not url.startswith(site)] == []
    assert tab.errors == []
