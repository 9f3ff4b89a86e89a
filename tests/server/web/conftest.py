"""One referee, with its page, on which each test has matches of its own."""

import pytest

from tests.support.host import hosting


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("web")) as made:
        made.url = made.process.url
        yield made
