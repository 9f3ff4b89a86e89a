"""What holds only for PostgreSQL. The tests in store/ run on it too."""

import asyncio
import contextlib
import os
import re
import subprocess
import sys
import threading
from pathlib import Path
from urllib.parse import quote

import pytest
import sqlalchemy as sa
from grpc_health.v1 import health_pb2, health_pb2_grpc

from barpoint_referee.errors import InputError
from barpoint_server.live.referee import Referee
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.tokens import admin_token_for
from barpoint_server.store.writer import Writer
from barpoint_server.verify.verdict import verify_stored
from tests.support.commands import BARPOINT, PATIENCE, ROOT, wait_until
from tests.support.cup import write_cup
from tests.support.host import Host
from tests.support.postgres import PASSWORD, execute
from tests.support.scribe import Scribe

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


def is_serving(host):
    response = health_pb2_grpc.HealthStub(host.channel).Check(
        health_pb2.HealthCheckRequest(), PATIENCE
    )
    return response.status == response.SERVING


def stores_a_match(url, match_id="m1"):
    with (
        Database(url, create=True) as database,
        contextlib.closing(Writer(database, served=True)) as writer,
    ):
        writer.commit([Scribe(match_id).start()])
        return MatchReader(database).find(match_id[0]) == match_id


def test_a_tournament_is_played_and_verified(shell, postgres_url):
    write_cup(shell, {"Zoë's %s": "random", "bob": "random"}, format="swiss")
    url = postgres_url.replace("postgresql:", "postgres:")
    assert shell.json("tournament", "run", "cup.toml", "--db", url)["status"] == "finished"
    assert shell.run("verify", url).stdout.startswith("1 match verified")
    assert not list(shell.folder.glob("*.db*"))


def test_the_manuals_backup_restores_every_match(shell, postgres, postgres_url):
    shell.run("match", "grasshopper", "random", "random", "--db", postgres_url)
    page = (ROOT / "docs/reference/operations.md").read_text("utf-8")
    section = page.partition("### Backing up PostgreSQL")[2]
    script = "\n".join(re.findall(r"^    (.*)", section.partition("\n#")[0], re.MULTILINE))
    env = {
        "BARPOINT_DB": postgres_url,
        "EMPTY_DATABASE_URL": postgres.create_database(""),
        "PATH": os.pathsep.join(map(str, (postgres.programs, Path(BARPOINT).parent))),
    }
    output = subprocess.check_output(["/bin/sh", "-ec", script], cwd=shell.folder, env=env)
    assert output.startswith(b"1 match verified")


def test_serve_pauses_while_the_server_is_down_and_loses_nothing(
    shell, connect, postgres, postgres_url
):
    env = {"BARPOINT_DB": postgres_url, "BARPOINT_ADMIN_TOKEN": "from-the-container"}
    with contextlib.closing(Host(shell, env=env)) as host:
        match_id, first, second = host.begin(connect)
        prompt = first.next_prompt()
        with postgres.stopped():
            first.answer(prompt)
            for bot in (first, second):  # a rejection comes behind whatever was sent before it
                bot.answer(prompt)
                bot.wait_for(lambda bot=bot: bot.rejections)
            wait_until(lambda: not is_serving(host))
            assert not any(event.HasField("acted") for event in first.events + second.events)
        second.answer(second.next_prompt(), action="resign")
        first.wait_for(lambda: first.endings)
        wait_until(lambda: is_serving(host))
        assert list(host.watch(match_id)) == first.events
    assert sum(event.HasField("acted") for event in first.events[:-3]) == 1
    with Database(postgres_url) as database:
        assert verify_stored(MatchReader(database), [match_id]).faults == []
    assert "postgresql://ann@/postgres" in host.process.stderr
    assert PASSWORD not in host.process.stderr
    assert not list(shell.folder.glob("*.admin-token"))


def test_a_local_run_does_not_commit_on_the_event_loop(postgres_url):
    threads = set()

    async def run(database):
        async with Referee(database, served=False).running():
            return set(threads)

    with Database(postgres_url, create=True, durable=False) as database:
        sa.event.listen(database.engine, "commit", lambda _: threads.add(threading.get_ident()))
        committers = asyncio.run(run(database))
    assert committers
    assert threading.get_ident() not in committers


def test_a_session_has_time_limits_and_durable_commits(postgres_url):
    careless = postgres_url + "&options=-csynchronous_commit%3Doff"
    with Database(careless, create=True) as database, database.writing() as connection:
        settings = dict(connection.exec_driver_sql("SELECT name, setting FROM pg_settings").all())
    assert settings["synchronous_commit"] == "on"
    for limit in ("lock", "statement", "idle_in_transaction_session"):
        assert int(settings[f"{limit}_timeout"]) > 0


def test_the_start_of_an_id_finds_it_in_any_language(postgres):
    url = postgres.create_database("LOCALE_PROVIDER icu ICU_LOCALE 'et'")  # z comes before t
    assert stores_a_match(url, "atuv")


def test_an_empty_or_foreign_database_is_refused_untouched(postgres_url):
    with pytest.raises(InputError, match="is empty"):
        Database(postgres_url)
    execute(postgres_url, "CREATE TABLE matches (brand text)")
    with pytest.raises(InputError, match="not a Barpoint database, as it has the table 'matches'"):
        Database(postgres_url, create=True)
    assert execute(postgres_url, TABLES) == [("matches",)]
    execute(postgres_url, "CREATE VIEW brands AS SELECT brand FROM matches")
    with pytest.raises(InputError, match="'brands'"):
        Database(postgres_url, create=True)


def test_the_tables_and_views_of_an_extension_leave_a_database_empty(postgres_url):
    execute(postgres_url, "CREATE EXTENSION pg_stat_statements; CREATE TABLE places (id int)")
    execute(postgres_url, "ALTER EXTENSION pg_stat_statements ADD TABLE places")  # as PostGIS has
    assert not Database.exists(postgres_url)
    assert stores_a_match(postgres_url)
    assert Database.exists(postgres_url)


def test_a_schema_of_its_own_lets_barpoint_share_a_database(postgres):
    url = postgres.create_database("")
    execute(url, 'CREATE TABLE matches (brand text); CREATE SCHEMA "The Cup"; CREATE SCHEMA first')
    assert stores_a_match(f"{url}&options=" + quote(r'-csearch_path="The\ Cup",public'))
    assert execute(url, TABLES) == [("matches",)]
    assert execute(url, 'SELECT id FROM "The Cup".matches') == [("m1",)]
    # A schema that comes ahead of ours later must not hide it.
    assert Database.exists(f"{url}&options=" + quote(r'-csearch_path=first,"The\ Cup"'))


def test_a_database_that_cannot_hold_every_name_is_refused(postgres):
    url = postgres.create_database("ENCODING LATIN1")
    with pytest.raises(InputError, match="encoding LATIN1"):
        Database(url, create=True)
    assert execute(url, TABLES) == []


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://ann:hunter2@/missing?host={0}", '"missing" does not exist'),
        ("postgresql://ann:hunter3@/postgres?host={0}", "authentication failed"),
        ("postgresql://ann@/postgres?host={0}&pass%77ord=hunter3", "authentication failed"),
        ("postgresql://ann:hunter2@/postgres?host={0}/nowhere", "cannot use the database"),
        ("postgresql://ann:a@hunter2@/postgres?host={0}", "cannot read"),
        ("postgresql://ann:a/hunter2@/postgres?host={0}", "cannot read"),
        ("postgresql://ann:hunter2%zz@/postgres?host={0}", "cannot read"),
        ("postgresql://ann:hunter2/postgres?host={0}", "cannot read"),
        ("postgresql:/ann:hunter2@/postgres?host={0}", "cannot read"),
    ],
)
def test_a_bad_url_gives_one_line_without_its_password(postgres, url, words):
    with pytest.raises(InputError, match=words) as caught:
        Database(url.format(postgres.folder) + "&port=5432", create=True)
    assert "hunter" not in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_missing_driver_is_named_with_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(InputError, match=r"pip install .*\[postgres\]"):
        Database(f"postgresql:///barpoint?host={tmp_path}")


def test_the_admin_token_is_in_the_current_folder_unless_it_is_given(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BARPOINT_ADMIN_TOKEN", raising=False)
    token = admin_token_for("postgresql:///barpoint")
    assert (tmp_path / "barpoint.admin-token").read_text() == token + "\n"
    monkeypatch.setenv("BARPOINT_ADMIN_TOKEN", "given")
    assert admin_token_for("postgresql:///barpoint") == admin_token_for("a.db") == "given"
    monkeypatch.setenv("BARPOINT_ADMIN_TOKEN", "é")
    with pytest.raises(InputError, match="ASCII"):
        admin_token_for("a.db")
