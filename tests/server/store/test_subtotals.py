import pytest

from barpoint.v1.tournament_pb2 import Ruling
from barpoint_referee.text.standings_json import standings
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_server.store import schema, subtotals
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.verify.verdict import verify_database
from tests.referee.tournament.paper import plan_of
from tests.support.cup import add_bots, write_cup
from tests.support.scribe import Scribe, claim_tournament


@pytest.fixture
def store(database, writer):
    store = Tournaments(database)
    store.add(plan_of(["ann", "bob"], matches=8))
    store.add_rounds("cup", next_rounds(store.ledger("cup")), 0, claim_tournament(database, writer))
    return store


@pytest.fixture
def scribes(store, writer):
    """Six matches have started, and all but the third have ended."""
    scribes = [Scribe(f"m{slot}", tournament="cup", round=1, slot=slot) for slot in range(1, 7)]
    writer.commit([scribe.start() for scribe in scribes])
    writer.commit([scribe.resign() for scribe in scribes if scribe is not scribes[2]])
    store.save_subtotals("cup")
    return scribes


def wins(store):
    return [bot["wins"] for bot in standings(store.ledger("cup"))["bots"]]


def stored(database):
    with database.reading() as connection:
        return subtotals.load(connection, "cup")


def test_a_match_that_was_running_at_the_time_counts_once_it_ends(database, store, writer, scribes):
    assert (stored(database).through, wins(store)) == (2, [5, 0])
    writer.commit([scribes[2].resign()])
    assert wins(store) == [6, 0]
    store.save_subtotals("cup")
    assert (stored(database).through, wins(store)) == (6, [6, 0])
    assert store.has_right_subtotals("cup")


def test_a_ruling_on_a_match_that_is_summed_up_counts(database, store, scribes):
    store.add_ruling("cup", Ruling(award={"match_id": "m1", "winner": "bob"}))
    assert (stored(database).subtotals.rulings, wins(store)) == (1, [4, 1])


@pytest.mark.parametrize("change", [{"body": ""}, {"body": '{"loose": 1}'}, {"through": 6}])
def test_damaged_subtotals_are_not_used(database, store, scribes, change):
    with database.writing() as connection:
        connection.execute(schema.subtotals.update().values(change))
    assert (stored(database), wins(store)) == (None, [5, 0])


def test_verify_names_a_tournament_whose_rounds_are_damaged(database, store):
    store.save_subtotals("cup")
    with database.writing() as connection:
        connection.execute(schema.rounds.update().values(body="{"))
    assert verify_database(database).miscounted == ["cup"]


def test_a_runner_sums_up_and_verify_names_a_tournament_whose_sums_were_changed(shell):
    add_bots(shell, "absent")
    write_cup(shell, {"here": "random", "absent": "remote"}, matches=20, no_show="100ms")
    shell.run("tournament", "run", "cup.toml", "--listen", "127.0.0.1:0")
    with Database(str(shell.folder / "barpoint.db")) as database, database.writing() as connection:
        changed = subtotals.load(connection, "Cup")
        changed.subtotals.tallies[0].counts["here"]["wins"] += 1
        subtotals.save(connection, subtotals.row_for("Cup", changed))
    assert "subtotals of 'Cup' do not agree" in shell.run("verify", status=1).stdout
