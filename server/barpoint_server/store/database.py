"""Opening a database: checking that it is ours, and bringing it up to date."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from barpoint_referee.errors import InputError, quoted
from barpoint_server.store import schema

_LOCK_WAIT_SECONDS = 10
_SMALLEST_PAGE_BYTES = 512


class StoreError(Exception):
    """The database cannot be read or written just now. The message is one line."""


class Database:
    """A Barpoint database at the current schema. Its methods block, and any thread may call."""

    def __init__(self, location: str, *, create: bool = False, durable: bool = True) -> None:
        """Open it, or raise InputError. Unless it is `durable`, a power cut can lose its end."""
        self.location = location
        self.path = _sqlite_path(location, create)
        self.name = str(self.path)
        self.engine = _sqlite_engine(self.path, durable)
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    @staticmethod
    def exists(location: str) -> bool:
        """Whether opening it would create no file."""
        text = location.removeprefix("sqlite:///")
        return "://" in text or _expanded(text).exists()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    @contextlib.contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection for queries. Each sees all that was committed before it."""
        with self.explained(), self.engine.connect() as connection:
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction that no other writer overlaps, so it may read and then write."""
        with self.explained(), self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into StoreError, without the statement and its secrets."""
        try:
            yield
        except sa.exc.DBAPIError as error:
            cause = " ".join(str(error.orig).split())
            raise StoreError(f"cannot use the database {self.name}: {cause}") from None

    def _prepare(self, create: bool) -> None:
        try:
            with self.reading() as connection:
                version = self._version(connection)
            if version == 0 and not create:
                raise InputError(f"{self.name} is empty: play a match first, or check --db")
            if create:
                self._use_write_ahead_log()
            if version < schema.VERSION:
                self._migrate()
        except StoreError as error:
            raise InputError(str(error)) from None

    def _version(self, connection: sa.Connection) -> int:
        inspector = sa.inspect(connection)
        tables = inspector.get_table_names() + inspector.get_view_names()
        if not tables:
            return 0
        found = ""
        if schema.VERSION_TABLE in tables:
            table = sa.table(schema.VERSION_TABLE, sa.column("version_num"))
            found = str(connection.scalar(sa.select(table)))
        if not found.isdecimal():
            raise InputError(f"{self.name} is not a Barpoint database: name another with --db")
        if int(found) > schema.VERSION:
            raise InputError(
                f"{self.name} has format {found}, and this version of Barpoint reads up to "
                f"format {schema.VERSION}: upgrade Barpoint"
            )
        if int(found) == schema.VERSION and (missing := schema.metadata.tables.keys() - tables):
            raise InputError(f"{self.name} is damaged: it has no table {min(missing)}")
        return int(found)

    def _use_write_ahead_log(self) -> None:
        """Let others read while we write."""
        give_up_at = time.monotonic() + _LOCK_WAIT_SECONDS
        while True:
            try:
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                return
            except StoreError as error:
                # SQLite does not wait for this lock when two processes ask for it at once.
                if "locked" not in str(error) or time.monotonic() > give_up_at:
                    raise
                time.sleep(0.02)

    def _migrate(self) -> None:
        from alembic import command, config  # slow to import, and seldom needed

        settings = config.Config()
        folder = str(Path(__file__).with_name("migrations"))
        settings.set_main_option("script_location", folder.replace("%", "%%"))
        with self.writing() as connection:
            settings.attributes["connection"] = connection
            command.upgrade(settings, "head")


def is_sqlite_file(path: str) -> bool:
    """Whether a path is a database. A pipe is not looked into, since that would eat its start."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def _expanded(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:  # no such user, so the ~ is part of the name
        return Path(text)


def _sqlite_path(location: str, create: bool) -> Path:
    text = location.removeprefix("sqlite:///")
    if "://" in text:
        scheme = quoted(text.partition("://")[0])
        raise InputError(f"unknown kind of database {scheme}: give the path of a SQLite file")
    if text.strip() in ("", ":memory:"):
        raise InputError("the database needs a path: every match is logged to a file")
    path = _expanded(text)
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
    return path


def _sqlite_engine(path: Path, durable: bool) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _LOCK_WAIT_SECONDS},
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")

    return engine
