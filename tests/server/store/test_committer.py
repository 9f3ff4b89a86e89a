"""A committer waits out a database that fails, keeps its commits in order, and holds a lease."""

import asyncio

import pytest
import structlog

from barpoint_server.store import committer as committer_module
from barpoint_server.store import schema
from barpoint_server.store.committer import Committer
from barpoint_server.store.reader import Selection
from tests.support.commands import wait_until
from tests.support.scribe import Scribe


def rename(database, old, new):
    with database.writing() as connection:
        connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")


def owners(database):
    with database.reading() as connection:
        return dict(connection.execute(schema.owners.select()).all())


@pytest.mark.parametrize("may_block", [True, False])
def test_commits_wait_in_order_until_the_database_works_again(
    database, reader, may_block, monkeypatch
):
    monkeypatch.setattr(committer_module, "_RETRY_SECONDS", 0.01)
    told, first = [], Scribe("m1")

    async def commit_through_a_fault():
        failed = asyncio.Event()
        committer = Committer(
            database,
            served=False,
            may_block=may_block,
            on_fault=lambda: (told.append("fault"), failed.set()),
            on_recovery=lambda: told.append("recovery"),
        )
        async with committer.running():
            await asyncio.to_thread(rename, database, "feed", "elsewhere")
            updates = first.start(), first.resign(), Scribe("m2").start()
            commits = asyncio.gather(*(committer.commit([update]) for update in updates))
            await failed.wait()
            assert "feed" in committer.fault
            await asyncio.to_thread(rename, database, "elsewhere", "feed")
            assert await commits == [set()] * 3
            assert not committer.fault

    with structlog.testing.capture_logs():
        asyncio.run(commit_through_a_fault())
    assert told == ["fault", "recovery"]
    assert list(reader.ids(Selection())) == ["m1", "m2"]
    assert reader.brief("m1").HasField("ended")


def test_an_idle_committer_renews_its_lease_and_gives_it_up_at_the_end(database, monkeypatch):
    for module in ("committer", "leases"):
        monkeypatch.setattr(f"barpoint_server.store.{module}.RENEW_SECONDS", 0.01)

    async def stay_idle():
        committer = Committer(database, served=True)
        async with committer.running():
            await asyncio.to_thread(wait_until, lambda: owners(database)[committer.lease.owner] > 2)

    asyncio.run(stay_idle())
    assert owners(database) == {}
