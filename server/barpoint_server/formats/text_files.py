"""Reading text as people really save it."""

import contextlib
import io
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from barpoint_referee.errors import InputError

STDIN = "-"
LONGEST_LINE = 1024 * 1024


def numbered_lines(path: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, of a file or of stdin, in any encoding that JSON may have."""
    with contextlib.nullcontext(sys.stdin.buffer) if path == STDIN else open_file(path) as binary:
        buffered = cast(io.BufferedReader, binary)
        text = io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)), "surrogateescape")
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
    return f"{'the input' if path == STDIN else path}, line {line}"


def open_file(path: str) -> BinaryIO:
    """Open a file that a person named, or raise InputError."""
    try:
        return Path(os.path.expanduser(path)).open("rb")  # noqa: PTH111  # Path's can raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
