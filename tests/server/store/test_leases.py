"""Who owns work, and that nobody else can start or end its matches."""

import threading
import time
import types
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
import sqlalchemy as sa

from barpoint.v1 import game_pb2, tournament_pb2
from barpoint_referee.tournament.plan import read_plan
from barpoint_referee.tournament.schedule import Round, Tie
from barpoint_server.store import leases
from barpoint_server.store.claims import Claims
from barpoint_server.store.tournaments import TakenError, Tournaments
from tests.support.scribe import Scribe


@pytest.fixture(autouse=True)
def between_looks(monkeypatch):
    """Replaces the pause between two looks at an owner, so that no test waits out a lease."""

    def replace(chore):
        clock = types.SimpleNamespace(monotonic=time.monotonic, sleep=lambda _: chore())
        monkeypatch.setattr(leases, "time", clock)

    monkeypatch.setattr(leases, "RENEW_SECONDS", 0)
    replace(lambda: None)
    return replace


@pytest.fixture
def new_referee(database, new_writer):
    """Makes a writer that holds a lease, and has `claims`."""

    def make(served=True):
        writer = new_writer(served)
        writer.commit([])
        writer.claims = Claims(database, writer.lease, served=served)
        return writer

    return make


@pytest.fixture
def store(database):
    made = Tournaments(database)
    bots = [{"name": "ann"}, {"name": "bob"}]
    made.add(read_plan(tournament_pb2.TournamentPlan(name="cup", variant="grasshopper", bots=bots)))
    return made


def inherit(heir):
    """Take the matches in no tournament that the dead have left."""
    heir.lease.dead_among({work.owner for work in heir.claims.served_work()} - {heir.lease.owner})
    heir.claims.claim_loose_matches()
    return heir.claims.unfinished("")


def test_a_live_owner_keeps_its_matches_while_a_dead_one_loses_them(new_referee, between_looks):
    alive, dead = new_referee(), new_referee()
    alive.commit([Scribe("kept").start()])
    dead.commit([Scribe("first").start(), Scribe("second").start()])
    between_looks(lambda: alive.commit([]))
    assert inherit(new_referee()) == ["first", "second"]


def test_an_owner_that_stopped_in_good_order_is_not_waited_for(new_referee, between_looks):
    stopped = new_referee()
    stopped.commit([Scribe("m1").start()])
    stopped.close()
    between_looks(lambda: pytest.fail("it waited"))
    assert inherit(new_referee()) == ["m1"]


def test_finished_matches_and_a_local_runs_are_not_a_servers_work(new_referee):
    dead, finished = new_referee(), Scribe("finished")
    dead.commit([finished.start()])
    dead.commit([finished.resign()])
    new_referee(served=False).commit([Scribe("local").start()])
    assert inherit(new_referee()) == []


def test_a_tournaments_matches_go_only_with_the_tournament(new_referee, store):
    dead, first, second = new_referee(), new_referee(), new_referee()
    dead.claims.claim_tournament("cup")
    dead.commit([Scribe("loose").start(), Scribe("of-cup", tournament="cup").start()])

    assert inherit(first) == ["loose"]
    second.claims.claim_tournament("cup")

    assert (first.claims.unfinished("cup"), second.claims.unfinished("cup")) == ([], ["of-cup"])


def test_of_two_heirs_only_one_gets_a_tournament(new_referee, store, monkeypatch):
    dead, heirs = new_referee(), [new_referee(), new_referee()]
    dead.claims.claim_tournament("cup")
    dead.close()
    both_have_judged = threading.Barrier(2)
    monkeypatch.setattr(leases.Lease, "dead_among", lambda *_: both_have_judged.wait())

    with ThreadPoolExecutor(2) as threads:
        claims = [threads.submit(heir.claims.claim_tournament, "cup") for heir in heirs]

    assert {type(claim.exception()) for claim in claims} == {TakenError, type(None)}


@pytest.mark.parametrize("how", ["frozen", "taken while it lives"])
def test_a_former_owner_can_neither_start_nor_end_nor_pair_nor_rule(
    new_referee, store, reader, how
):
    former, heir, running = new_referee(), new_referee(), Scribe("running", tournament="cup")
    former.claims.claim_tournament("cup")
    former.commit([running.start()])
    taken_from = "" if how == "frozen" else former.lease.owner
    heir.claims.claim_tournament("cup", taken_from=taken_from)

    updates = [running.resign(), Scribe("new", tournament="cup").start(), Scribe("own").start()]
    assert former.commit(updates) == {"running", "new"}

    assert reader.results("cup") == []
    with pytest.raises(TakenError):
        store.add_rounds("cup", [Round(1, (Tie("ann", "bob"),))], 0, former.lease.owner)
    with pytest.raises(TakenError):
        store.add_own_ruling("cup", tournament_pb2.Ruling(pause={}), former.lease.owner)
    with pytest.raises(TakenError):
        store.finish("cup", 0, former.lease.owner)


def test_a_match_that_starts_as_its_tournament_is_taken_goes_with_it(
    new_referee, store, database, monkeypatch
):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 600)  # a renewal would take the lock anyway
    former, heir, claims = new_referee(), new_referee(), []
    former.claims.claim_tournament("cup")

    def claim_once_the_owner_is_read(_, __, statement, *___):
        if "tournaments.owner" in statement and threading.current_thread() is writing:
            claims.append(other.submit(heir.claims.claim_tournament, "cup", former.lease.owner))
            wait(claims, timeout=0.2)  # it finishes only if the lock is free

    writing = threading.current_thread()
    with ThreadPoolExecutor(1) as other:
        sa.event.listen(database.engine, "after_cursor_execute", claim_once_the_owner_is_read)
        former.commit([Scribe("new", tournament="cup").start()])

    assert [claim.exception() for claim in claims] == [None]
    assert heir.claims.unfinished("cup") == ["new"]


def test_an_owner_whose_lease_lapsed_keeps_what_nobody_took(new_referee, reader):
    frozen, match = new_referee(), Scribe("m1")
    frozen.commit([match.start()])
    assert new_referee().lease.dead_among([frozen.lease.owner])

    assert frozen.commit([match.resign()]) == set()
    assert reader.brief("m1").ended.ending == game_pb2.ENDING_RESIGNED


def test_a_finished_tournament_is_no_work_until_a_ruling_comes(new_referee, store):
    owner = new_referee()
    owner.claims.claim_tournament("cup")
    assert store.finish("cup", 0, owner.lease.owner)
    assert owner.claims.served_work() == []

    store.add_ruling("cup", tournament_pb2.Ruling(pause={}))

    assert [work.tournament for work in owner.claims.served_work()] == ["cup"]
    assert not store.finish("cup", 0, owner.lease.owner)


def test_a_renewal_that_was_rolled_back_is_made_again(
    new_writer, new_referee, between_looks, monkeypatch
):
    monkeypatch.setattr(leases, "RENEW_SECONDS", 3600)
    new_writer(served=False).commit([Scribe("taken").start()])
    owner = new_writer()
    twin = Scribe("taken").start()._replace(bodies=[b""])
    assert owner.commit([twin, Scribe("m1").start()]) == {"taken"}

    def beat():
        owner.lease.renew_soon()
        owner.commit([])

    between_looks(beat)
    assert inherit(new_referee()) == []
