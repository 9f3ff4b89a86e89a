"""The table of the bots that cannot play. It quotes their output, so it is for the host alone."""

import shlex
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from barpoint_referee.text.narration import printable
from barpoint_server.bots.output import BotError, telling_line
from barpoint_server.cli.display.output import table
from barpoint_server.cli.display.standings import Document

_WIDEST_OUTPUT = 120
_NARROWEST = 40


def fault_documents(errors: Iterable[BotError]) -> list[dict[str, str | None]]:
    """As `--json` has them."""
    return [
        {
            "bot": error.to_mend,
            "cause": error.what.removeprefix(f"{error.to_mend} "),
            "output": telling_line(error.output) or None,
            "log": str(error.path),
        }
        for error in sorted(errors, key=lambda error: error.to_mend)
    ]


def fault_table(errors: Iterable[BotError]) -> list[str]:
    rows = [
        (fault["bot"] or "", fault["cause"] or "", _cut(fault["output"] or ""), fault["log"] or "")
        for fault in fault_documents(errors)
    ]
    if rows and sys.stderr.isatty():
        return table(("Bot", "Cause"), list(_narrow(rows)), "<<")
    return table(("Bot", "Cause", "Output", "Log"), rows, "<<<<") if rows else []


def advice_on_failed_bots(standings: Document) -> list[str]:
    """What the host can do about those that forfeit."""
    failed = [bot for bot in standings["bots"] if bot.get("failure") and not bot["withdrawn"]]
    if not (failed and standings["name"]):
        return []
    name = shlex.quote(standings["name"])
    lines = [
        "A bot that has failed is not tried again. Once it is mended, or its limits are raised:",
        f"  barpoint tournament replace {name} BOT && barpoint tournament rematch {name} --bot BOT",
    ]
    if played := [b["name"] for b in failed if b["decisions"] or b["crashes"]]:
        lines += [
            printable(
                f"Some bots met {', '.join(played)} before the failure, which can move ranks."
            ),
            f"To count none of a bot's matches: barpoint tournament withdraw {name} BOT --void",
        ]
    return lines


def _narrow(rows: Sequence[tuple[str, ...]]) -> Iterator[tuple[str, str]]:
    """The other columns one under another, to fit a terminal."""
    width = shutil.get_terminal_size().columns - max(len(row[0]) for row in rows) - 2
    for bot, *cells in rows:
        lines = [line for cell in cells for line in textwrap.wrap(cell, max(width, _NARROWEST))]
        yield from zip_longest([bot], lines, fillvalue="")


def _cut(line: str) -> str:
    return line if len(line) <= _WIDEST_OUTPUT else line[: _WIDEST_OUTPUT - 1] + "…"
