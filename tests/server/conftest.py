"""A database of each kind, for the tests of the store and of what reads it."""

import contextlib

import pytest

from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.writer import Writer


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """Where a new database can be made. Only test_sqlite.py may assume that it is a file."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "store.db")


@pytest.fixture
def database(location):
    with Database(location, create=True, durable=False) as opened:
        yield opened


@pytest.fixture
def reader(database):
    return MatchReader(database)


@pytest.fixture
def new_writer(database):
    """Makes writers, each of which stands for one referee."""
    with contextlib.ExitStack() as stack:
        yield lambda served=True: stack.enter_context(
            contextlib.closing(Writer(database, served=served))
        )


@pytest.fixture
def writer(new_writer):
    return new_writer()
