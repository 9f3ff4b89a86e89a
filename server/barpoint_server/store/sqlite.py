"""A database in a SQLite file."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import sqlalchemy as sa

from barpoint_referee.errors import InputError
from barpoint_server.store.backend import LOCK_WAIT_SECONDS, WRITER_LOCK_WAIT_MS

_SMALLEST_PAGE_BYTES = 512
# A commit writes whole pages for its few events, so this saves 6% of a decision on pipes.
_PAGE_BYTES = 1024
_WAL_BYTES = 4 * 2**20  # between checkpoints, as SQLite would have it
_WAL_BYTES_NOT_DURABLE = 64 * 2**20  # checkpoints are then the only waits for the disk


class Sqlite:
    """The Backend for SQLite."""

    # Or SQLite copies each page first, to undo the statement alone. That saves 2% of a decision.
    insert = "INSERT OR ROLLBACK"
    placeholder = "?"

    def __init__(self, path: Path, *, create: bool, durable: bool) -> None:
        _check(path, create)
        self._durable = durable
        self.name = str(path)
        self.location = str(path.absolute())
        self.engine = self.read_engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_WAIT_SECONDS},
            hide_parameters=True,
        )

        @sa.event.listens_for(self.engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, fsync stops at the disk's cache
            # Before 3.51.3, a checkpoint that closely follows another connection's can lose a
            # commit (the "WAL-reset bug"). So only a referee's writer makes them, or the last
            # connection as it closes.
            connection.execute("PRAGMA wal_autocheckpoint = 0")

    def tables(self, connection: sa.Connection) -> list[str]:
        inspector = sa.inspect(connection)
        return inspector.get_table_names() + inspector.get_view_names()

    def set_up(self, connection: sa.Connection) -> None:
        """Let others read while we write."""
        connection.exec_driver_sql(f"PRAGMA page_size = {_PAGE_BYTES}")  # if it is still empty
        give_up_at = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                return
            except sa.exc.OperationalError as error:
                # SQLite does not wait for this lock when two processes ask for it at once.
                if "locked" not in str(error.orig) or time.monotonic() > give_up_at:
                    raise
                time.sleep(0.02)

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def set_up_writer(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {WRITER_LOCK_WAIT_MS}")
        page = connection.exec_driver_sql("PRAGMA page_size").scalar_one()
        pages = (_WAL_BYTES if self._durable else _WAL_BYTES_NOT_DURABLE) // page
        connection.exec_driver_sql(f"PRAGMA wal_autocheckpoint = {pages}")

    def lock_writer(self, connection: sa.Connection) -> None:
        """The first write takes the lock by itself, which saves 5% of a decision."""

    def allow_long_work(self, connection: sa.Connection) -> None:
        """There is no time limit."""

    def cause(self, error: BaseException | None) -> str:
        return str(error)

    def refuse_writes(self) -> None:
        self.engine.dispose()

        @sa.event.listens_for(self.engine, "connect")
        def configure(connection: sqlite3.Connection, _: object) -> None:
            connection.execute("PRAGMA query_only = ON")


def is_read_only(path: Path) -> bool:
    """Whether a file or its folder cannot be written."""
    path = path.resolve()
    return not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


@contextlib.contextmanager
def temporary_copy(path: Path) -> Iterator[Sqlite]:
    with tempfile.TemporaryDirectory(prefix="barpoint-") as folder:
        copy, log = Path(folder, "copy.db"), Path(f"{path.resolve()}-wal")
        try:
            shutil.copyfile(path, copy)
            if log.exists():
                shutil.copyfile(log, f"{copy}-wal")
        except OSError as error:
            raise InputError(f"cannot read a copy of {path}: {error.strerror}") from None
        yield Sqlite(copy, create=False, durable=False)


def is_sqlite_file(path: str) -> bool:
    """Whether a path is a database. A pipe is not looked into, since that would eat its start."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _check(path: Path, create: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a database file, such as {path}/barpoint.db")
    # SQLite would take a file of one byte for an empty one, and write over it.
    if path.exists() and (not path.is_file() or 0 < path.stat().st_size < _SMALLEST_PAGE_BYTES):
        raise InputError(f"{path} is not a Barpoint database: name another with --db")
    if not path.exists() and not create:
        raise InputError(f"there is no database {path}: play a match first, or check --db")
    if not path.parent.is_dir():
        raise InputError(f"cannot create the database {path}: there is no folder {path.parent}")
    if not path.exists():
        with contextlib.suppress(OSError):  # SQLite then says what is wrong
            path.touch(0o600, exist_ok=False)  # it will hold the dice of running matches
