"""`make bench`: each measure beside its baseline, in turns so that both meet the same load."""

import argparse
import contextlib
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path

from barpoint.v1.play_pb2 import DETAIL_NONE, DETAIL_OUTCOMES
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.tournament.sandbox_limits import SandboxLimits
from tests.benchmarks import (
    agreement,
    decision,
    echo,
    expert,
    flood,
    footprint,
    luck_statistics,
    matches,
    rules,
)
from tests.benchmarks.contest import measure as measure_contest
from tests.benchmarks.ladder_statistics import measure as measure_ladder_statistics
from tests.benchmarks.page import measure as measure_page
from tests.support.commands import Shell
from tests.support.folders import C_ENGINE, write_folder


def in_turns(repeats, *measures):
    """Each measure's values."""
    return list(zip(*([measure() for measure in measures] for _ in range(repeats)), strict=True))


def spread(values, digits=0):
    low, middle, high = (f"{pick(values):,.{digits}f}" for pick in (min, statistics.median, max))
    return middle if len(values) == 1 else f"{middle} ({low} to {high})"


def row(measure, ours, baseline=None, digits=0):
    cells = [measure, spread(ours, digits), "", ""]
    if baseline:
        ratios = [one / other for one, other in zip(ours, baseline[1], strict=True)]
        cells[2:] = f"{baseline[0]}: {spread(baseline[1], digits)}", spread(ratios, 2)
    print(f"| {' | '.join(cells)} |", flush=True)


def throughput(shell, repeats):
    for at_once, streams, count in ((1, 1, 40), (256, 64, 1024)):
        runs = [lambda v=v: matches.play(shell, v, count, at_once) for v in VARIANTS]  # noqa: B023
        *played, baseline = in_turns(repeats, *runs, lambda: echo.rate(streams))  # noqa: B023
        for variant, results in zip(VARIANTS, played, strict=True):
            rates = [result.rate for result in results]
            what = f"`{variant}` decisions a second, {at_once} at once"
            row(what, rates, (f"echo, {streams} at once", baseline))
    last = played[-1]
    row("Milliseconds charged at 256, 99th percentile", [run.charged_99 for run in last])
    row("Milliseconds from prompt to answer at 256, 99th percentile", [r.thinking_99 for r in last])
    row("Stored bytes a decision", [run.bytes_each for run in last])


def in_process(_, repeats):
    for what, detail in (("", DETAIL_NONE), (", with every outcome", DETAIL_OUTCOMES)):
        measures = (partial(decision.microseconds, variant, detail) for variant in VARIANTS)
        for variant, values in zip(VARIANTS, in_turns(repeats, *measures), strict=True):
            row(f"CPU microseconds a decision in process, `{variant}`{what}", values, digits=1)


def move_generator(_, repeats):
    ours, theirs = in_turns(2 * repeats + 1, rules.our_turns, rules.open_spiel_turns)
    row("Turns a second through `State`", ours, ("OpenSpiel", theirs))


def scaling(shell, repeats):
    for at_once, count in ((10, 150), (1000, 1000)):
        played = [matches.play(shell, "backgammon", count, at_once) for _ in range(repeats)]
        row(f"Microseconds a decision, {at_once:,} at once", [1e6 / run.rate for run in played])


def engines(shell, repeats):
    shell.write("engine.c", C_ENGINE)

    def rate(count, *flags):
        return lambda: matches.play(shell, "backgammon", count, 1, "engine.c", *flags).rate

    def bare_echo():
        return echo.rate(1)

    for what, measure in (("one at a time", rate(400)), ("`--cores 2`", rate(1200, "--cores", 2))):
        ours, baseline = in_turns(2 * repeats - 1, measure, bare_echo)
        row(f"Decisions a second between C engines, {what}", ours, ("echo, 1 at once", baseline))
    inside, outside = in_turns(2 * repeats - 1, rate(200, "--sandbox"), rate(200))
    row("Decisions a second between C engines, in the sandbox", inside, ("outside it", outside))
    write_folder(shell.folder / "lone", {"bot.py": "def choose(prompt):\n    return 0\n"})
    for what, bot in (("a C engine", "engine.c"), ("a Python folder", "lone")):
        starts = (
            footprint.starter(shell.folder / bot, limits) for limits in (SandboxLimits(), None)
        )
        inside, outside = in_turns(3 * repeats, *starts)
        row(f"Milliseconds to start {what} in the sandbox", inside, ("outside it", outside))


def tools(shell, repeats):
    events = matches.play(shell, "backgammon", 256, 256).events
    for command in ("verify", "export"):
        seconds = [matches.seconds_of(shell, command) for _ in range(repeats)]
        row(f"Events a second, `{command}`", [events / each for each in seconds])


def start_up(shell, repeats):
    measures = (footprint.help_seconds, footprint.hello_seconds, footprint.import_seconds)
    *ours, baseline = in_turns(3 * repeats, *(lambda m=m: 1000 * m(shell) for m in measures))
    for what, values in zip(("`barpoint --help`", "a Python bot's hello"), ours, strict=True):
        row(f"Milliseconds to {what}", values, ("`import grpc`", baseline))


def memory(shell, repeats):
    row("KB of server memory for an idle bot", [footprint.idle_kb(shell) for _ in range(repeats)])


def floods(_, repeats):
    for what, shape in flood.shapes().items():
        seconds, grown = zip(*(flood.measure(shape) for _ in range(repeats)), strict=True)
        row(f"Seconds that `move=1s` lasts, beside {what}", seconds, digits=2)
        row(f"MiB that the server grows, beside {what}", grown)


def contest(shell, repeats):
    for what, values in measure_contest(shell.folder, repeats):
        row(what, values, digits=0 if "MiB" in what else 2)


def page(shell, repeats):
    for what, values in measure_page(shell.folder, repeats):
        row(what, values)


def ladder_statistics(*_):
    for what, value in measure_ladder_statistics().items():
        row(what, [value], digits=1)


def worded(rows):
    for what, words in rows:
        print(f"| {what} | {words} | | |", flush=True)


def expert_targets(shell, _):
    worded(expert.targets(shell))


def expert_levels(shell, _):
    worded(expert.levels(shell))


def expert_speed(*_):
    worded(expert.speed())


def expert_agreement(shell, _):
    worded(agreement.measure(shell.folder))


def luck(*_):
    worded(luck_statistics.measure())


PARTS = {
    part.__name__: part
    for part in (
        throughput,
        engines,
        in_process,
        move_generator,
        scaling,
        tools,
        start_up,
        memory,
        floods,
        contest,
        page,
        ladder_statistics,
        expert_targets,
        expert_levels,
        expert_speed,
        expert_agreement,
        luck,
    )
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--part", action="append", choices=PARTS, help="only this part; repeatable")
parser.add_argument("--repeats", type=int, default=5)
options = parser.parse_args()
print("| Measure | Barpoint | Baseline | Ratio |\n|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder, contextlib.closing(Shell(Path(folder))) as scratch:
    os.environ["BARPOINT_CACHE"] = f"{folder}/cache"
    for name in options.part or PARTS:
        PARTS[name](scratch, options.repeats)
