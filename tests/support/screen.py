"""Running `barpoint` on a real pseudo-terminal of 80 by 24."""

import contextlib
import os
import pty
import re
import select
import termios

from tests.support import launcher
from tests.support.commands import BARPOINT, PATIENCE, clean_environment, wait_until

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")
_HOME = "\x1b[H"


class Screen:
    def __init__(self, folder, *arguments):
        self._keyboard, self._terminal = pty.openpty()
        termios.tcsetwinsize(self._terminal, (24, 80))
        self._written = b""
        self._process = launcher.start(
            [BARPOINT, *map(str, arguments)],
            cwd=folder,
            env=clean_environment({"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}),
            stdin=self._terminal,
            stdout=self._terminal,
            stderr=self._terminal,
            terminal=True,
        )

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._terminal)[3] & termios.ECHO)

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def text(self):
        """What was written since the cursor last went to the top, without colours."""
        while select.select([self._keyboard], [], [], 0)[0]:
            self._written += os.read(self._keyboard, 65536)
        return _CONTROL.sub("", self._written.decode(errors="replace").split(_HOME)[-1])

    def showing(self, words):
        """Wait for the words, and return the text that holds them."""
        return wait_until(lambda: words in (text := self.text()) and text, repr(words))

    def wait(self):
        """The exit status. Reading goes on meanwhile, since a full terminal blocks the writer."""
        wait_until(lambda: self.text() is not None and self._process.poll() is not None, "its exit")
        return self._process.returncode

    def close(self):
        self._process.kill()
        self._process.wait(PATIENCE)
        os.close(self._keyboard)
        os.close(self._terminal)


def on_screen(folder, *arguments):
    return contextlib.closing(Screen(folder, *arguments))
