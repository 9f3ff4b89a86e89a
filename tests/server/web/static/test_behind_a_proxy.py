"""The page behind nginx, with the settings that the manual gives."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.server.web.static.steps import button
from tests.support.browser import sign_in
from tests.support.nginx import FOR_THE_PAGE, free_address, nginx
from tests.support.tls import make_certificate


def test_the_host_signs_in_over_https_and_is_sent_live_matches(shell, visit):
    address, tab = free_address(), visit()
    server = shell.serve("--private", "--web-host", address, env={"BARPOINT_ADMIN_TOKEN": "host"})
    upstream, certificate = urlsplit(server.url).netloc, make_certificate(shell.folder)
    with nginx(shell.folder, upstream, certificate, FOR_THE_PAGE, address):
        sign_in(tab, f"https://{address}/", "host")
        assert [cookie["secure"] for cookie in tab.context.cookies()] == [True]
        tab.goto(f"https://{address}/#/play")
        button(tab, "Start").click()
        expect(button(tab, "Resign")).to_be_visible()
        tab.goto(f"https://{address}/#/matches")
        expect(tab.locator("main")).to_contain_text("guest")
