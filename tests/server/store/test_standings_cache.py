"""The standings that many readers share."""

import json
import threading

import pytest

from barpoint.v1.tournament_pb2 import Entrant, Ruling, TournamentPlan
from barpoint_referee.tournament.plan import read_plan
from barpoint_server.store import standings_cache
from barpoint_server.store.standings_cache import StandingsCache
from tests.support.commands import PATIENCE, wait_until
from tests.support.scribe import Scribe


@pytest.fixture
def cache(database):
    bots = [Entrant(name="ann"), Entrant(name="bob")]
    made = StandingsCache(database)
    made.tournaments.add(read_plan(TournamentPlan(name="Cup", variant="backgammon", bots=bots)))
    return made


def test_other_matches_outdate_a_tournament_only_until_it_has_finished(cache, writer):
    def is_outdated_by(match_id):
        before = cache.tournaments.version("Cup")
        writer.commit([Scribe(match_id).start()])
        return cache.tournaments.version("Cup") != before

    assert is_outdated_by("first")
    assert cache.tournaments.finish("Cup", 0, "")
    assert not is_outdated_by("second")
    cache.tournaments.add_ruling("Cup", Ruling(pause={}))
    assert is_outdated_by("third")


def test_a_page_gets_slow_standings_as_they_were_while_they_are_renewed(cache, monkeypatch):
    def status():
        return json.loads(cache.without_waiting("Cup"))["status"]

    monkeypatch.setattr(standings_cache, "_SLOW_SECONDS", -1)
    assert status() == "unfinished"
    may_go_on, ledger = threading.Event(), cache.tournaments.ledger
    monkeypatch.setattr(
        cache.tournaments, "ledger", lambda name: may_go_on.wait(PATIENCE) and ledger(name)
    )
    cache.tournaments.add_ruling("Cup", Ruling(pause={}))
    assert status() == "unfinished"
    may_go_on.set()
    wait_until(lambda: status() == "paused")
    monkeypatch.undo()
    cache.standings("Cup")  # so that no thread is left at the database
