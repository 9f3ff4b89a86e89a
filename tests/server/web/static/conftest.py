"""One Chromium, with one tab that the tests take in turn: opening and loading cost the most."""

import contextlib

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


@pytest.fixture
def visit(browser):
    """Makes tabs with cookies and a clock of their own. Their consoles may show only refusals."""
    tabs = []

    def another(**options):
        tabs.append(new_tab(browser, **options))
        tabs[-1].clock.install()
        return tabs[-1]

    yield another
    errors = [error for each in tabs for error in each.errors]
    for each in tabs:
        each.close()
    assert [error for error in errors if not error.startswith("Failed to load resource")] == []


@pytest.fixture(scope="package")
def course(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("course"))) as shell:
        yield Course(shell)
