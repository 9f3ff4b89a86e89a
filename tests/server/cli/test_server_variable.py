"""BARPOINT_SERVER in the host's commands."""

from barpoint_server.cli.admin import locate
from tests.support import cup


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
        return locate(None, flag, None, None, **role)[1].token  # it makes no call

    assert token("127.0.0.1:1") == "ours"
    assert token("referee.invalid:1") == "a-bots"
    assert token("", flag="referee.invalid:1") == "ours"
    assert token("", flag="referee.invalid:1", as_host=False) == "a-bots"
