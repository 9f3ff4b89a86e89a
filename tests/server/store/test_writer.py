"""Appending to logs: whole or not at all, safe to repeat, and by one writer at a time."""

import pytest
import sqlalchemy as sa

from barpoint_referee.match.results import result_of
from barpoint_server.store.claims import Claims
from barpoint_server.store.database import StoreError
from barpoint_server.store.reader import Selection
from barpoint_server.verify.verdict import verify_stored
from tests.support.scribe import SECRET, Scribe


def seqs(reader, match_id):
    return [event.seq for event in reader.load(match_id).events]


def feed(reader):
    return [(event.match_id, event.WhichOneof("kind")) for event in reader.feed(0, 100)[0]]


def test_a_match_is_read_back_with_its_secret_and_its_result(writer, reader):
    scribe = Scribe("m1", tournament="cup")
    for step in (scribe.start, scribe.move, scribe.resign):
        assert writer.commit([step()]) == set()
    assert seqs(reader, "m1") == list(range(1, scribe.match.seq + 1))
    assert reader.load("m1").secret == SECRET
    assert reader.results("cup") == [result_of(scribe.match)]
    assert verify_stored(reader, ["m1"]).faults == []


def test_a_commit_that_fails_stores_nothing_and_can_be_tried_again(writer, reader, database):
    updates = [Scribe("m1").start(), Scribe("m2").start()]
    with database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE feed RENAME TO elsewhere")  # it is written last
    with pytest.raises(StoreError):
        writer.commit(updates)
    assert list(reader.ids(Selection())) == []
    with database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE elsewhere RENAME TO feed")
    assert writer.commit(updates) == set()
    assert feed(reader) == [("m1", "match_started"), ("m2", "match_started")]


def test_a_commit_whose_reply_was_lost_is_stored_once(writer, reader, database, monkeypatch):
    dialect, scribe = database.engine.dialect, Scribe("m1", request_id="r1")
    really_commit = dialect.do_commit

    def commit_and_fail(connection):
        really_commit(connection)
        raise dialect.loaded_dbapi.OperationalError("the connection was lost")

    for step in (scribe.start, scribe.move, scribe.resign):
        updates = [step()]
        with monkeypatch.context() as patch:
            patch.setattr(dialect, "do_commit", commit_and_fail)
            with pytest.raises(StoreError, match="connection was lost"):
                writer.commit(updates)
        assert writer.commit(updates) == set()
    assert seqs(reader, "m1") == list(range(1, scribe.match.seq + 1))
    assert feed(reader) == [("m1", "match_started"), ("m1", "match_ended")]


def test_the_second_writer_of_an_event_loses_that_match_and_no_other(new_writer, reader, database):
    first, second = new_writer(), new_writer()
    ours, theirs, other = Scribe("m1"), Scribe("m1"), Scribe("m2")
    first.commit([ours.start()])
    theirs.start()
    Claims(database, second.lease, served=True).claim_loose_matches(["m1"])
    second.commit([theirs.move(1)])
    log = reader.load("m1").events
    assert first.commit([ours.move(), other.start()]) == {"m1"}
    assert reader.load("m1").events == log
    assert feed(reader) == [("m1", "match_started"), ("m2", "match_started")]


def test_a_request_id_makes_one_match_across_writers(new_writer, reader):
    new_writer().commit([Scribe("m1", request_id="r").start()])
    assert new_writer().commit([Scribe("m2", request_id="r").start()]) == {"m2"}
    assert reader.made_for("r").match_id == "m1"


def test_a_request_id_makes_one_match_within_a_commit(writer, reader):
    labels = {"m1": "r", "m2": "r", "m3": "", "m4": ""}
    updates = [Scribe(match_id, request_id=label).start() for match_id, label in labels.items()]
    assert writer.commit(updates) == {"m2"}
    assert list(reader.ids(Selection())) == ["m1", "m3", "m4"]


def test_a_commit_cannot_overtake_an_earlier_one_in_the_feed(new_writer, reader, database):
    """Or a watcher that had seen the later position would never see the earlier."""
    first, second, later = new_writer(), new_writer(), [Scribe("m2").start()]

    def overtake(_):
        with pytest.raises(StoreError, match="lock"):
            second.commit(later)

    sa.event.listen(database.engine, "commit", overtake, once=True)
    first.commit([Scribe("m1").start()])
    assert feed(reader) == [("m1", "match_started")]
    second.commit(later)
    assert feed(reader) == [("m1", "match_started"), ("m2", "match_started")]
