"""The host's rulings, made while a tournament runs."""

import re

import pytest

from barpoint.v1 import game_pb2
from tests.support import cup
from tests.support.commands import wait_until


@pytest.mark.parametrize("handed_over", [False, True], ids=["on the database", "with --server"])
def test_each_ruling_takes_effect_and_stands_beside_the_standings(shell, connect, handed_over):
    tokens = cup.add_bots(shell, *"abcd")
    cup.write_cup(shell, dict.fromkeys(tokens, "remote"), clock="none", no_show="never")
    if handed_over:
        address = shell.serve().address
        where = ("--server", address)
        runner = shell.start("tournament", "run", "cup.toml", "--json", *where)
    else:
        where = ()
        runner = shell.start("tournament", "run", "cup.toml", "--json", "--listen", "127.0.0.1:0")
        address = wait_until(lambda: re.search(r"remote bots on (\S+)\n", runner.stderr))[1]

    def rule(verb, *arguments):
        shell.run("tournament", verb, "Cup", *arguments, "--reason", f"why {verb}", *where)

    a, d = (connect(address, name, token=tokens[name]) for name in "ad")
    a.wait_for(lambda: a.events)
    rule("pause")
    rule("withdraw", "d")
    assert a.wait_for(lambda: a.endings)[0].match_ended.ending == game_pb2.ENDING_ABORTED

    b = connect(address, "b", token=tokens["b"])  # but for the pause, it would play at once
    rule("set", "--clock", "move=59s")
    rule("resume")
    first, _ = cup.first_to_act_resigns(a, b)
    assert b.events[0].match_started.clock.move_ms == 59_000

    rule("rematch", first[:8])
    second, loser = cup.first_to_act_resigns(a, b)
    rule("award", second, loser)
    rule("withdraw", "c", "--void")

    standings = cup.outcome(runner)
    assert cup.column(standings, "score") == {"a": 1, "b": 1, "c": 0, "d": 0, loser: 2}
    verbs = ["pause", "withdraw", "set", "resume", "rematch", "award", "withdraw"]
    assert [each["reason"] for each in standings["rulings"]] == [f"why {verb}" for verb in verbs]
    assert len(d.endings) == 1
