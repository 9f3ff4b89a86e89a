"""A tournament and a contest to publish, in SQLite unless a test says otherwise."""

import pytest

from barpoint_server.publish import site as site_module
from tests.server.publish.sites import Cup, play_on_ladder
from tests.support.contest import HEAD, StoredContest


@pytest.fixture
def location(tmp_path):
    return str(tmp_path / "store.db")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Where to publish. The page is a small one, since hashing the real one is most of the work."""
    (static := tmp_path / "static").mkdir()
    (static / "index.html").write_text(
        '<html lang="en">\n<meta charset="utf-8" />\n<div id="page">'
    )
    (static / "main.js").write_text("// the page\n")
    monkeypatch.setattr(site_module, "STATIC", static)
    return tmp_path / "site"


@pytest.fixture
def cup(database, writer):
    """A round robin of three matches, of which two are played."""
    (made := Cup(database, writer)).play(2)
    return made


@pytest.fixture
def contest(database, tmp_path):
    made = StoredContest(database, tmp_path, f'{HEAD}sign_up = "code"\ncode = "MARKER"\n')
    made.hand_in("owls", "# MARKER 1")
    made.hand_in("foxes", "# MARKER 2")
    play_on_ladder(made, "r1", ("owls", "foxes"))
    play_on_ladder(made, "r2", ("foxes", "random"))
    made.hand_in("owls", "# MARKER 3")
    play_on_ladder(made, "r3", ("random", "owls"))
    play_on_ladder(made, "r4", ("owls", "foxes"))
    return made
