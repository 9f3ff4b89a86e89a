"""`barpoint serve`: what it refuses, its health and reflection, and its log."""

import contextlib
import json
import socket
import sqlite3
import sys
from unittest import mock

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from structlog.testing import capture_logs

from barpoint_server import cli
from barpoint_server.rpc.errors import end_with
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from tests.support.commands import PATIENCE, wait_until
from tests.support.host import hosting, new_name

SERVICES = [f"barpoint.v1.{name}Service" for name in ("Play", "Match", "Admin")]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("serve")) as made:
        yield made


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """Runs `serve` in this process, where it cannot start a server. Returns its one line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BARPOINT_DB", raising=False)
    monkeypatch.setattr(grpc.aio, "server", lambda **_: pytest.fail("it made a server"))
    monkeypatch.setattr("barpoint_server.cli.commands.serve.configure_logs", lambda: None)

    def run(listen, *arguments):
        before = set(tmp_path.iterdir())
        monkeypatch.setattr(
            sys,
            "argv",
            ["barpoint", "serve", "--listen", listen, "--web", "127.0.0.1:0", *arguments],
        )
        with pytest.raises(SystemExit, match=r"^2$"):
            cli.main()
        assert set(tmp_path.iterdir()) == before
        (line,) = capsys.readouterr().err.splitlines()
        return line

    return run


def is_serving(host, service=""):
    request = health_pb2.HealthCheckRequest(service=service)
    response = health_pb2_grpc.HealthStub(host.channel).Check(request, PATIENCE)
    return response.status == response.SERVING


@pytest.mark.parametrize("name", ["0.0.0.0", "[::]", "192.0.2.1", "0", "localhost.invalid"])
def test_an_address_beyond_loopback_is_refused_before_any_binding(refusal, monkeypatch, name):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to bind"))
    assert "not a loopback address" in refusal(f"{name}:0")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["50051"], "write HOST:PORT"),
        (["127.0.0.1:65536"], "write HOST:PORT"),
        (["127.0.0.1:0", "--clock", "soon"], "soon"),
        (["127.0.0.1:0", "--db", "notes.txt"], "not a Barpoint database"),
        (["127.0.0.1:0", "--log-dir", "notes.txt"], "not a folder"),
        (["127.0.0.1:0", "--tls-cert", "notes.txt", "--tls-key", "notes.txt"], "not a certificate"),
        (["127.0.0.1:0", "--tls-cert", "a", "--tls-key", "b", "--insecure"], "not both"),
        (["127.0.0.1:0", "--streams-per-bot", "0"], "--streams-per-bot"),
    ],
)
def test_a_bad_argument_gives_one_line_and_leaves_no_file(refusal, tmp_path, arguments, words):
    (tmp_path / "notes.txt").write_text("notes")
    assert words in refusal(*arguments)


def test_a_second_server_cannot_share_the_port(host, shell):
    (line,) = shell.run(
        "serve", "--listen", host.address, "--web", "127.0.0.1:0", status=2
    ).stderr.splitlines()
    assert f"cannot listen on {host.address}: the port is in use" in line
    assert list(shell.folder.iterdir()) == []


@pytest.mark.parametrize("service", ["", *SERVICES])
def test_health_says_that_it_serves(host, service):
    wait_until(lambda: is_serving(host, service))  # one slow commit rightly makes it say no


@pytest.mark.parametrize("service", SERVICES)
def test_reflection_describes_each_service(host, service):
    reflection = ProtoReflectionDescriptorDatabase(host.channel)
    assert service in reflection.get_services()
    (described,) = reflection.FindFileContainingSymbol(service).service
    assert f"barpoint.v1.{described.name}" == service


def test_nothing_is_sent_and_health_fails_while_sqlite_cannot_commit(host, connect):
    match_id, first, second = host.begin(connect)
    prompt = first.next_prompt()
    path = host.shell.folder / "barpoint.db"
    with contextlib.closing(sqlite3.connect(path, timeout=PATIENCE)) as lock:
        lock.execute("BEGIN IMMEDIATE")
        first.answer(prompt)
        for bot in (first, second):  # a rejection comes behind whatever was sent before it
            bot.answer(prompt)
            bot.wait_for(lambda bot=bot: bot.rejections)
        wait_until(lambda: not is_serving(host))
        assert not any(event.HasField("acted") for event in first.events + second.events)
        assert second.prompts == []
    assert second.next_prompt().seq > prompt.seq
    assert sum(event.HasField("acted") for event in second.events) == 1
    wait_until(lambda: is_serving(host))
    host.abort(match_id)


def test_the_log_is_json_that_names_matches_and_bots_and_no_secret(host, connect):
    match_id, first, _ = host.begin(connect)
    first.answer(first.next_prompt(), action="nonsense", comment="my private plan")
    first.wait_for(lambda: first.rejections)
    assert connect(host.address, new_name(), token="a-mistyped-token").status
    with Database(str(host.shell.folder / "barpoint.db")) as database:
        secret = MatchReader(database).load(match_id).secret
    spellings = secret.hex(), json.dumps(repr(secret))[1:-1]
    for private in (host.token, "a-mistyped-token", "my private plan", *spellings):
        assert private not in host.process.stderr
    host.abort(match_id)

    def events(**bound):
        return [line["event"] for line in host.log() if bound.items() <= line.items()]

    assert wait_until(lambda: events(match=match_id)[1:]) == ["match ended"]
    assert events(bot=first.welcome.name) == ["bot connected"]
    assert all({"level", "timestamp"} <= line.keys() for line in host.log())


def test_a_fault_in_a_call_is_logged_and_kept_from_the_caller():
    context = mock.Mock()
    with capture_logs() as lines:
        end_with(context, KeyError("private"))
    (code,), (details,) = context.set_code.call_args.args, context.set_details.call_args.args
    assert code == grpc.StatusCode.INTERNAL
    assert "private" not in details
    assert [line["event"] for line in lines] == ["a call failed"]
