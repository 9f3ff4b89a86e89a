"""BARPOINT_SERVER in the commands that also work on a database."""

import contextlib
import shutil

from barpoint_server.cli.host.location import Location, locate_as_host
from tests.support import cup
from tests.support.host import Host


def test_the_hosts_commands_ask_that_server_unless_a_database_is_named(shell):
    server = shell.serve("--db", "served.db")
    token = (shell.folder / "served.db.admin-token").read_text()
    there = {"BARPOINT_SERVER": server.address, "BARPOINT_ADMIN_TOKEN": token}
    cup.write_cup(shell, {"a": "random", "b": "random"})

    shell.run("bots", "add", "ann", env=there)
    shell.run("tournament", "run", "cup.toml", env=there)

    assert [bot["name"] for bot in shell.json("bots", "list", env=there)["bots"]] == ["ann"]
    assert shell.json("bots", "list", "--db", "barpoint.db", env=there)["bots"] == []
    for command in ("standings", "pause"):
        refusal = shell.run("tournament", command, "Cup", env=there, status=2).stderr
        assert "the referee refused (NOT_FOUND)" in refusal


def test_the_token_file_goes_to_another_machine_only_if_a_hosts_command_names_it(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "barpoint.db.admin-token").write_text("ours")
    monkeypatch.delenv("BARPOINT_ADMIN_TOKEN", raising=False)
    monkeypatch.setenv("BARPOINT_TOKEN", "a-bots")

    def token(variable, flag=None, **role):
        monkeypatch.setenv("BARPOINT_SERVER", variable)
        return locate_as_host(None, flag, None, None, **role).endpoint.token  # it makes no call

    assert token("127.0.0.1:1") == "ours"
    assert token("referee.invalid:1") == "a-bots"
    assert token("", flag="referee.invalid:1") == "ours"
    assert token("", flag="referee.invalid:1", needs_host=False) == "a-bots"


def test_an_entrant_reads_a_match_from_the_server(played, shell):
    shutil.copy(played.db, shell.folder / "served.db")
    server = shell.serve("--db", "served.db")
    there, first = {"BARPOINT_SERVER": server.address}, played.ids[0]
    seq = next(event["seq"] for event in played.logs[0] if "acted" in event)
    ask = "ask", "random", "--match", first, "--seq", seq

    assert shell.run("export", env=there).stdout == played.exported
    assert shell.json("replay", first[:8], env=there)["events"] == played.logs[0]
    assert shell.json("verify", first, env=there)["events"] == len(played.logs[0])
    assert shell.json(*ask, env=there) == played.json(*ask)

    shell.run("bots", "add", "ann")  # which makes a database here
    refusal = shell.run("export", first, env=there, status=2).stderr
    assert f"add --server {server.address}" in refusal
    assert shell.events(first, "--server", server.address) == played.logs[0]


def test_a_running_match_is_read_from_the_server_as_far_as_it_has_got(shell):
    with contextlib.closing(Host(shell)) as host:
        match_id = host.create().match_id
        (event,) = Location("", host.address).load_log(match_id)
    assert event.HasField("match_started")
