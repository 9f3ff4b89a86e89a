"""What the tests of the web page share."""

import contextlib
import http.client
import itertools
import json
import os
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from tests.support.commands import PATIENCE, wait_until
from tests.support.local_referee import play_together, resign

MARKUP = "</script><img src=x onerror=a()>é"  # short enough for a name


@contextlib.contextmanager
def requesting(url, path, method="GET", **headers):
    """A response whose body has not been read."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)
    with contextlib.closing(connection):
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            yield response


def fetch(url, path, method="GET", **headers):
    with requesting(url, path, method, **headers) as response:
        response.text = response.read().decode()
        return response


def next_message(stream, kind):
    """The data of an event stream's next message of one kind."""
    for line in stream:
        if line == f"event: {kind}\n".encode():
            return json.loads(next(stream).removeprefix(b"data: "))
    raise AssertionError(f"the stream ended with no {kind} message")


def start_view(shell, *arguments, **options):
    view = shell.start("view", "--web", "127.0.0.1:0", *arguments, **options)
    wait_until(lambda: view.stdout.endswith("\n") or view.stderr, "the address")
    view.url = view.stdout.split()[-1]
    return view


def page_pid(server):
    """The process that `serve` has started for its page, in a group that a child of it leads."""
    pid = server.popen.pid
    children = set(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    for other in psutil.pids():
        with contextlib.suppress(ProcessLookupError):
            if os.getpgid(other) in children - {other}:
                return other
    raise AssertionError("the page has no process")


def any_play(prompt):
    """A repeatable choice that never drops a double."""
    if "take" in prompt.actions:
        return {"action": "take"}
    return {"index": prompt.bot_seed % len(prompt.actions)}


class Table:
    """A match whose two bots move when the test says so."""

    def __init__(self, host, connect, bots=None, seed="web", **fields):
        self.id, *self.bots = host.begin(connect, bots, seed=seed, **fields)

    def answer(self, **choice):
        """Answer the next prompt, and wait for the event that this makes."""
        bot = wait_until(lambda: next(filter(_is_prompted, self.bots), None), "a prompt")
        prompt, seen = bot.prompts[-1], bot.events[-1].seq
        bot.answer(prompt, **(choice if "action" in choice else any_play(prompt) | choice))
        bot.wait_for(lambda: bot.events[-1].seq > seen)

    def play(self, decisions, **choice):
        for _ in range(decisions):
            self.answer(**choice)

    def resign(self):
        self.answer(action="resign")

    def play_out(self, most_decisions):
        """Play a match in which nobody has moved yet, and resign it if it lasts too long."""
        decisions = itertools.count()

        def choose(prompt):
            return any_play(prompt) if next(decisions) < most_decisions else resign(prompt)

        play_together(*self.bots, choose=choose)


def _is_prompted(bot):
    if not bot.prompts:
        return False
    return not any(event.HasField("acted") for event in bot.events[bot.prompts[-1].seq :])
