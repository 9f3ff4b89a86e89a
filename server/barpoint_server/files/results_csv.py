"""Standings and marks for a spreadsheet. Every text is quoted, so no separator splits a name."""

import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

_COLUMNS = (
    *("rank", "name", "score", "wins", "draws", "losses", "forfeit_wins", "forfeit_losses", "byes"),
    *("points", "elo", "elo_low", "elo_high"),
    *("points_per_game", "points_per_game_low", "points_per_game_high"),
    *("timeouts", "illegal_answers", "crashes", "no_shows"),
    *("decisions", "thinking_ms", "withdrawn", "digest", "replaced", "failure"),
)
_WITHOUT_LUCK = [
    f"adjusted_{key}{end}" for key in ("elo", "points_per_game") for end in ("", "_low", "_high")
]
_MARK_COLUMNS = ("verdict", "wins", "draws", "losses", "score_low", "score_high")
_FORMULA_STARTS = (*"=+-@\t\r\n", *"\uff1d\uff0b\uff0d\uff20")  # the last four are full-width


def write_standings(standings: dict[str, Any]) -> str:
    """One row a bot, best first."""
    rows, columns = [], [*_COLUMNS, *(_WITHOUT_LUCK if "luck" in standings else ())]
    for bot in sorted(standings["bots"], key=lambda bot: bot["rank"]):
        # An older server's standings have no digest, replaced or failure.
        row = bot | {key: bot.get(key) or "" for key in ("name", "digest", "failure")}
        row |= {flag: str(bot.get(flag, False)).lower() for flag in ("withdrawn", "replaced")}
        rows.append([row[column] for column in columns])
    return _write(columns, rows)


def write_marks(marks: dict[str, Any]) -> str:
    """One row a team, best first, with a group of columns for each baseline."""
    teams = marks["teams"]
    baselines = teams[0]["baselines"] if teams else ()
    groups = [f"{baseline}_{column}" for baseline in baselines for column in _MARK_COLUMNS]
    rows = [
        [
            *(team["rank"], team["name"]),
            *(cell for mark in team["baselines"].values() for cell in _mark_cells(mark)),
            *(team["version"], team["digest"], team["note"]),
        ]
        for team in teams
    ]
    return _write(["rank", "name", *groups, "version", "digest", "note"], rows)


def _mark_cells(mark: dict[str, Any]) -> list[object]:
    """Empty with no matches, so that no formula takes the team for one that played."""
    played = mark["wins"] or mark["draws"] or mark["losses"]
    return [mark[column] if played else "" for column in _MARK_COLUMNS]


def _write(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    is_plain = all(heading.isidentifier() for heading in header)
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    if is_plain:
        text.write(",".join(header) + "\n")
    else:
        writer.writerow(map(as_text, header))
    writer.writerows(map(as_text, row) for row in rows)
    written = text.getvalue()
    # Excel garbles accents without a byte order mark, which some scripts would trip over.
    return written if written.isascii() else "\ufeff" + written


def as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from taking a name for a formula."""
    if not isinstance(cell, str):
        return cell
    risky = cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS)
    return "'" + cell if risky else cell
