import contextlib
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.commands import PATIENCE
from tests.support.host import hosting

# Chromium must call nobody.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
LIGHT = ["--disable-gpu", "--disable-software-rasterizer"]  # an emulated GPU is slow


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("web")) as made:
        made.url = made.process.url
        yield made


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, *LIGHT])
        with contextlib.closing(launched):
            yield launched


@pytest.fixture
def page(browser):
    """A tab. The test fails if its console shows an error."""
    errors = []
    with browser.new_context(reduced_motion="reduce") as context:
        tab = context.new_page()
        tab.set_default_timeout(1000 * PATIENCE)
        tab.may_fail_to_load = False  # for a test that makes requests fail
        tab.on("console", lambda line: line.type == "error" and errors.append(line.text))
        tab.on("pageerror", lambda error: errors.append(error.stack))
        yield tab
    if tab.may_fail_to_load:
        errors = [error for error in errors if not error.startswith("Failed to load resource")]
    assert errors == []
