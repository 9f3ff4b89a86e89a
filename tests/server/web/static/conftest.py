"""One Chromium, with one tab that the tests take in turn: opening and loading cost the most."""

import contextlib
import time
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from tests.server.web.static.course import Course
from tests.support.browser import LAPTOP, chromium, new_tab
from tests.support.commands import Shell


# Not for the session: while Playwright runs, no other test could start an event loop.
@pytest.fixture(scope="package")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="package")
def tab(browser):
    return new_tab(browser)


@pytest.fixture
def page(tab):
    """The tab, with no view in it. The test fails if its console shows an error."""
    tab.errors, tab.may_fail_to_load = [], False  # for a test that makes requests fail
    yield tab
    if tab.url.startswith("http:") and not tab.may_fail_to_load:
        tab.evaluate("location.hash = '/nowhere'")  # the next view there then needs no loading
        expect(tab.locator("main")).to_contain_text("There is no such page")
    else:
        tab.goto("about:blank")
        tab.unroute_all()
        tab.context.clear_cookies()
    tab.set_viewport_size(LAPTOP)
    expected = ("Failed to load resource",) if tab.may_fail_to_load else ()
    assert [error for error in tab.errors if not error.startswith(expected)] == []


@pytest.fixture(scope="package")
def spare_tabs():
    """By their options."""
    return defaultdict(list)


@pytest.fixture
def visit(browser, spare_tabs):
    """Gives tabs with cookies and a clock of their own. Their consoles may show only refusals."""
    taken = []

    def another(**options):
        spare = spare_tabs[repr(options)]
        if not spare:
            spare.append(new_tab(browser, ignore_https_errors=True, **options))
            spare[0].clock.install()
        each = spare.pop()
        each.errors = []
        taken.append((each, spare))
        return each

    yield another
    errors = [error for each, _ in taken for error in each.errors]
    for each, spare in taken:
        each.evaluate("location.protocol === 'about:' || sessionStorage.clear()")
        each.goto("about:blank")
        each.unroute_all()
        each.context.clear_cookies()
        each.context.set_offline(False)
        each.set_viewport_size(LAPTOP)
        each.clock.set_system_time(time.time())
        spare.append(each)
    assert [error for error in errors if not error.startswith("Failed to load resource")] == []


@pytest.fixture(scope="package")
def course(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("course"))) as shell:
        yield Course(shell)
