"""What holds for a database in a file."""

import contextlib
import os
import sqlite3

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.writer import Writer
from tests.support.scribe import Scribe


@pytest.fixture
def path(tmp_path):
    return tmp_path / "matches.db"


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


def foreign(path):
    execute(path, "CREATE TABLE matches (brand TEXT)")


def newer(path):
    Database(str(path), create=True).close()
    execute(path, "UPDATE barpoint_version SET version_num = '999'")


def cut_short(path):
    Database(str(path), create=True).close()
    os.truncate(path, 5000)


def text(path):
    path.write_text("some notes\n" * 100)


def one_byte(path):
    path.write_text("x")


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("create", [False, True])
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (foreign, "not a Barpoint database, as it has the table 'matches'"),
        (newer, "upgrade Barpoint"),
        (cut_short, "malformed"),
        (text, "not a database"),
        (one_byte, "not a Barpoint database"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_untouched(path, make, words, create):
    make(path)
    before = files(path.parent)
    with pytest.raises(InputError, match=f"matches.db.*{words}"):
        Database(str(path), create=create)
    assert files(path.parent) == before


def test_reading_neither_makes_a_database_nor_fills_an_empty_file(path):
    with pytest.raises(InputError, match="there is no database"):
        Database(str(path))
    assert files(path.parent) == {}
    path.touch()
    with pytest.raises(InputError, match="is empty"):
        Database(str(path))
    assert files(path.parent) == {path.name: b""}


@pytest.mark.parametrize(
    ("location", "words"),
    [
        ("", "needs a path"),
        (":memory:", "needs a path"),
        (".", "is a folder"),
        ("missing/a.db", "there is no folder"),
        ("~no-such-user/a.db", "there is no folder"),
    ],
)
def test_a_place_that_cannot_hold_a_database_is_refused(tmp_path, monkeypatch, location, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=words):
        Database(location, create=True)
    assert files(tmp_path) == {}


@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
def test_a_path_is_taken_as_it_is_written(tmp_path, prefix):
    name = "50% of ?mode=ro #1.db"
    Database(f"{prefix}{tmp_path / name}", create=True).close()
    assert list(files(tmp_path)) == [name]


def test_by_default_a_commit_waits_for_the_disk(path):
    with Database(str(path), create=True) as database, database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2  # FULL
        assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_only_a_referees_writer_makes_checkpoints(path):
    with (
        Database(str(path), create=True) as database,
        contextlib.closing(Writer(database, served=True)) as writer,
    ):
        size = path.stat().st_size
        with database.writing() as connection:
            connection.exec_driver_sql("INSERT INTO events VALUES (0, 1, zeroblob(5000000))")
        assert path.stat().st_size == size
        writer.commit([Scribe("m1").start()])
        assert path.stat().st_size > 5_000_000


def test_a_lock_stops_other_writers_and_no_reader(path):
    with Database(str(path), create=True) as database:
        writer, scribe = Writer(database, served=True), Scribe("m1")
        writer.commit([scribe.start()])
        with database.writing(), Database(str(path)) as reader:
            assert MatchReader(reader).find("last") == "m1"
            with pytest.raises(StoreError, match="locked"):
                writer.commit([scribe.move()])
        writer.close()


def test_a_new_database_keeps_its_dice_secrets_from_other_users(path):
    with Database(str(path), create=True):
        modes = {file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    assert modes == {0o600}


def test_any_writer_notices_by_its_last_commit_that_the_file_is_gone(tmp_path):
    path = tmp_path / "store.db"
    with (
        Database(str(path), create=True, durable=False) as database,
        contextlib.closing(Writer(database, served=False)) as writer,
    ):
        writer.commit([Scribe("m1").start()])
        path.unlink()
        with pytest.raises(StoreError, match="was deleted"):
            writer.commit([])
    (rescued,) = tmp_path.glob("store.db.rescued-*")
    with Database(str(rescued)) as database:
        assert MatchReader(database).find("m1") == "m1"


def test_a_commit_of_many_matches_writes_under_a_kilobyte_for_each(path):
    scribes = [Scribe(f"m{number}", variant="backgammon") for number in range(200)]
    with (
        Database(str(path), create=True, durable=False) as database,
        contextlib.closing(Writer(database, served=False)) as writer,
        contextlib.closing(sqlite3.connect(path)) as other,
    ):
        writer.commit([scribe.start() for scribe in scribes])
        for _ in range(20):
            writer.commit([scribe.move() for scribe in scribes])
        other.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        writer.commit([scribe.move() for scribe in scribes])
        _, pages, _ = other.execute("PRAGMA wal_checkpoint").fetchone()
        (page_bytes,) = other.execute("PRAGMA page_size").fetchone()
    assert 0 < pages * page_bytes < 1024 * len(scribes)
