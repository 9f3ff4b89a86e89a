"""Chromium, and the accessibility checker."""

import contextlib
import functools
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.commands import PATIENCE, ROOT

# Chromium must call nobody.
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
LIGHT = ["--disable-gpu", "--disable-software-rasterizer"]  # an emulated GPU is slow
LAPTOP = {"width": 1280, "height": 720}
PHONE = {"width": 360, "height": 700}
AXE = ROOT / "build/axe/node_modules/axe-core/axe.min.js"

_FINDINGS = """async () => (await axe.run({ resultTypes: ["violations"], preload: false }))
    .violations.map(({ impact, id, nodes }) => [impact, `${id}: ${nodes[0].html.slice(0, 200)}`])"""


@contextlib.contextmanager
def chromium():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*QUIET, *LIGHT])
        with contextlib.closing(browser):
            yield browser


def new_tab(browser, **options):
    """With cookies of its own. Its `errors` are those that its console shows."""
    tab = browser.new_page(**{"reduced_motion": "reduce", "viewport": LAPTOP, **options})
    tab.set_default_timeout(1000 * PATIENCE)
    tab.errors = []
    tab.on("console", lambda line: line.type == "error" and tab.errors.append(line.text))
    tab.on("pageerror", lambda error: tab.errors.append(error.stack))
    return tab


def sign_in(tab, url, token):
    """Without the form, for a test that is about something else."""
    headers = {"origin": url.rstrip("/")}
    assert tab.request.post(f"{url}api/sign-in", data={"token": token}, headers=headers).ok


def barriers(tab, impacts=("serious", "critical")):
    """What axe-core finds in the view that is shown."""
    if not AXE.exists():
        pytest.skip("axe-core is not installed: `make test-page` does that, with npm")
    if not tab.evaluate("'axe' in window"):
        tab.evaluate(_axe_source())
    return [words for impact, words in tab.evaluate(_FINDINGS) if impact in impacts]


def overflow(tab):
    """By how many pixels the page is wider than its window."""
    return tab.evaluate("document.documentElement.scrollWidth - innerWidth")


@functools.cache
def _axe_source():
    return AXE.read_text(encoding="utf-8") + "; null"
