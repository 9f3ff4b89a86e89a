"""A run's progress on stderr: live standings on a terminal, and a line now and then otherwise."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Iterator, Sequence

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from barpoint_referee.text.narration import counted, printable
from barpoint_server.cli.display.output import note
from barpoint_server.cli.display.standings import Document, duration, ranking, sprt_line
from barpoint_server.runs.run import Run

_REDRAW_SECONDS = 0.5
_LINE_SECONDS = 10
_REST_FOR_WORK = 30  # drawing takes at most a thirtieth of the referee's time
_NAMES_SHOWN = 5


@contextlib.contextmanager
def live_lines() -> Iterator[tuple[Live | None, float]]:
    """Lines to redraw, if stderr is a terminal, and how often progress is to be shown."""
    console = Console(stderr=True)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        yield None, _LINE_SECONDS
        return
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    try:
        yield live, _REDRAW_SECONDS
    finally:
        live.stop()


async def show_progress(run: Run) -> None:
    """Until cancelled."""
    pace = _Pace()
    with live_lines() as (live, shortest):
        wait = shortest
        while True:
            await asyncio.sleep(wait)
            began_at = time.process_time()
            if (progress := await run.progress()) is None:
                continue
            standings = progress.standings
            status = _status(standings, progress.absent, pace.seconds_left(standings))
            if live:
                live.start()
                live.update(_picture(standings, status, live.console.height), refresh=True)
            else:
                note("; ".join([status, *sprt_line(standings)[1:]]))
            first = pace.looks == 1  # that one also paid for imports
            wait = max(shortest, 0 if first else _REST_FOR_WORK * (time.process_time() - began_at))


class _Pace:
    """How quickly matches have been played since the first look, or the last pause."""

    def __init__(self) -> None:
        self.looks = 0
        self._first = (0.0, 0)

    def seconds_left(self, standings: Document) -> float | None:
        self.looks += 1
        if self.looks == 1 or standings["status"] == "paused" or not standings["matches"]:
            self._first = time.monotonic(), standings["matches"]
        played = standings["matches"] - self._first[1]
        if played <= 0 or standings["sprt"]:
            return None
        return float(standings["remaining"] * (time.monotonic() - self._first[0]) / played)


def _status(standings: Document, absent: Sequence[str], seconds_left: float | None) -> str:
    done = standings["matches"]
    if standings["sprt"]:
        parts = [counted(done, "match", "matches")]
    else:
        parts = [f"{done:,} of {counted(done + standings['remaining'], 'match', 'matches')}"]
    if standings["status"] == "paused":
        parts.append("paused")
    elif seconds_left:
        parts.append(f"about {duration(seconds_left)} left")
    if absent:
        more = f" and {len(absent) - _NAMES_SHOWN} more" if len(absent) > _NAMES_SHOWN else ""
        parts.append(f"waiting for {', '.join(absent[:_NAMES_SHOWN])}{more}")
    return printable(", ".join(parts))


def _picture(standings: Document, status: str, height: int) -> Group:
    done, test = standings["matches"], standings["sprt"]
    bar = ProgressBar(done + standings["remaining"], done, width=40)
    if test:
        bar = ProgressBar(test["upper_bound"], abs(test["llr"]), width=40)
    lines = [*ranking(standings)[: max(height - 6, 2)], ""]
    lines += [*sprt_line(standings), status]
    return Group(*(Text(line, no_wrap=True, overflow="ellipsis") for line in lines), bar)
