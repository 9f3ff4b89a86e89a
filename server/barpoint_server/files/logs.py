"""The logs in a file, whether that is JSONL or `.mat`. Its content says which, and not its name."""

import io
import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from barpoint.v1 import event_pb2
from barpoint_server.files import jsonl
from barpoint_server.files.mat_import import MatError, import_match
from barpoint_server.files.mat_text import is_mat, parse_mat
from barpoint_server.support.text_files import lines_in, name_of, open_input, read_text

LARGEST_MAT_BYTES = 1024 * 1024  # some 700 games


def logs_in(
    path: str, on_fault: Callable[[MatError], None] | None = None
) -> Iterator[list[event_pb2.Event]]:
    """Each match's events. Raises InputError if the file cannot be read.

    A `.mat` match that breaks the rules has no log. It raises MatError, or goes to `on_fault`.
    """
    with open_input(path) as file:
        head = file.read(LARGEST_MAT_BYTES + 1)
        if not _begins_a_mat_file(head):
            yield from jsonl.logs_from(
                lines_in(io.BufferedReader(_Rewound(head, file)), path), path
            )
            return
    for written in parse_mat(read_text(name_of(path), LARGEST_MAT_BYTES, head), path):
        try:
            yield import_match(written, path)
        except MatError as fault:
            if on_fault is None:
                raise
            on_fault(fault)


def _begins_a_mat_file(head: bytes) -> bool:
    text = head.decode(json.detect_encoding(head), "replace")  # as JSONL would be read
    return not text.lstrip().startswith("{") and is_mat(text)


class _Rewound(io.RawIOBase):
    """A file from its start again, though it may be a pipe."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        room = memoryview(buffer)
        data = self._head.read(len(room)) or self._rest.read(len(room))
        room[: len(data)] = data
        return len(data)
