"""Standings for a spreadsheet."""

import csv
import io
from typing import Any

_COLUMNS = (
    *("rank", "name", "score", "wins", "draws", "losses", "forfeit_wins", "forfeit_losses", "byes"),
    *("points", "elo", "elo_low", "elo_high"),
    *("points_per_game", "points_per_game_low", "points_per_game_high"),
    *("timeouts", "illegal_answers", "crashes", "no_shows"),
    *("decisions", "thinking_ms", "withdrawn", "digest", "replaced", "failure"),
)
_FORMULA_STARTS = (*"=+-@\t\r\n", *"\uff1d\uff0b\uff0d\uff20")  # the last four are full-width


def write_standings(standings: dict[str, Any]) -> str:
    """One row a bot, best first. Every text is quoted, so that no separator can split a name."""
    text = io.StringIO()
    text.write(",".join(_COLUMNS) + "\n")
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for bot in sorted(standings["bots"], key=lambda bot: bot["rank"]):
        # An older server's standings have no digest, replaced or failure.
        row = bot | {key: _as_text(bot.get(key) or "") for key in ("name", "digest", "failure")}
        row |= {flag: str(bot.get(flag, False)).lower() for flag in ("withdrawn", "replaced")}
        writer.writerow(row[column] for column in _COLUMNS)
    written = text.getvalue()
    # Excel garbles accents without a byte order mark, which some scripts would trip over.
    return written if written.isascii() else "\ufeff" + written


def _as_text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from taking a name for a formula."""
    risky = name.startswith(_FORMULA_STARTS) or name.lstrip().startswith(_FORMULA_STARTS)
    return "'" + name if risky else name
