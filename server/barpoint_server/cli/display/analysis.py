"""What `analyse` prints."""

import asyncio
import time
from collections.abc import Callable

from rich.text import Text

from barpoint_referee.text.narration import counted, imported_note, printable
from barpoint_server.cli.display.output import note, table
from barpoint_server.cli.display.progress import live_lines
from barpoint_server.cli.display.standings import Document, duration


def report(analysis: Document) -> list[str]:
    heading = f"{counted(analysis['matches'], 'match', 'matches')}, judged by {analysis['judge']}"
    if unfinished := analysis["unfinished"]:
        heading += f"; {unfinished:,} unfinished and left out"
    header = "Bot", "Variant", "Games", "Decisions", "Error a decision", "Luck a game"
    rows = [
        (bot["name"], bot["variant"], bot["games"], bot["decisions"], _error(bot), _luck(bot))
        for bot in analysis["bots"]
    ]
    notes = [imported_note(analysis["imported"])] if analysis["imported"] else []
    lines = [printable(heading), *notes, "", *table(header, rows, "<<>>>>")]
    for bot in filter(lambda each: each["worst"], analysis["bots"]):
        lines += ["", printable(f"The worst of {bot['name']} at {bot['variant']}:")]
        for each in bot["worst"]:
            dice = f"with {each['dice']}, " if each["dice"] else ""
            lines.append(
                f"  {each['error']:.3f}  {dice}{each['action']}; better is {each['better']}"
            )
            lines += [f"         {each['position']}", printable(f"         {each['ask']}")]
    return [*lines, "", "Figures are in points, and an error is the judge's opinion."]


async def show_progress(counts: Callable[[], tuple[int, int]], total: int | None) -> None:
    """Until cancelled. `counts` gives the matches that are done, and those judged just now."""
    began_at = time.monotonic()
    with live_lines() as (live, seconds):
        while True:
            await asyncio.sleep(seconds)
            done, judged = counts()
            status = f"{counted(done, 'match', 'matches')} analysed"
            if total:
                status = f"{done:,} of {counted(total, 'match', 'matches')} analysed"
                left = judged and (total - done) * (time.monotonic() - began_at) / judged
                status += f", about {duration(left)} left" if left else ""
            if live:
                live.start()
                live.update(Text(status), refresh=True)
            else:
                note(status)


def _error(bot: Document) -> str:
    error, high = bot["error_per_decision"], bot["error_per_decision_high"]
    if error is None:
        return "-"
    return f"{error:.4f}" if high is None else f"{error:.4f} ±{high - error:.4f}"


def _luck(bot: Document) -> str:
    return "-" if bot["luck_per_game"] is None else f"{bot['luck_per_game']:+z.2f}"
