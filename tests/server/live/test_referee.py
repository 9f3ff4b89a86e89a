"""The referee's own commits."""

import asyncio

import pytest
import sqlalchemy as sa
import structlog

from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_server.live.referee import Referee
from barpoint_server.store import committer
from barpoint_server.store.reader import Selection


@pytest.mark.parametrize("served", [True, False])
def test_the_events_of_all_matches_go_in_one_commit(reader, database, served, monkeypatch):
    monkeypatch.setattr(committer, "RENEW_SECONDS", 3600)  # a renewal is a commit too
    terms, commits = Terms(make_variant("grasshopper")), []
    sa.event.listen(database.engine, "commit", commits.append)

    async def create_matches():
        referee = Referee(database, served=served)
        async with referee.running():
            commits.clear()
            matches = [referee.create(terms, Lineup(("ann", "bob"))) for _ in range(20)]
            await referee.drain()
            return len(commits), [live.stored_seq for live in matches]

    with structlog.testing.capture_logs():
        assert asyncio.run(create_matches()) == (1, [1] * 20)
    assert len(list(reader.ids(Selection()))) == 20
