"""One Chromium, with one tab that the tests take in turn: opening and loading cost the most."""

import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.commands import PATIENCE

# Chromium must call nobody.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
LIGHT = ["--disable-gpu", "--disable-software-rasterizer"]  # an emulated GPU is slow
WINDOW = {"width": 1280, "height": 720}
# Stops the view with its streams and timers. The next address on that server needs no loading.
LEAVE_THE_VIEW = """() => {
    for (let timer = setTimeout(() => {}); timer; timer--) clearTimeout(timer);
    location.hash = "/nowhere";
}"""


# Not for the session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="package")
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, *LIGHT])
        with contextlib.closing(browser):
            opened = browser.new_page(reduced_motion="reduce", viewport=WINDOW)
            opened.set_default_timeout(1000 * PATIENCE)
            opened.errors = []
            opened.on("console", lambda c: c.type == "error" and opened.errors.append(c.text))
            opened.on("pageerror", lambda error: opened.errors.append(error.stack))
            yield opened


@pytest.fixture
def page(tab):
    """The tab, with no view in it. The test fails if its console shows an error."""
    tab.errors, tab.may_fail_to_load = [], False  # for a test that makes requests fail
    yield tab
    if tab.url.startswith("http:") and not tab.may_fail_to_load:
        tab.evaluate(LEAVE_THE_VIEW)
        expect(tab.locator("main")).to_contain_text("There is no such page")
    else:
        tab.goto("about:blank")
        tab.unroute_all()
        tab.context.clear_cookies()
    tab.set_viewport_size(WINDOW)
    expected = ("Failed to load resource",) if tab.may_fail_to_load else ()
    assert [error for error in tab.errors if not error.startswith(expected)] == []
