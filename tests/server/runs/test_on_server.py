"""`tournament run --server`, with started and remote bots mixed."""

import pytest

from tests.support import cup
from tests.support.commands import wait_until
from tests.support.screen import on_screen


class HeldCup:
    """A started bot is in the middle of its first match against a remote one."""

    def __init__(self, shell, **keys):
        self.shell = shell
        shell.write("holder.py", cup.HOLDING_BOT)
        self.hold = shell.write("hold", "")
        token = cup.add_bots(shell, "team")["team"]
        bots = {"holder": "holder.py", "team": "remote"}
        cup.write_cup(shell, bots, variant="grasshopper", matches=2, max_decisions=8, **keys)
        self.server = shell.serve()
        where = ("--server", self.server.address)
        self.command = ("tournament", "run", "cup.toml", "--json", *where)
        self.runner = shell.start(*self.command)
        shell.start("bot", "random", "--name", "team", "--token", token, *where)
        wait_until((shell.folder / "holding").exists)

    def restart_server(self):
        cup.kill(self.shell, self.server)
        self.server = self.shell.serve(listen=self.server.address)


def test_a_match_carries_on_across_a_restart_of_the_server(shell):
    held = HeldCup(shell)

    held.restart_server()
    held.hold.unlink()

    standings = cup.outcome(held.runner)
    matches = cup.logged_matches(shell)
    cup.assert_each_counts_once(standings, matches, 2)
    assert [match["restarts"] for match in matches] == [1, 0]
    assert standings["endings"] == {"max_decisions": 2}


@pytest.mark.parametrize("server_too", [False, True], ids=["alone", "with the server"])
def test_a_started_bot_loses_nothing_when_its_runner_dies(shell, server_too):
    held = HeldCup(shell, no_show="never")
    if server_too:
        shell.run("tournament", "set", "Cup", "--no-show", "1s")
        held.server.popen.kill()
        held.runner.popen.kill()
        held.restart_server()
    else:
        refusal = shell.run(*held.command, status=2).stderr
        assert "another process is running 'holder'" in refusal
        held.runner.popen.kill()
    cup.wait_for_results(shell, 1)
    shell.run("tournament", "set", "Cup", "--no-show", "never")
    held.hold.unlink()

    standings = cup.outcome(shell.start(*held.command))

    called_off, *matches = cup.logged_matches(shell)
    assert called_off["ending"] == "ENDING_ABORTED"
    assert f"rematch of {called_off['id']}" in [each["text"] for each in standings["rulings"]]
    cup.assert_each_counts_once(standings, matches, 2)
    assert standings["endings"] == {"max_decisions": 2}


def test_the_live_standings_name_the_bots_that_are_awaited(shell, connect):
    tokens = cup.add_bots(shell, "here", "ghost")
    cup.write_cup(shell, dict.fromkeys(tokens, "remote"))
    address = shell.serve().address
    connect(address, "here", token=tokens["here"])

    with on_screen(shell.folder, "tournament", "run", "cup.toml", "--server", address) as screen:
        assert "Wins" in screen.showing("0 of 1 match, waiting for ghost\n")


def test_a_match_is_called_off_even_if_the_database_fails_just_then(shell):
    held = HeldCup(shell)
    fail = "SELECT RAISE(ABORT, 'the disk is full')"
    cup.sql(shell, f"CREATE TRIGGER failing BEFORE INSERT ON rulings BEGIN {fail}; END")

    held.runner.popen.kill()
    held.server.logged("a ruling waits for the database")
    cup.sql(shell, "DROP TRIGGER failing")

    cup.wait_for_results(shell, 1)
    assert [match["ending"] for match in cup.logged_matches(shell)] == ["ENDING_ABORTED"]
    assert shell.json("tournament", "standings", "Cup")["remaining"] == 2
