"""A book of openings: a text file with one position a line."""

import re
from collections.abc import Callable, Iterator

from barpoint_referee.errors import InputError
from barpoint_referee.rules.variant import Variant
from barpoint_referee.text.narration import counted
from barpoint_referee.tournament.book import MOST_OPENINGS
from barpoint_server.support.text_files import read_text, split_lines, where

LARGEST_BYTES = 4 * 1024 * 1024
_COMMENT = re.compile(r"(?:#|;|(?<!\S)//(?!\S)).*")  # a position ID may have // anywhere in it
_MATCH_ID = re.compile(r"\bmatch[ _]?id\b", re.IGNORECASE)
_POSITION_ID = re.compile(r"\bposition[ _]?id\b", re.IGNORECASE)


def read_book(path: str, variant: Variant, notify: Callable[[str], None]) -> list[str]:
    """Its positions as the referee writes them. Raises InputError with the line and the cause."""
    entries = list(_entries(read_text(path, LARGEST_BYTES)))
    if not 0 < len(entries) <= MOST_OPENINGS:
        raise InputError(
            f"{path} has {counted(len(entries), 'position')}, and a book has from 1 to "
            f"{MOST_OPENINGS:,}: write one a line"
        )
    openings = []
    for number, text in entries:
        try:
            openings.append(variant.read_opening(text))
        except InputError as error:
            raise InputError(f"{where(path, number)}: {error}") from None
    if count := sum(opening.had_more for opening in openings):
        notify(
            f"{path}: only the checkers are taken from an ID, so the dice, cube or score of "
            f"{counted(count, 'position')} are left out."
        )
    return [variant.notation.write(opening.position) for opening in openings]


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Each with its line's number. GNU Backgammon shows a match ID on a line of its own."""
    number, entry = 0, ""
    for line_number, line in enumerate(split_lines(text), start=1):
        if not (line := _COMMENT.sub("", line.replace("\ufeff", "")).strip()):
            continue
        if entry and _MATCH_ID.search(line) and not _POSITION_ID.search(line):
            entry += f" {line}"
            continue
        if entry:
            yield number, entry
        number, entry = line_number, line
    if entry:
        yield number, entry
