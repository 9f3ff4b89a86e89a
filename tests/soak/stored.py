"""The same questions, put to two databases of which one is ten times the other."""

import time
from contextlib import closing
from functools import partial

from tests.soak.gauges import cost_of
from tests.soak.history import write_history
from tests.support.commands import Shell
from tests.support.host import Host

_TIMES_LARGER = 10
_ABOUT = 1.5  # the ratio that still counts as "about as long"
_FLAT_MIB = 5
_FILTERS = (
    {},
    {"bot": "bot-0"},
    {"bot": "rare"},
    {"variant": "grasshopper"},
    {"variant": "backgammon"},
    {"tournament": "big"},
    {"tournament": "small"},
    {"unfinished": True},
    # A common value beside a rare one: the order in which they are looked up matters.
    {"bot": "bot-0", "variant": "backgammon"},
    {"bot": "bot-0", "tournament": "small"},
    {"bot": "bot-0", "unfinished": True},
    {"bot": "rare", "variant": "grasshopper"},
    {"bot": "rare", "tournament": "big"},
    {"variant": "grasshopper", "unfinished": True},
    {"tournament": "big", "unfinished": True},
)


def queries(shell, sizes, report):
    counts = (sizes.stored // _TIMES_LARGER, sizes.stored)
    folders = [shell.folder / str(count) for count in counts]
    paths = [folder / "barpoint.db" for folder in folders]
    for folder in folders:
        folder.mkdir()
    middles = list(map(write_history, paths, counts))
    for path, count in zip(paths, counts, strict=True):
        report.note(f"{count:,} matches take {path.stat().st_size / 2**20:.0f} MiB")
    with (
        closing(Shell(folders[0])) as one,
        closing(Shell(folders[1])) as other,
        closing(Host(one)) as small,
        closing(Host(other)) as large,
    ):
        _calls((small, large), middles, report)
    _commands(paths, middles, report)
    _streams(paths, report)


def _calls(hosts, middles, report):
    for fields in _FILTERS:
        calls = [partial(_seconds, partial(host.page, **fields)) for host in hosts]
        _compare(report, f"ListMatches {fields}", calls, tries=30)
    calls = [
        partial(_seconds, lambda host=host, match=match: (host.get(match), *host.watch(match)))
        for host, match in zip(hosts, middles, strict=True)
    ]
    _compare(report, "GetMatch and WatchMatch", calls, tries=30)


def _commands(paths, middles, report):
    def compare(command):
        runs = [
            partial(_cpu_seconds, *command.replace("MATCH", match).split(), "--db", path)
            for path, match in zip(paths, middles, strict=True)
        ]
        _compare(report, f"CPU of `{command}`", runs, tries=3)

    compare("list --json")
    compare("replay MATCH")
    compare("tournament standings small")
    compare("tournament standings big")


def _streams(paths, report):
    for command in ("export", "verify"):
        small, large = (cost_of(command, "--db", path) for path in paths)
        report.claim(
            large.peak_mib - small.peak_mib < _FLAT_MIB,
            f"`{command}` peaks at {small.peak_mib:.1f} and {large.peak_mib:.1f} MiB",
        )
        report.claim(
            large.cpu_seconds < _ABOUT * _TIMES_LARGER * small.cpu_seconds,
            f"`{command}` takes {small.cpu_seconds:.1f} and {large.cpu_seconds:.1f} s of CPU",
        )
        if command == "export":  # `verify` prints only its verdict
            report.claim(
                large.first_output_seconds < small.seconds,
                f"`export` begins after {small.first_output_seconds:.1f} and "
                f"{large.first_output_seconds:.1f} s, and ends after {small.seconds:.1f} and "
                f"{large.seconds:.1f} s with {small.lines:,} and {large.lines:,} lines",
            )


def _compare(report, what, measures, *, tries):
    """The two take turns and each keeps its best, so that other work sways the ratio little."""
    turns = [[measure() for measure in measures] for _ in range(tries)]
    small, large = map(min, zip(*turns, strict=True))
    report.claim(large < _ABOUT * small, f"{what}: {1000 * small:,.1f} and {1000 * large:,.1f} ms")


def _seconds(call):
    began_at = time.perf_counter()
    call()
    return time.perf_counter() - began_at


def _cpu_seconds(*arguments):
    return cost_of(*arguments).cpu_seconds
