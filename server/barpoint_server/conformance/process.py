"""The process of the bot under test, and the end of what it writes."""

import os
import subprocess
import threading
import time
from collections.abc import Mapping

from barpoint_client.environment import bot_environment
from barpoint_client.processes import Child
from barpoint_client.specs import BotSpec
from barpoint_server.runs.bot_log import TAIL_BYTES, last_lines

_LAST_OUTPUT_SECONDS = 1


class BotProcess:
    def __init__(self, spec: BotSpec, variables: Mapping[str, str]) -> None:
        environment = bot_environment(variables)
        self._child = Child(
            spec.command(1), env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._tail = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def status(self, seconds: float = 0) -> int | None:
        """Its exit status, if it has one within that time."""
        try:
            return self._child.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def stops_within(self, seconds: float) -> bool:
        """Ask it to exit, and say whether it and all that it started did."""
        give_up_at = time.monotonic() + seconds
        self._child.terminate()
        self._reader.join(seconds)  # the output ends when the last process that shares it does
        time_left = max(0, give_up_at - time.monotonic())
        return not self._reader.is_alive() and self.status(time_left) is not None

    def kill(self) -> None:
        self._child.kill()
        self._reader.join(_LAST_OUTPUT_SECONDS)

    def output(self) -> list[str]:
        return last_lines(self._tail)

    def _read(self) -> None:
        assert self._child.process.stdout is not None
        with self._child.process.stdout as pipe:
            while data := os.read(pipe.fileno(), 65536):
                self._tail = (self._tail + data)[-TAIL_BYTES:]
