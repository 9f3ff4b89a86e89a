"""A roster: a table of bots, teams or students, from which the names are taken."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.limits import folded
from barpoint_server.files.csv_table import CsvFile, Row, Table, as_heading
from barpoint_server.store.tokens import check_new_name
from barpoint_server.support.text_files import where

_FIRST_NAMES = frozenset(("first name", "firstname", "given name", "forename"))
_LAST_NAMES = frozenset(("last name", "lastname", "surname", "family name"))
_Layout = tuple[frozenset[str], ...]  # for each part of a name, the headings that it may have


def _headings(*words: str) -> frozenset[str]:
    return frozenset(word + ending for word in words for ending in ("", "s", " name", "name"))


_BOT_HEADINGS = _headings("name", "bot", "team")
_TEAMS: _Layout = (_headings("team", "group"),)
_STUDENTS: _Layout = (_headings("student") | {"full name"},)
_OTHERS: _Layout = (_headings("group", "login", "user"),)
_USUAL: list[_Layout] = [  # the first that fits is used
    (_BOT_HEADINGS,),
    _STUDENTS,
    (_FIRST_NAMES, _LAST_NAMES),
    _OTHERS,
]
# As in "Project group" or "group_name", but not "Team captain".
_MEANS_A_TEAM = re.compile(r"\b(team|group|squad)s? ?(name|id|code|number|no)?\W*$")
_NO_TEAM = ("-", "n/a", "#n/a", "no group", "no team", "not in a group")
_TOTALS = ("total", "totals", "grand total")


def read_roster(
    path: str, column: str = "", *, teams: bool = False, tell: Callable[[str], None] = print
) -> list[str]:
    """The names under the heading `column`, or else under a usual one. Raises InputError.

    With `teams`, or under a heading that means one, a name may be repeated or missing. `tell` is
    given a line for each row that was skipped, and one for the teams.
    """
    table, columns = _find_names(path, column, teams)
    heading = table.header.cells[columns[0]]
    teams = teams or bool(_MEANS_A_TEAM.search(as_heading(heading)))
    gradebook = Gradebook(table.header)
    only_names = len(table.header.cells) == 1 and as_heading(heading) in _BOT_HEADINGS
    skipped = {row.line: "it is above the header" for row in table.title}
    first_rows: dict[str, tuple[str, int]] = {}  # each name and its line, by the folded name
    for row in table.rows:
        name = " ".join(filter(None, (gradebook.text_of(row.cell(n)) for n in columns)))
        try:
            if reason := not only_names and gradebook.why_no_student(row):
                skipped[row.line] = reason
                continue
            _check_shape(row, table.header)
            if teams and (not name or (len(row.cells) > 1 and folded(name) in _NO_TEAM)):
                skipped[row.line] = f"{quoted(next(filter(None, row.cells)))} is in no team"
                continue
            _check_name(name, table.header, columns[0])
            _, first = first_rows.setdefault(folded(name), (name, row.line))
            if first != row.line and not teams:
                raise InputError(
                    f"the name {quoted(name)} is also on line {first}: tell them apart, "
                    "with --column if need be, or give --teams if they are one team"
                )
        except InputError as error:
            raise InputError(f"{where(path, row.line)}: {error}") from None
    if not first_rows:
        raise InputError(f"{where(path, table.header.line)}: there are no names under this header")
    for line, reason in skipped.items():
        tell(f"Skipped {where(path, line)}: {reason}.")
    members = len(table.title) + len(table.rows) - len(skipped)
    if members > len(first_rows):
        count = f"{len(first_rows):,} team{'s' * (len(first_rows) > 1)}"
        tell(f"{members:,} rows name {count} under {quoted(heading)}: each team gets one token.")
    return [name for name, _ in first_rows.values()]


def _find_names(path: str, column: str, teams: bool) -> tuple[Table, list[int]]:
    """The table, and the column of each part of a name."""
    file = CsvFile(path)
    usual = [_TEAMS, (_BOT_HEADINGS,)] if teams else _USUAL
    for layout in [(frozenset([as_heading(column)]),)] if column else usual:
        table = file.table(partial(_has, layout))
        # In a bare list, such a word could be one of the names.
        if table and not (layout in (_STUDENTS, _OTHERS) and table.title and file.bare_list()):
            return table, [_only_column(path, table.header, headings) for headings in layout]
    if not column and (rows := file.bare_list()):
        return Table([], Row(0, ["name"]), rows), [0]
    wanted = quoted(column) if column else "team or group" if teams else "name, bot or team"
    raise InputError(
        f"{where(path, 1)}: no column is headed {wanted}: "
        "put that above the names, or give their heading with --column"
    )


def _has(layout: _Layout, row: Row) -> bool:
    found = set(map(as_heading, row.cells))
    return all(headings & found for headings in layout)


def _only_column(path: str, header: Row, headings: frozenset[str]) -> int:
    columns = [n for n, cell in enumerate(header.cells) if as_heading(cell) in headings]
    if len(columns) > 1:
        choices = " or ".join(quoted(header.cells[n]) for n in columns)
        raise InputError(
            f"{where(path, header.line)}: the names could be under {choices}: "
            "choose one with --column, or rename the other"
        )
    return columns[0]


def _check_shape(row: Row, header: Row) -> None:
    if list(map(as_heading, row.cells)) == list(map(as_heading, header.cells)):
        raise InputError(f"it looks like a second header, after line {header.line}")
    if any(row.cells[len(header.cells) :]):
        raise InputError(
            f"it has more cells than the header on line {header.line}: "
            "give each column a heading, and put quotes around a name with a comma"
        )
    if len(row.cells) == 1 < len(header.cells) and any(header.cells[1:]):
        raise InputError(f"{quoted(row.cells[0])} is alone in its row: fill the row, or remove it")


def _check_name(name: str, header: Row, column: int) -> None:
    if not name:
        raise InputError(f"there is no name under {quoted(header.cells[column])}")
    headings = {as_heading(name), as_heading(header.cells[column])}
    if len(headings) == 1 or headings <= _BOT_HEADINGS:
        raise InputError(f"{quoted(name)} looks like a second header, after line {header.line}")
    if folded(name).rstrip(":") in _TOTALS:
        raise InputError(f"{quoted(name)} looks like a row of totals: remove it")
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise InputError(f"the name {quoted(name)} holds a line break or a control character")
    check_new_name(name)


_LABELS = frozenset(
    (
        *("points possible", "possible points", "max points", "maximum points"),
        *("class average", "overall average", "due date", "manual posting"),
    )
)
_SHORT_LABELS = frozenset(("date", "points", "average", "mean", "median"))  # a bot may be one
_CANVAS_IDS = frozenset(("id", "sis user id", "sis login id"))
_TEST_STUDENTS = frozenset(("student, test", "test student"))


class Gradebook:
    """Any table, which its header may show to be a gradebook."""

    def __init__(self, header: Row) -> None:
        headings = list(map(as_heading, header.cells))
        self._is_canvas = {"student", "id"} <= set(headings) or "sis login id" in headings
        self._is_brightspace = "end of line indicator" in headings
        self._name_parts = [n for n, h in enumerate(headings) if h in _FIRST_NAMES | _LAST_NAMES]
        # Canvas translates its labels, but only a student's row has anything in these columns.
        ids = [n for n, heading in enumerate(headings) if heading in _CANVAS_IDS]
        self._ids = ids if self._is_canvas and len(ids) > 1 else []

    def why_no_student(self, row: Row) -> str | None:
        """What the row is, if it is not a student's."""
        label = next(filter(None, row.cells))
        has_half_a_name = not all(map(row.cell, self._name_parts))
        if (
            folded(label) in _LABELS
            or (folded(label) in _SHORT_LABELS and has_half_a_name)
            or (self._ids and not any(map(row.cell, self._ids)))
        ):
            return f"{quoted(label)} is not a student"
        for cell in row.cells:
            is_canvas_test = self._is_canvas and folded(cell) in _TEST_STUDENTS
            if is_canvas_test or cell.lower().endswith("_previewuser"):  # Blackboard's
                return f"{quoted(cell)} is the gradebook's test student"
        return None

    def text_of(self, cell: str) -> str:
        """Brightspace puts # before a username or an id."""
        return cell.removeprefix("#") if self._is_brightspace else cell
