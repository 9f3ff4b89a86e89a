"""`make screenshots`: every view on a laptop and a phone, light and dark, empty and crowded.

It exits 1 if a view is wider than its window, logs an error, or has a barrier that axe-core finds.
"""

import argparse
import contextlib
import itertools
import re
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import expect

from tests.server.web.support import Table
from tests.support import commands
from tests.support.browser import LAPTOP, PHONE, barriers, chromium, new_tab, overflow, sign_in
from tests.support.commands import ROOT, Shell, wait_until
from tests.support.contest import ServedContest
from tests.support.cup import add_bots, write_cup
from tests.support.host import Host
from tests.support.raw_bot import RawBot

FOLDER = ROOT / "build/screenshots"
NAMES = [f"The Unstoppable Grasshopper Society {n:04}" for n in range(1, 60)] + ["W" * 40]
ABOUT = """# Welcome
Write a bot that **beats the coach**. Questions go to [the forum](https://example.org).

- Hand in as often as you like.
- Print with `print()`.
"""
CONTEST = """name = "Artificial Intelligence 101, spring term"
variant = "grasshopper"
clock = "move=2s"
about = "about.md"
sign_up = "open"
deadline = {deadline}
baselines = {{ novice = "random", coach = "greedy" }}
marks.matches = 2
final = {{ format = "knockout", matches = 1 }}
"""
PRINTS = "while read -r line; do echo 'depth 3, best +0.25' >&2; echo {index}; done # {n}\n"
FLAWED = """def choose(prompt):
    print("thinking about", len(prompt.actions), "moves")
    if prompt.opponent.name != "greedy" and prompt.seq > 14:
        return {}["opening book"]
    return 0
"""


class Camera:
    def __init__(self, browser, wanted):
        self.tab = new_tab(browser, timezone_id="Europe/Berlin")
        self.faults = []
        self._wanted = wanted

    def take(self, name, address=None, drawn="h1"):
        if address:
            self.tab.goto("about:blank")
            self.tab.goto(address)
        expect(self.tab.locator(drawn).first).to_be_attached()
        expect(self.tab.locator(".loading")).to_have_count(0)
        if not re.search(self._wanted, name):
            return
        for size, scheme in itertools.product(("laptop", "phone"), ("light", "dark")):
            self.tab.set_viewport_size({"laptop": LAPTOP, "phone": PHONE}[size])
            self.tab.emulate_media(color_scheme=scheme)
            self.tab.screenshot(path=FOLDER / f"{name}-{size}-{scheme}.png", full_page=True)
            found = barriers(self.tab, ("moderate", "serious", "critical"))
            found += [f"{overflow(self.tab)} px too wide"] * (overflow(self.tab) > 0)
            found += [e for e in self.tab.errors if not e.startswith("Failed to load resource")]
            self.faults += [f"{name}, {size}, {scheme}: {fault}" for fault in found]
            self.tab.errors.clear()
        self.tab.set_viewport_size(LAPTOP)


def contest(shell, camera):
    shell.write("about.md", ABOUT)
    deadline = (datetime.now(UTC) + timedelta(days=9)).isoformat(timespec="seconds")
    served = ServedContest(shell, CONTEST.format(deadline=deadline), least_matches=12)
    url, tab = served.process.url, camera.tab
    for name, view in (("front", ""), ("matches", "matches"), ("sign-in", "me"), ("play", "play")):
        camera.take(f"empty-{name}", f"{url}#/{view}")
    camera.take("empty-baseline", f"{url}#/team/coach")
    sign_in(tab, url, "host")
    camera.take("empty-host", f"{url}#/host")
    served.join(*NAMES)
    sign_in(tab, url, served.tokens[NAMES[0]])
    camera.take("empty-own", f"{url}#/me")

    served.hand_in(NAMES[0])
    for number, name in enumerate(NAMES[4:]):
        served.hand_in(name, PRINTS.format(index=0, n=number))
    served.hand_in(NAMES[1], "exit 3\n")
    served.at_rest(59)
    served.send(NAMES[0], FLAWED.encode(), "bot.py", message="now with an opening book")
    served.send(NAMES[0], b"import tensorflow\n", "bot.py", message="deep learning")
    served.statuses(NAMES[0])
    served.at_rest(59)
    served.call("CreateChallenge", NAMES[0], opponent=NAMES[-1], matches=20)
    camera.take("full-own", f"{url}#/me", ".challenge")
    camera.take("full-front", url, ".ladder")
    camera.take("full-team", f"{url}#/team/{quote(NAMES[0])}", ".chart")
    camera.take("full-matches", f"{url}#/matches", ".finished a")
    tab.goto(f"{url}#/me")
    tab.locator(".losses tbody a").first.click()
    camera.take("full-loss", None, ".own-output")
    tab.goto(f"{url}#/play?opponent={quote(NAMES[-1])}")
    tab.get_by_role("button", name="Start").click()
    tab.locator(".offer.source").click()
    camera.take("full-seat-grasshopper", None, ".offer.target")
    sign_in(tab, url, "host")
    served.call("AddContestRuling", ruling={"withdraw": {"bot": NAMES[9]}, "reason": "it left"})
    camera.take("full-host", f"{url}#/host", ".rulings")
    tab.get_by_role("combobox", name="Ruling").select_option("Close the contest now")
    tab.get_by_label("Reason").fill("The term is over")
    tab.get_by_role("button", name="Review").click()
    camera.take("full-confirm", None, "dialog")
    tab.get_by_role("button", name="Make the ruling").click()
    final = served.finished()["final"]
    camera.take("full-marks", f"{url}#/host", ".marks")
    camera.take("full-bracket", f"{url}#/tournament/{quote(final)}", ".tie")
    camera.take("full-winner", f"{url}#/show/{quote(final)}", ".show .board")


def tournaments(shell, camera):
    with contextlib.closing(Host(shell)) as host, contextlib.ExitStack() as stack:
        url, tab = host.process.url, camera.tab
        camera.take("empty-home", url, ".empty code")
        camera.take("empty-projector", f"{url}#/show/Cup", ".empty")
        tab.goto(f"{url}#/play?variant=backgammon")
        tab.get_by_role("button", name="Start").click()
        tab.locator(".choices button").first.click()
        camera.take("full-seat-backgammon", None, ".offer")

        bots = dict.fromkeys(NAMES[:57], "random") | dict.fromkeys(NAMES[-2:], "remote")
        add_bots(shell, *NAMES[-2:])
        write_cup(shell, bots, format="swiss", rounds=3, points=3, no_show="never")
        shell.start("tournament", "run", "cup.toml", "--server", host.address)
        wait_until(lambda: sum(m.HasField("ended") for m in host.page().matches) >= 26, seconds=1)
        ruled = next(m.match_id for m in host.page(tournament="Cup").matches if m.ended.result)
        shell.run("tournament", "award", "Cup", ruled, "--draw", "--reason", "a power cut")
        shell.run("tournament", "withdraw", "Cup", NAMES[3], "--reason", "it went home")
        camera.take("full-swiss", f"{url}#/tournament/Cup", ".awaited")
        camera.take("full-entrant", f"{url}#/?tournament=Cup&bot={quote(NAMES[0])}", ".pairings")
        camera.take("full-projector", f"{url}#/show/Cup", ".show .board")
        camera.take("full-ruled-match", f"{url}#/match/{ruled}/40", ".ruled")

        shell.run(
            "match", "backgammon", "search", "expert:2", "--points", 3, "--luck", "--name", "Luck"
        )
        worst = shell.json("analyse", "last")["bots"][-1]["worst"][0]
        tab.goto(f"{url}#/match/{worst['match_id']}/{worst['seq']}")
        tab.get_by_role("button", name="Show it on the board").click()
        camera.take("full-judged-match", None, ".is-judges-choice")
        camera.take("full-judged-run", f"{url}#/tournament/Luck", ".standings")

        def connect(*arguments, **hello):
            return stack.enter_context(contextlib.closing(RawBot(*arguments, **hello)))

        table = Table(host, connect)
        table.play(44, index=0)
        camera.take("full-live-match", f"{url}#/match/{table.id}", ".crown")
        camera.take("full-home", url, ".card")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--only", default="", help="a pattern for the pictures' names")
parser.add_argument("--scene", action="append", choices=("contest", "tournaments"))
options = parser.parse_args()
commands.PATIENCE = 300  # for a ladder of 60 to settle
FOLDER.mkdir(parents=True, exist_ok=True)
with chromium() as opened:
    taking = Camera(opened, options.only)
    try:
        for scene in (contest, tournaments):
            if scene.__name__ in (options.scene or scene.__name__):
                with (
                    tempfile.TemporaryDirectory() as work,
                    contextlib.closing(Shell(Path(work))) as sh,
                ):
                    scene(sh, taking)
    except Exception:
        taking.tab.screenshot(path=FOLDER / "failure.png", full_page=True)
        raise
    finally:
        print(*taking.faults, *taking.tab.errors, sep="\n")
raise SystemExit(bool(taking.faults))
