"""The played database that the tests of the commands share."""

import contextlib

import pytest

from tests.support.played import Played


@pytest.fixture(scope="session")
def played(tmp_path_factory):
    with contextlib.closing(Played(tmp_path_factory.mktemp("played"))) as made:
        yield made
