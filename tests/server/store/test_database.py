import subprocess
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from barpoint_referee.errors import InputError
from barpoint_server.store import schema
from barpoint_server.store.database import Database, StoreError
from tests.support.commands import wait_until

CREATE_ON_CUE = """
import sys
import alembic.command
from barpoint_server.store.database import Database

print("ready", flush=True)
sys.stdin.read()
with Database(sys.argv[1], create=True) as database:
    with database.writing() as connection:
        connection.exec_driver_sql(f"INSERT INTO owners VALUES ('{sys.argv[2]}', 0)")
"""


def test_the_migrations_give_exactly_the_schema(database):
    options = {"version_table": schema.VERSION_TABLE, "compare_server_default": True}
    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == str(schema.VERSION)
        for name, table in schema.metadata.tables.items():  # Alembic does not compare these
            key = sa.inspect(connection).get_pk_constraint(name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_several_processes_can_create_one_database_at_once(location, shell):
    command = sys.executable, "-c", CREATE_ON_CUE, location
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
        ("DROP TABLE barpoint_version", "not a Barpoint database"),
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
    assert "\n" not in str(caught.value)


def test_an_unknown_kind_of_database_is_refused_without_showing_its_password():
    with pytest.raises(InputError, match="unknown kind of database 'nosuch'") as caught:
        Database("nosuch://ann:hunter2@/matches", create=True)
    assert "hunter2" not in str(caught.value)
