"""Reading text as people really save it."""

import contextlib
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from barpoint_referee.errors import InputError

STDIN = "-"
LONGEST_LINE = 1024 * 1024
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the last is what Excel's plain CSV is on Windows


def decode(data: bytes, path: str) -> str:
    """The text of a whole file, in the first encoding that fits. Raises InputError."""
    import charset_normalizer  # slow to import

    # Names look like noise to its scoring, which would take some UTF-8 for Windows-1252.
    fitting = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    best = min(fitting, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if best is None or "\0" in str(best):
        raise InputError(f"{path} is not UTF-8, UTF-16 or Windows-1252 text: save it as UTF-8")
    return str(best)


def read_text(path: str, largest: int, data: bytes | None = None) -> str:
    """A whole file of at most so many bytes, unless its `data` is given. Raises InputError."""
    if data is None:
        with open_file(path) as file:
            data = file.read(largest + 1)
    if len(data) > largest:
        raise InputError(f"{path} is over the limit of {largest // 1024:,} KiB")
    return decode(data, path)


def split_lines(text: str) -> list[str]:
    """Broken where an editor would, so that their numbers agree. `splitlines` breaks at more."""
    return re.split(r"\r\n|\r|\n", text)


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, of a file or of stdin, in any encoding that JSON may have."""
    with open_input(path) as binary:
        yield from lines_in(cast(io.BufferedReader, binary), path)


def lines_in(file: io.BufferedReader, path: str) -> Iterator[tuple[int, str]]:
    """The same, of a file that is open."""
    text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape")
    number = 0
    try:
        while line := text.readline(LONGEST_LINE + 1):
            number += 1
            if len(line) > LONGEST_LINE:
                raise InputError(f"{where(path, number)} is over {LONGEST_LINE:,} characters")
            line.encode()  # fails on a bad byte here, where its line is known
            if line := line.strip().lstrip("\ufeff"):  # joined files have a BOM in the middle
                yield number, line
    except UnicodeError:
        raise InputError(f"{where(path, max(number, 1))} is not UTF-8 text") from None
    finally:
        text.detach()


def where(path: str, line: int) -> str:
    return f"{name_of(path)}, line {line}"


def name_of(path: str) -> str:
    return "the input" if path == STDIN else path


def open_input(path: str) -> contextlib.AbstractContextManager[BinaryIO]:
    """A file, or stdin, which then stays open."""
    return contextlib.nullcontext(sys.stdin.buffer) if path == STDIN else open_file(path)


def open_file(path: str) -> BinaryIO:
    """Open a file that a person named, or raise InputError."""
    try:
        return Path(os.path.expanduser(path)).open("rb")  # noqa: PTH111  # Path's can raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
