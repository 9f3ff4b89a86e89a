"""Noticing that a SQLite file is gone. SQLite itself goes on committing to a file with no name."""

import contextlib
import math
import sqlite3
import time
from pathlib import Path

from barpoint_server.store.database import Database, StoreError


class FileGuard:
    """A watch on the files of a SQLite database. For any other kind it does nothing."""

    def __init__(self, database: Database) -> None:
        self._seen_at = -math.inf
        self._name = database.name
        self._inodes: dict[Path, int] = {}
        self._connection: sqlite3.Connection | None = None
        self._loss = ""
        if database.engine.dialect.name != "sqlite":
            return
        self._path = Path(str(database.engine.url.database)).resolve()
        # Held open, so that SQLite never removes its log, and the data outlives the name.
        try:
            self._connection = sqlite3.connect(self._path, check_same_thread=False)
            self._connection.execute("PRAGMA schema_version").fetchall()
            self._connection.execute("PRAGMA fullfsync = ON")  # it may make the last checkpoint
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the database {self._name}: {error}") from None
        for file in (self._path, Path(f"{self._path}-wal")):
            if inode := _inode(file):
                self._inodes[file] = inode

    def check(self, trust_seconds: float = 0) -> None:
        """Raise StoreError unless what is committed now will be found under the database's name.

        It may trust a recent look, since a later one rescues what was committed meanwhile.
        """
        if (now := time.monotonic()) < self._seen_at + trust_seconds:
            return
        for file, inode in self._inodes.items():
            if _inode(file) != inode:
                self._seen_at = -math.inf
                self._loss = self._loss or (
                    f"the database {self._name} was deleted, moved or replaced: {self._rescue()}"
                )
                raise StoreError(self._loss)
        self._loss, self._seen_at = "", now

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _rescue(self) -> str:
        assert self._connection is not None
        copy = Path(f"{self._path}.rescued-{time.time_ns() // 1_000_000}")
        try:
            copy.touch(0o600, exist_ok=False)  # it holds the dice of running matches
            with contextlib.closing(sqlite3.connect(copy)) as target:
                self._connection.backup(target)
        except (OSError, sqlite3.Error) as error:
            return f"no copy could be saved ({error})"
        return f"all that it held is saved in {copy}"


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except OSError:
        return None
