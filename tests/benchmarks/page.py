"""How long each view of the web page takes to be drawn, in a large contest."""

import contextlib
import tempfile
import time
from pathlib import Path

from tests.benchmarks.contest import MATCHES, TEAMS, VERSIONS
from tests.benchmarks.contest_history import History
from tests.support.browser import chromium, new_tab, sign_in
from tests.support.commands import Shell

_FINALISTS = 256  # the most that a tournament takes
_REST_SECONDS = 1.1  # after which the page's server has forgotten what it last read
# Each view's address, and what is there once the last of its parts is.
_VIEWS = {
    "The front page": ("", ".ladder tbody tr"),
    "A team's public page": ("team/team-7", ".team:has(.chart) .finished tbody tr"),
    "A team's own page": ("me", ".own:has(.output) .losses tbody tr"),
    "The host's page": ("host", ".teams tbody tr"),
    "All matches": ("matches", ".finished tbody tr"),
    "One team's losses, by a name in other letter case": ("?bot=TEAM-7&result=lost", ".total"),
    "Matches by variant and ending": ("?variant=grasshopper&ending=normal", ".total"),
    "A backgammon match to 7": ("match/last", ".moves li"),
    "Choosing an opponent": ("play", "optgroup"),
    f"A round robin of {_FINALISTS}": ("tournament/Final", ".crosstable td"),
    "One team's matches in that": ("?tournament=Final&bot=team-7", "main:has(.pairings) .total"),
    "Its projector": ("show/Final", ".show:has(.places) .board"),
}
# From the start of the navigation to the end of the frame that has it.
_DRAWN = """(drawn) => new Promise((resolve) => {
    const look = () => document.querySelector(drawn)
        ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
    requestAnimationFrame(look);
})"""


def measure(folder, repeats):
    """Yields each view with its milliseconds, in a new tab with nothing cached."""
    with (
        tempfile.TemporaryDirectory(dir=folder) as work,
        contextlib.closing(Shell(Path(work))) as shell,
    ):
        history = History(shell.folder, TEAMS, with_ends=True)
        history.play(VERSIONS, MATCHES)
        history.hold_a_round_robin("Final", _FINALISTS, MATCHES)
        shell.run("match", "backgammon", "greedy", "random", "--points", 7, "--rule", "cube=off")
        shell.run("bots", "revoke", "team-7")
        tokens = {"me": shell.json("bots", "add", "team-7")["bots"][0]["token"], "host": "host"}
        options = {"env": {"BARPOINT_ADMIN_TOKEN": "host"}, "real_start": True}
        server = shell.serve("--contest", "contest.toml", **options)
        shell.run("ladder", "--server", server.address)  # which waits for the first fit
        with chromium() as browser:
            first = _milliseconds(browser, server.url, "", "nav", None)
            yield "Milliseconds to the first page, whose process must start", [first]
            first = _milliseconds(browser, server.url, "tournament/Final", ".crosstable td", None)
            yield f"Milliseconds to the first standings of {_FINALISTS}, to be worked out", [first]
            for what, (view, drawn) in _VIEWS.items():
                visit = browser, server.url, view, drawn, tokens.get(view)
                yield f"Milliseconds: {what}", [_milliseconds(*visit) for _ in range(repeats)]


def _milliseconds(browser, url, view, drawn, token):
    with contextlib.closing(new_tab(browser)) as tab:
        if token:
            sign_in(tab, url, token)
        time.sleep(_REST_SECONDS)
        tab.goto(f"{url}#/{view}", wait_until="commit")
        milliseconds = tab.evaluate(_DRAWN, drawn)
        assert not tab.errors, tab.errors
        return milliseconds
