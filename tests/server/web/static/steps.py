"""What the stories of several roles do on a page."""

import socket
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.browser import PHONE, barriers, overflow
from tests.support.commands import wait_until

MINUTE_MS = 60_000
ABROAD = {"timezone_id": "Asia/Kolkata", "locale": "en-GB"}


def start_page(url):
    """Its process starts at the first visit, and can do so while a test is being set up."""
    address = urlsplit(url)
    socket.create_connection((address.hostname, address.port)).close()


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def soon(locator, text=None):
    """Wait until it is there, skipping the page's pauses. Its tab must come from `visit`."""
    wanted = locator.filter(has_text=text) if text else locator

    def is_there():
        return wanted.count() or locator.page.clock.fast_forward(5000)

    wait_until(is_there, f"{wanted}", 0.05)


def expect_usable(tab):
    """The view fits a phone, and has no barrier there."""
    expect(tab.locator(".loading")).to_have_count(0)
    size = tab.viewport_size
    tab.set_viewport_size(PHONE)
    assert barriers(tab) == []
    wait_until(lambda: overflow(tab) <= 0, "the view to fit a phone")
    tab.set_viewport_size(size)


def expect_no_markup(tab):
    """MARKUP would have made an image."""
    expect(tab.locator("main img")).to_have_count(0)


def downloaded(control):
    with control.page.expect_download() as download:
        control.click()
    return download.value.path()


def review(tab, kind, fields=None, reason="because"):
    """Fill in a ruling, and give the dialog that asks for its confirmation."""
    form = tab.locator("form.ruling")
    form.get_by_role("combobox", name="Ruling").select_option(kind)
    for name, value in (fields or {}).items():
        control = form.locator(f"[name={name}]")
        if value is True:
            control.check()
        elif control.evaluate("(control) => control.matches('select')"):
            control.select_option(value)
        else:
            control.fill(value)
    form.get_by_label("Reason").fill(reason)
    button(form, "Review").click()
    return tab.get_by_role("dialog")


def rule(tab, kind, fields=None, reason="because"):
    dialog = review(tab, kind, fields, reason)
    button(dialog, "Make the ruling").click()
    expect(tab.locator("dialog:not(:has(.failure))")).to_have_count(0)
    assert tab.locator("dialog .failure").all_inner_texts() == []
