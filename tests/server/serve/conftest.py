"""Servers that share one database."""

import contextlib

import pytest

from tests.support.host import Host


@pytest.fixture
def serve(shell):
    """Starts referees on one database."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(Host(shell, *arguments)))


@pytest.fixture
def db(shell):
    return shell.folder / "barpoint.db"
