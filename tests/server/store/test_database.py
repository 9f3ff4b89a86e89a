import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from barpoint_referee.errors import InputError
from barpoint_server.store import schema
from barpoint_server.store.database import Database, StoreError, migrate
from tests.support.commands import wait_until
from tests.support.launcher import PYTHON

CREATE_ON_CUE = """
import sys
from barpoint_server.store.database import Database

sys.modules["alembic"] = None  # it is slow to import, and only upgrades need it
print("ready", flush=True)
sys.stdin.read()
with Database(sys.argv[1], create=True) as database:
    with database.writing() as connection:
        connection.exec_driver_sql(f"INSERT INTO owners VALUES ('{sys.argv[2]}', 0)")
"""


def assert_has_the_schema(connection):
    options = {"version_table": schema.VERSION_TABLE, "compare_server_default": True}
    context = MigrationContext.configure(connection, opts=options)
    assert compare_metadata(context, schema.metadata) == []
    assert context.get_current_revision() == str(schema.VERSION)


def description(connection):
    """What Alembic does not compare: keys, collations, and how rows are stored and numbered."""
    found = sa.MetaData()
    found.reflect(connection)
    return {
        name: (
            {c.name: (repr(c.type), c.nullable, c.autoincrement) for c in table.columns},
            table.primary_key.columns.keys(),
            name == "events" or dict(table.dialect_kwargs),  # no upgrade moves the events
        )
        for name, table in found.tables.items()
    }


def drop_all(connection):
    schema.metadata.drop_all(connection)
    schema.stamp.drop(connection)


def test_a_new_database_and_the_migrations_both_give_exactly_the_schema(database):
    with database.writing() as connection:
        assert_has_the_schema(connection)
        created = description(connection)
        drop_all(connection)
        migrate(connection)
        assert_has_the_schema(connection)
        assert description(connection) == created


def test_an_older_format_is_upgraded_once_by_all_who_open_it_together(database, location):
    with database.writing() as connection:
        drop_all(connection)
        migrate(connection, version=1)
        connection.execute(schema.owners.insert().values(id="kept", beat=0))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: Database(location).close(), range(3)))
    with database.reading() as connection:
        assert_has_the_schema(connection)
        assert connection.scalar(sa.select(schema.owners.c.id)) == "kept"


def test_a_transaction_may_read_and_then_write(database):
    beat = schema.owners.c.beat

    def count_up(_):
        with database.writing() as connection:
            seen = connection.scalar(sa.select(beat))
            connection.execute(schema.owners.update().values(beat=seen + 1))

    with database.writing() as connection:
        connection.execute(schema.owners.insert().values(id="counter", beat=0))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count_up, range(20)))
    with database.reading() as connection:
        assert connection.scalar(sa.select(beat)) == 20


def test_several_processes_can_create_one_database_at_once(location, shell):
    command = *PYTHON, "-c", CREATE_ON_CUE, location
    racers = [shell.start_program(*command, name, stdin=subprocess.PIPE) for name in "abc"]
    wait_until(lambda: all(racer.stdout or racer.stderr for racer in racers))
    for racer in racers:
        racer.popen.stdin.close()
    assert [(racer.wait(), racer.stderr) for racer in racers] == [(0, "")] * 3
    with Database(location) as database, database.reading() as connection:
        assert sorted(connection.scalars(sa.select(schema.owners.c.id))) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("UPDATE barpoint_version SET version_num = '999'", "format 999.*upgrade Barpoint"),
        ("DROP TABLE barpoint_version", "not a Barpoint database, as it has the table '[a-z]+'"),
        ("DELETE FROM barpoint_version", "not a Barpoint database.*barpoint_version names no"),
        ("DROP TABLE feed", "damaged: it has no table feed"),
    ],
)
def test_a_newer_foreign_or_incomplete_database_is_refused(database, location, change, words):
    with database.writing() as connection:
        connection.exec_driver_sql(change)
    with pytest.raises(InputError, match=words):
        Database(location, create=True)


def test_a_failed_statement_is_one_line_without_its_values(database):
    with pytest.raises(StoreError) as caught, database.writing() as connection:
        connection.execute(schema.matches.insert().values(id="m1", secret=b"private"))
    assert "private" not in str(caught.value)
    assert b"private".hex() not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_an_unknown_kind_of_database_is_refused_without_showing_its_password():
    with pytest.raises(InputError, match="unknown kind of database 'nosuch'") as caught:
        Database("nosuch://ann:hunter2@/matches", create=True)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("version", [0, 1])
def test_tables_that_are_made_while_another_process_looks_are_neither_foreign_nor_damaged(
    database, location, monkeypatch, version
):
    with database.writing() as connection:
        drop_all(connection)
        if version:
            migrate(connection, version)
    has_table = sa.Inspector.has_table

    def upgrade_meanwhile(inspector, name):
        monkeypatch.setattr(sa.Inspector, "has_table", has_table)
        Database(location, create=True).close()
        return has_table(inspector, name)

    monkeypatch.setattr(sa.Inspector, "has_table", upgrade_meanwhile)
    with Database(location) as opened, opened.reading() as connection:
        assert_has_the_schema(connection)
