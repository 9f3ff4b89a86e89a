import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor

import pytest

from barpoint_server.store import leases
from barpoint_server.store.writer import Entry
from tests.support.scribe import Scribe


@pytest.fixture
def between_looks(monkeypatch):
    """Replaces the pause between two looks at an owner, so that no test waits out a lease."""

    def replace(chore):
        clock = types.SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: chore())
        monkeypatch.setattr(leases, "time", clock)

    monkeypatch.setattr(leases, "RENEW_SECONDS", 0)
    replace(lambda: None)
    return replace


def test_a_live_owner_keeps_its_matches_while_a_dead_one_loses_them(new_writer, between_looks):
    alive, dead = new_writer(), new_writer()
    alive.commit([Scribe("kept").start()])
    dead.commit([Scribe("first").start(), Scribe("second").start()])
    between_looks(lambda: alive.commit([]))
    assert new_writer().lease.adopt() == ["first", "second"]


def test_an_owner_that_stopped_in_good_order_is_not_waited_for(new_writer, between_looks):
    stopped = new_writer()
    stopped.commit([Scribe("m1").start()])
    stopped.close()
    between_looks(lambda: pytest.fail("it waited"))
    assert new_writer().lease.adopt() == ["m1"]


def test_finished_matches_and_its_own_are_not_adopted(new_writer, between_looks):
    dead, heir, finished = new_writer(), new_writer(), Scribe("finished")
    dead.commit([finished.start()])
    dead.commit([finished.resign()])
    heir.commit([Scribe("own").start()])
    assert heir.lease.adopt() == []


def test_a_local_runs_matches_go_only_to_the_same_tournament(new_writer, between_looks):
    started = [Scribe(f"of-{name}", tournament=name).start() for name in ("", "cup", "league")]
    new_writer(served=False).commit(started)
    assert new_writer().lease.adopt() == []
    assert new_writer(served=False).lease.adopt(tournament="cup") == ["of-cup"]


def test_of_two_heirs_only_one_gets_a_match(new_writer, monkeypatch):
    dead, heirs = new_writer(), [new_writer(), new_writer()]
    dead.commit([Scribe("m1").start()])
    both_have_judged = threading.Barrier(2)

    def dead_among(_, suspects):
        both_have_judged.wait()
        return set(suspects)

    monkeypatch.setattr(leases.Lease, "dead_among", dead_among)
    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(lambda heir: heir.lease.adopt(), heirs)) == [[], ["m1"]]


def test_a_renewal_that_was_rolled_back_is_made_again(new_writer, between_looks, monkeypatch):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 3600)
    new_writer(served=False).commit([Scribe("taken").start()])
    owner = new_writer()
    assert owner.commit([Entry("taken", 1, [b""]), Scribe("m1").start()]) == {"taken"}

    def beat():
        owner.lease.renew_soon()
        owner.commit([])

    between_looks(beat)
    assert new_writer().lease.adopt() == []
