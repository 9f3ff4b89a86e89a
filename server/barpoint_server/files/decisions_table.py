"""The table of decisions, as CSV or Parquet. Both are written as the matches are read."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import islice
from typing import BinaryIO, TextIO

from barpoint.v1 import event_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.text.decisions import COLUMNS, Row, decision_rows
from barpoint_server.files.results_csv import as_text

Logs = Iterable[Sequence[event_pb2.Event]]  # each has passed a replay

_USERS_TEXT = ("tournament", "bot", "opponent", "comment")
_ROWS_A_GROUP = 50_000


def write_csv(logs: Logs, file: TextIO) -> None:
    file.write(",".join(COLUMNS) + "\n")
    writer = csv.DictWriter(file, list(COLUMNS), lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in _rows(logs):
        flags = {key: int(cell) for key, cell in row.items() if isinstance(cell, bool)}
        writer.writerow(row | flags | {key: as_text(row[key]) for key in _USERS_TEXT})


def check_parquet(file: BinaryIO) -> None:
    if not find_spec("pyarrow"):
        raise InputError("Parquet needs PyArrow: install Barpoint with its extra, barpoint[learn]")
    if file.isatty():
        raise InputError("Parquet is not for a terminal: add > decisions.parquet")


def write_parquet(logs: Logs, file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema, rows = pa.schema({name: types[kind] for name, kind in COLUMNS.items()}), _rows(logs)
    with ParquetWriter(file, schema, compression="zstd") as writer:
        while group := list(islice(rows, _ROWS_A_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))


def _rows(logs: Logs) -> Iterator[Row]:
    for log in logs:
        yield from decision_rows(log)
