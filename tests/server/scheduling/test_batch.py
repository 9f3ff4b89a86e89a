"""What is checked before a worker's log is stored."""

import pickle

import pytest

from barpoint.v1.event_pb2 import Event
from barpoint_client.specs import read_spec
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.terms import Lineup, Terms, announcement
from barpoint_referee.rules.variants import make_variant
from barpoint_server.scheduling.batch import Batch, Order, verified
from tests.support.commands import Shell
from tests.support.launcher import PYTHON

SECRET = bytes(range(32))


def order(slot=1, secret=SECRET):
    lineup = Lineup(("random", "greedy"), "Cup", 1, slot)
    started = announcement(Terms(make_variant("backgammon")), lineup, "")
    return Order(started.SerializeToString(), secret)


def referee(folder, batch):
    (folder / "batch").write_bytes(pickle.dumps(batch))
    shell = Shell(folder)
    try:
        module = "barpoint_server.runs.batch_referee"
        process = shell.start_program(*PYTHON, "-m", module, folder)
        assert process.wait() == 0, process.stderr
    finally:
        shell.close()
    return pickle.loads((folder / "report").read_bytes())


def test_only_the_whole_log_of_the_ordered_match_is_accepted(tmp_path):
    specs = [read_spec("random"), read_spec("greedy")]
    log = referee(tmp_path, Batch("backgammon", specs, {}, tmp_path, orders=[order()])).logs[0]
    assert verified(order(), log).result.slot == 1
    assert verified(order(secret=None), log).new.secret == SECRET

    for another in (order(slot=2), order(secret=bytes(32))):
        with pytest.raises(LogError, match="not the match that the worker was given"):
            verified(another, log)
    with pytest.raises(LogError, match="the log stops"):
        verified(order(), log[:1])
    end = Event.FromString(log[-1])
    end.match_ended.score[0] += 1
    with pytest.raises(LogError, match="score"):
        verified(order(), [*log[:-1], end.SerializeToString()])


def test_a_worker_refuses_a_bot_file_that_differs_from_the_commands(tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text("def choose(prompt): return 0\n")
    specs = [read_spec(str(bot)), read_spec("greedy")]
    report = referee(tmp_path, Batch("backgammon", specs, {"bot": "another"}, tmp_path))
    assert "differs from the one that the run began with" in report.failure
