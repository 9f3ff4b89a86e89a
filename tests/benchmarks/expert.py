"""How strong `expert` and its levels are, how quick, and how well it judges.

Training draws its dice from a generator of its own, so it has seen none of these games.
"""

import json
import random
import subprocess
import time
from statistics import quantiles

from barpoint_client.builtin.expert import LEVELS, VARIANTS
from barpoint_client.expert import bot
from barpoint_referee.stats.luck import Adjusted, variance_left
from barpoint_server.analysis.expert_judge import ExpertJudge
from barpoint_server.analysis.findings import findings_in
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from tests.support.commands import BARPOINT, clean_environment
from tests.support.cup import write_cup
from tests.support.in_process import play, terms_of

NO_CUBE = "--rule", "cube=off"
TARGETS = [
    ("backgammon", "expert", "gnubg:0", *NO_CUBE, "--matches", 1500),
    ("backgammon", "expert", "gnubg:0", "--points", 7, "--matches", 300),
    ("acey-deucey", "expert", "search", "--matches", 200),
    ("grasshopper", "expert", "search", "--paired", "--matches", 200),
    ("backgammon", "expert", "expert", *NO_CUBE, "--matches", 200),
    ("acey-deucey", "expert", "expert", "--matches", 100),
    ("backgammon", "search", "greedy", *NO_CUBE, "--matches", 200),
    ("acey-deucey", "search", "greedy", "--matches", 100),
]
LEVELS_MATCHES = 20  # in each tie
FIRST = "def choose(prompt):\n    return 0\n"
LAST = "def choose(prompt):\n    return prompt.action_count - 1\n"
TIMED_GAMES = 20
RESAMPLES = 400


def run(shell, *words):
    command = [BARPOINT, *map(str, words), "--cores", "auto", "--json"]
    options = {"cwd": shell.folder, "env": clean_environment(), "capture_output": True}
    return json.loads(subprocess.run(command, check=True, **options).stdout)


def interval(figures, key, digits):
    value, low, high = (f"{figures[key + end]:+.{digits}f}" for end in ("", "_low", "_high"))
    return f"{value} ({low} to {high})"


def as_share(figures, key):
    ends = (figures[key + end] for end in ("", "_low", "_high"))
    return "{:.1%} ({:.1%} to {:.1%})".format(*(1 / (1 + 10 ** (-elo / 400)) for elo in ends))


def variances_left(results):
    """In score and in points, with intervals from resampling the matches. None may be paired."""
    chance, draws = random.Random(1), [results]
    for _ in range(RESAMPLES):
        drawn = enumerate(chance.choices(results, k=len(results)))
        draws.append([each._replace(match_id=str(slot), slot=slot) for slot, each in drawn])
    sums = [Adjusted().after(each) for each in draws]
    for what in ("score", "points"):
        share, *others = (variance_left([getattr(each, what)]) for each in sums)
        low, *_, high = quantiles(others, n=40)
        yield f"variance left in {what} {share:.3f} ({low:.3f} to {high:.3f})"


def targets(shell, wanted=TARGETS):
    for name, words in enumerate(wanted):
        standings = run(shell, "match", *words, "--luck", "--seed", "bench", "--name", name)
        first, both = standings["bots"][0], standings["comparison"]
        figures = [
            "{wins} won, {draws} drawn, {losses} lost".format(**first),
            f"score {as_share(both, 'elo')}, without luck {as_share(both, 'adjusted_elo')}",
            f"points {interval(first, 'points_per_game', 3)}, "
            f"without luck {interval(first, 'adjusted_points_per_game', 3)}",
        ]
        if not standings["paired"]:
            with Database(str(shell.folder / "barpoint.db")) as database:
                figures += variances_left(MatchReader(database).results(str(name)))
        yield f"`{' '.join(map(str, words))}`", "; ".join(figures)


def levels(shell):
    """A round robin in each variant. With dice, the luck is taken out."""
    shell.write("first.py", f"DETAIL = 'none'\n{FIRST}")
    shell.write("last.py", f"DETAIL = 'none'\n{LAST}")
    bots = {"first": "first.py", "last": "last.py", "greedy": "greedy", "search": "search"}
    bots |= {f"expert:{level}": f"expert:{level}" for level in LEVELS} | {"expert": "expert"}
    for variant in VARIANTS:
        has_dice = terms_of(variant).variant.has_dice
        keys = {"seed": "bench", "trusted": True, "paired": True, "luck": has_dice}
        matches = LEVELS_MATCHES * (1 if has_dice else 2)
        write_cup(shell, bots, name=variant, variant=variant, matches=matches, **keys)
        standings = run(shell, "tournament", "run", "cup.toml")
        for each in standings["bots"]:
            elo = interval(each, "adjusted_elo" if has_dice else "elo", 0)
            against = standings["crosstable"][each["name"]]
            scores = ", ".join(f"{other} {against[other]:g}" for other in bots if other in against)
            yield f"`{each['name']}`, {variant}", f"Elo {elo}; of {matches}, against {scores}"


def speed():
    """In CPU time, on one core."""
    for variant in VARIANTS:
        seconds = []

        def timed(prompt, seconds=seconds):
            began_at = time.process_time()
            choice = bot.choose(prompt)
            seconds.append(time.process_time() - began_at)
            return choice

        terms = terms_of(variant, random_opening=4 * (variant == "grasshopper"))
        logs = [play(terms, (timed, timed), seed) for seed in range(TIMED_GAMES)]
        median, slow, longest = (
            1000 * sorted(seconds)[(len(seconds) - 1) * n // 100] for n in (50, 99, 100)
        )
        yield (
            f"Milliseconds for a decision, {variant}",
            f"median {median:.0f}, 99th percentile {slow:.0f}, longest {longest:.0f}",
        )
        for what, with_errors in (("luck", False), ("luck and errors", True)):
            judge, began_at = ExpertJudge(), time.process_time()
            for log in logs:
                list(findings_in(log, judge, with_errors=with_errors))
            each = (time.process_time() - began_at) / TIMED_GAMES
            yield f"Seconds to judge a game's {what}, {variant}", f"{each:.2f}"
