"""The system's Firefox, driven by its own protocol.

Playwright needs either its own build, or a WebDriver BiDi command that the ESR lacks.
"""

import contextlib
import json
import shutil
import socket

import pytest

from tests.support.commands import PATIENCE, wait_until

# Firefox must call nobody, so it can look up no name at all.
PREFERENCES = {
    "marionette.port": 0,
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    # Each process more takes time to start.
    "browser.newtab.preload": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


@contextlib.contextmanager
def firefox(shell):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not installed")
    (profile := shell.folder / "firefox").mkdir()
    lines = (f'user_pref("{key}", {json.dumps(value)});\n' for key, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    flags = "--headless", "--marionette", "--no-remote", "--profile", profile
    process = shell.start_program(program, *flags, env={"HOME": str(profile)})
    written = profile / "MarionetteActivePort"

    def port():
        assert process.popen.poll() is None, process.stderr
        return written.exists() and written.read_text()

    address = "127.0.0.1", int(wait_until(port, "Firefox to listen"))
    with socket.create_connection(address, PATIENCE) as link, link.makefile("rwb") as stream:
        yield Window(stream)


class Window:
    """It waits for the element that a selector names."""

    def __init__(self, stream):
        self._stream = stream
        self._read()  # the greeting
        self._ask("NewSession", timeouts={"implicit": 1000 * PATIENCE // 2})

    def open(self, url):
        self._ask("Navigate", url=url)

    def click(self, selector):
        self._ask("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self._ask("ElementSendKeys", id=self._find(selector), text=text)

    def text(self, selector):
        return self._ask("GetElementText", id=self._find(selector))["value"]

    def _find(self, selector):
        (found,) = self._ask("FindElement", using="css selector", value=selector)["value"].values()
        return found

    def _ask(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert not error, error["message"]
        return result

    def _read(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))
