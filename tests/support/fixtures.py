"""Fixtures that every test may use."""

import contextlib

import pytest

from tests.support.commands import Shell
from tests.support.postgres import PostgresServer
from tests.support.raw_bot import RawBot


@pytest.fixture
def shell(tmp_path):
    with contextlib.closing(Shell(tmp_path)) as made:
        yield made


@pytest.fixture
def connect():
    """Makes RawBots, and closes them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(
            contextlib.closing(RawBot(*args, **kwargs))
        )


@pytest.fixture(scope="session")
def postgres():
    with contextlib.closing(PostgresServer()) as server:
        server.start()
        yield server


@pytest.fixture
def postgres_url(postgres):
    """An empty database. The URL holds the password."""
    return postgres.emptied()
