"""Reading a TOML file that a person wrote, with errors that give the line."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from barpoint_referee.errors import InputError, quoted
from barpoint_server.support.text_files import read_text, split_lines

LARGEST_BYTES = 128 * 1024

_KEY = r"""(?:[\w.\- \t]|"[^"]*"|'[^']*')+"""
_BARE_OR_QUOTED = r"""[A-Za-z0-9_.-]+|"[^"]*"|'[^']*'"""
_CURLY_QUOTES = re.compile("[\u2018-\u201f\u00ab\u00bb]")
_ODD_SPACE = re.compile(r"[^\S \t]")


class TomlFile:
    """A file's tables, with the lines that they were written on."""

    def __init__(self, path: str, data: bytes | None = None) -> None:
        """Given `data`, nothing is opened, and `path` is only what errors call it."""
        self.path = path
        self._lines = split_lines(read_text(path, LARGEST_BYTES, data))
        try:
            self.tables = tomllib.loads("\n".join(self._lines) + "\n")
        except tomllib.TOMLDecodeError as error:
            raise self._syntax_error(str(error)) from None
        except (RecursionError, ValueError):
            raise self.error("it has too long a number, or too many brackets") from None

    def error(self, cause: str, *keys: str) -> InputError:
        """An error at the line of a key, or else of the nearest table around it."""
        placed = list(self._placed_keys())
        for length in range(len(keys), 0, -1):
            for number, path in placed:
                if path[:length] == keys[:length]:
                    return InputError(f"{self.path}, line {number}: {cause}")
        return InputError(f"{self.path}: {cause}")

    def _placed_keys(self) -> Iterator[tuple[int, tuple[str, ...]]]:
        """tomllib keeps no line numbers, so each line's key is read again by itself."""
        table: tuple[str, ...] = ()
        for number, line in enumerate(self._lines, start=1):
            if header := re.match(rf"\s*\[+({_KEY})\]", line):
                table = _parts(header[1])
                yield number, table
            elif key := re.match(f"({_KEY})=", line):
                yield number, table + _parts(key[1])

    def _syntax_error(self, message: str) -> InputError:
        cause, _, place = message.rpartition(" (at ")
        if not (found := re.match(r"line (\d+)", place)):
            return self.error("a quote or a bracket is never closed")
        advice = _advice(self._lines[int(found[1]) - 1].strip(" \t"), cause)
        return InputError(f"{self.path}, line {found[1]}: {advice}")


def _parts(key: str) -> tuple[str, ...]:
    """The parts of a dotted key, without their quotes."""
    try:
        table: Any = tomllib.loads(f"{key} = 0")
    except tomllib.TOMLDecodeError:  # a line inside a long text, which only looks like a key
        return ()
    parts = []
    while table:
        ((part, table),) = table.items()
        parts.append(part)
    return tuple(parts)


def _advice(line: str, cause: str) -> str:
    """What to do about a line that is not TOML."""
    key, equals, value = (part.strip(" \t") for part in line.partition("="))
    if cause.startswith(("Cannot overwrite", "Cannot declare")):
        return f"{quoted(key)} is given twice"
    unquoted = re.sub(r"""("[^"]*"|'[^']*')""", "", line)  # any character may be in a text
    if _CURLY_QUOTES.search(unquoted):
        return 'write straight quotes ("), not curly ones'
    if _ODD_SPACE.search(unquoted):
        return "it holds a no-break space or the like: type a plain space"
    if not (equals or line.startswith("[")):
        return f"cannot read {quoted(line)}: write KEY = VALUE, or start a comment with #"
    if equals and not re.fullmatch(_BARE_OR_QUOTED, key):
        return f"put {quoted(key)} in quotes: it has more than a-z, digits, - and _"
    if "\\" in value:
        return "a backslash needs single quotes around its text"
    if re.match(r"\d{4}-\d\d?-\d", value):
        return (
            f"cannot read the time {quoted(value)}: write it in full, as 2027-02-01T18:00:00+01:00"
        )
    if equals and not value.startswith(('"', "'", "[", "{")):
        return (
            f"cannot read the value {quoted(value)}: "
            "write text in quotes, a plain number, or true or false in lower case"
        )
    if cause.startswith("Illegal character '\\n'"):
        return "a quote is never closed"
    return f"cannot read {quoted(line)}: {cause[0].lower()}{cause[1:]}"
