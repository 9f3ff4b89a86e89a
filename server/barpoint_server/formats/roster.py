"""A roster: a table, as a spreadsheet saves it, with the bots' names in one column."""

import csv
import io
import json
import unicodedata
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.limits import folded
from barpoint_server.entrant_names import check_new_name
from barpoint_server.formats.text_files import open_file, where

_HEADINGS = frozenset(
    word + ending for word in ("name", "bot", "team") for ending in ("", "s", " name", "name")
)
_TOTALS = ("total", "totals", "grand total")
_DELIMITERS = ",;\t|"


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_roster(path: str, column: str = "") -> list[str]:
    """The names under the heading `column`, or else under a usual one. Raises InputError."""
    headings = frozenset([_as_heading(column)]) if column else _HEADINGS
    header, *rows = _table(path, headings, may_be_bare=not column)
    columns = [n for n, cell in enumerate(header.cells) if _as_heading(cell) in headings]
    if len(columns) > 1:
        choices = " or ".join(quoted(header.cells[n]) for n in columns)
        raise InputError(
            f"{where(path, header.line)}: the names could be under {choices}: "
            "choose one with --column, or rename the other"
        )
    lines: dict[str, int] = {}
    names = []
    for row in rows:
        try:
            name = _name_in(row, header, columns[0], headings)
            if (first := lines.setdefault(folded(name), row.line)) != row.line:
                raise InputError(f"the name {quoted(name)} is also on line {first}")
        except InputError as error:
            raise InputError(f"{where(path, row.line)}: {error}") from None
        names.append(name)
    if not names:
        raise InputError(f"{where(path, header.line)}: there are no names under this header")
    return names


def _name_in(row: _Row, header: _Row, column: int, headings: frozenset[str]) -> str:
    name = row.cells[column] if column < len(row.cells) else ""
    if any(row.cells[len(header.cells) :]):
        raise InputError(
            f"it has more cells than the header on line {header.line}: "
            "give each column a heading, and put quotes around a name with a comma"
        )
    if len(row.cells) == 1 < len(header.cells) and any(header.cells[1:]):
        raise InputError(f"{quoted(row.cells[0])} is alone in its row: fill the row, or remove it")
    if not name:
        raise InputError(f"there is no name under {quoted(header.cells[column])}")
    if _as_heading(name) in headings:
        raise InputError(f"{quoted(name)} looks like a second header, after line {header.line}")
    if folded(name).rstrip(":") in _TOTALS:
        raise InputError(f"{quoted(name)} looks like a row of totals: remove it")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise InputError(f"the name {quoted(name)} holds a line break or a control character")
    check_new_name(name)
    return name


def _table(path: str, headings: frozenset[str], *, may_be_bare: bool) -> list[_Row]:
    """The rows from the header on, split by the delimiter that gives it the most cells."""
    text = _text(path)
    tables = []
    for delimiter in _DELIMITERS:
        rows = _rows(path, text, delimiter)
        starts = (n for n, row in enumerate(rows) if headings & set(map(_as_heading, row.cells)))
        if (start := next(starts, None)) is not None:
            tables.append(rows[start:])
    if not tables and may_be_bare and (names := _bare_list(path, text)):
        return [_Row(0, ["name"]), *names]
    if not tables:
        wanted = quoted(min(headings)) if len(headings) == 1 else "name, bot or team"
        raise InputError(
            f"{where(path, 1)}: no column is headed {wanted}: "
            "put that above the names, or give their heading with --column"
        )
    return max(tables, key=lambda rows: len(rows[0].cells))


def _bare_list(path: str, text: str) -> list[_Row]:
    """One name a line and no header. A first line that stands apart could be a title instead."""
    splits = [_rows(path, text, delimiter) for delimiter in _DELIMITERS]
    if any(any(row.cells[1:]) for rows in splits for row in rows):
        return []
    rows = min(splits, key=lambda rows: sum(len(row.cells[0]) for row in rows))
    return [] if len(rows) > 1 and rows[1].line > rows[0].line + 1 else rows


def _rows(path: str, text: str, delimiter: str) -> list[_Row]:
    """Those that are not empty."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(_Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{where(path, line)} is not CSV: {error}") from None
    return [row for row in rows if any(row.cells)]


def _text(path: str) -> str:
    with open_file(path) as file:
        data = file.read()
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook: save it as CSV")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError:
        text = data.decode("cp1252", "replace")  # Excel's plain "CSV" on Windows
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"{where(path, line)} has a damaged letter: save the file as CSV UTF-8")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _as_heading(cell: str) -> str:
    return folded(cell.replace("_", " ").replace("-", " "))
