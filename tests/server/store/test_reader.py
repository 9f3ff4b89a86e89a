import asyncio

import pytest

from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_server.store import log_follower as follower_module
from barpoint_server.store import reader as reader_module
from barpoint_server.store.log_follower import LogFollower
from barpoint_server.store.reader import NoSuchMatchError, Selection
from barpoint_server.store.schema import events
from tests.support.scribe import Scribe


@pytest.fixture
def finished(writer):
    scribe = Scribe("m1")
    for step in (scribe.start, scribe.move, scribe.resign):
        writer.commit([step()])
    return scribe.match


def test_a_match_is_found_by_its_id_its_start_or_as_the_last(writer, reader):
    writer.commit([Scribe(match_id).start() for match_id in ("abc2", "abd3", "a999")])
    assert [reader.find(t) for t in ("abc2", " ABD ", "last")] == ["abc2", "abd3", "a999"]
    with pytest.raises(InputError, match="give more of the id"):
        reader.find("ab")


@pytest.mark.parametrize("text", ["", "x", "%", "m_", "' OR 1=1 --", "m1\0"])
def test_other_text_finds_no_match(finished, reader, text):
    with pytest.raises(NoSuchMatchError):
        reader.find(text)


@pytest.mark.parametrize("name", ["a\0", "a\udcff", "a" * 257], ids=["NUL", "not UTF-8", "long"])
def test_a_filter_that_no_database_can_hold_is_bad_input(reader, name):
    with pytest.raises(InputError):
        reader.page(Selection(bot=name), 10)


def test_ids_come_oldest_first_across_queries_and_seats(writer, reader, monkeypatch):
    monkeypatch.setattr(reader_module, "_IDS_PER_QUERY", 2)
    pairs = [("ann", "bob"), ("bob", "ann"), ("bob", "cy")] * 3
    writer.commit([Scribe(f"m{n}", bots).start() for n, bots in enumerate(pairs)])
    assert list(reader.ids(Selection(bot="ann"))) == ["m0", "m1", "m3", "m4", "m6", "m7"]


def test_a_tournament_selects_only_its_matches(writer, reader):
    writer.commit([Scribe(f"m{n}", tournament=t).start() for n, t in enumerate(["cup", "", "c%"])])
    assert list(reader.ids(Selection(tournament="c%"))) == ["m2"]


def test_a_damaged_event_is_named(finished, reader, database):
    with database.writing() as connection:
        connection.execute(events.update().where(events.c.seq == 3).values(body=b"\xff"))
    with pytest.raises(LogError, match=r"m1.*3.*damaged"):
        reader.load("m1")


def test_a_watcher_does_not_wait_for_an_end_that_has_gone_missing(finished, reader, database):
    with database.writing() as connection:
        connection.execute(events.delete().where(events.c.seq == finished.seq))
    with pytest.raises(LogError, match="missing"):
        reader.public_events("m1", finished.seq - 1)


def test_watchers_get_a_log_that_is_longer_than_one_read(finished, reader, monkeypatch):
    monkeypatch.setattr(follower_module, "_EVENTS_PER_READ", 2)
    watch = LogFollower(reader)

    async def seqs(after):
        return [event.seq async for batch in watch.match("m1", after) for event in batch]

    async def watch_together():
        return await asyncio.gather(seqs(0), seqs(0), seqs(3))

    whole = list(range(1, finished.seq + 1))
    assert asyncio.run(watch_together()) == [whole, whole, whole[3:]]
    watch.close()


def test_the_largest_positions_that_a_call_can_give_are_past_the_end(finished, reader):
    assert reader.feed(10**18, 10) == ([], 10**18)
    assert len(reader.page(Selection(), 10, before=10**18).matches) == 1
    assert reader.public_events("m1", 2**32 - 1, 500) == ([], True)
