"""A table as a spreadsheet saves it: any usual separator, and perhaps a title above its header."""

import csv
import io
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from barpoint_referee.errors import InputError
from barpoint_referee.limits import folded
from barpoint_server.support.text_files import decode, open_file, where

_DELIMITERS = ",;\t|"


class Row(NamedTuple):
    """The cells of one row, with its line in the file."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Empty if the row is too short."""
        return self.cells[column] if column < len(self.cells) else ""


class Table(NamedTuple):
    """A file's rows, sorted around its header."""

    title: list[Row]  # the rows above the header
    header: Row
    rows: list[Row]


class CsvFile:
    """A file's rows under each separator, until its header shows which is meant."""

    def __init__(self, path: str) -> None:
        """Raises InputError."""
        text = _read_text(path)
        self._splits = [_rows(path, text, delimiter) for delimiter in _DELIMITERS]

    def table(self, is_header: Callable[[Row], object]) -> Table | None:
        """Split by the separator that gives its header the most cells."""
        tables = []
        for rows in self._splits:
            if (at := next((n for n, row in enumerate(rows) if is_header(row)), None)) is not None:
                tables.append(Table(rows[:at], rows[at], rows[at + 1 :]))
        return max(tables, key=lambda table: len(table.header.cells), default=None)

    def bare_list(self) -> list[Row]:
        """One cell a line and no header. A first line that stands apart could be a title."""
        if any(any(row.cells[1:]) for rows in self._splits for row in rows):
            return []
        rows = min(self._splits, key=lambda rows: sum(len(row.cells[0]) for row in rows))
        return [] if len(rows) > 1 and rows[1].line > rows[0].line + 1 else rows


def as_heading(cell: str) -> str:
    """The same for `Team_Name` and `team name`."""
    return folded(cell.replace("_", " ").replace("-", " "))


def _rows(path: str, text: str, delimiter: str) -> list[Row]:
    """Those that are not empty."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{where(path, line)} is not CSV: {error}") from None
    return [row for row in rows if any(row.cells)]


def _read_text(path: str) -> str:
    with open_file(path) as file:
        data = file.read()
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook: save it as CSV")
    text = decode(data, path)
    if "\ufffd" in text:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"{where(path, line)} has a damaged letter: type it again")
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")
