"""The real `barpoint match`, with nothing switched off."""

import contextlib
import sqlite3
import subprocess
import time
from functools import cached_property

from barpoint.v1.event_pb2 import Event
from barpoint_referee.rules.variants import VARIANTS
from tests.support.commands import BARPOINT, clean_environment


class Played:
    def __init__(self, summary, database):
        self.rate = summary["decisions"] / summary["seconds"]
        self.bytes_each = database.stat().st_size / summary["decisions"]
        with contextlib.closing(sqlite3.connect(database)) as connection:
            self._bodies = [body for (body,) in connection.execute("SELECT body FROM events")]
        self.events = len(self._bodies)

    @cached_property
    def _actions(self):
        return [e.acted for e in map(Event.FromString, self._bodies) if e.HasField("acted")]

    @property
    def charged_99(self):
        return _99th_percentile(acted.charged_ms for acted in self._actions)

    @property
    def thinking_99(self):
        return _99th_percentile(acted.thinking_ms for acted in self._actions)


def play(shell, variant, matches, at_once, bot="random", *flags):
    for old in shell.folder.glob("barpoint.db*"):
        old.unlink()
    no_cube = ["--rule", "cube=off"] if "cube" in VARIANTS[variant].options else []
    sizes = ["--matches", matches, "--concurrency", at_once]
    summary = shell.json("match", variant, bot, bot, *no_cube, *sizes, *flags)
    assert summary["endings"] == {"normal": matches}
    return Played(summary, shell.folder / "barpoint.db")


def seconds_of(shell, *arguments):
    """Start-up included."""
    began_at = time.monotonic()
    options = {"cwd": shell.folder, "env": clean_environment(), "stdout": subprocess.DEVNULL}
    subprocess.run([BARPOINT, *arguments], check=True, **options)
    return time.monotonic() - began_at


def _99th_percentile(values):
    ordered = sorted(values)
    return ordered[len(ordered) * 99 // 100]
