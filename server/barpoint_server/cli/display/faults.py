"""The table of the bots that cannot play. It quotes their output, so it is for the host alone."""

from collections.abc import Iterable

from barpoint_server.bots.output import BotError, telling_line
from barpoint_server.cli.display.output import table

_WIDEST_OUTPUT = 120


def fault_documents(errors: Iterable[BotError]) -> list[dict[str, str | None]]:
    """As `--json` has them."""
    return [
        {
            "bot": error.to_mend,
            "cause": error.what.removeprefix(f"{error.to_mend} "),
            "output": telling_line(error.output) or None,
            "log": str(error.path) if error.output else None,
        }
        for error in sorted(errors, key=lambda error: error.to_mend)
    ]


def fault_table(errors: Iterable[BotError]) -> list[str]:
    rows = [
        (fault["bot"], fault["cause"], _cut(fault["output"] or ""), fault["log"] or "")
        for fault in fault_documents(errors)
    ]
    return table(("Bot", "Cause", "Output", "Log"), rows, "<<<<") if rows else []


def _cut(line: str) -> str:
    return line if len(line) <= _WIDEST_OUTPUT else line[: _WIDEST_OUTPUT - 1] + "…"
