"""What a worker makes of a batch, and what is checked before its logs are stored."""

import asyncio
import contextlib
from dataclasses import replace
from pathlib import Path

import pytest

from barpoint.v1.event_pb2 import Event
from barpoint.v1.tournament_pb2 import TournamentPlan
from barpoint_client.specs import read_spec
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.terms import Lineup, Terms, announcement
from barpoint_referee.rules.variants import make_variant
from barpoint_server.bots.builds import entrant_of
from barpoint_server.bots.folders.source import read_source
from barpoint_server.runs import shipping
from barpoint_server.runs.batch_player import BatchPlayer
from barpoint_server.scheduling.batch import Batch, Order, trusted, verified
from barpoint_server.store.database import Database

SECRET = bytes(range(32))
FIRST_ACTION = "def choose(prompt): return 0\n"


def order(slot=1, secret=SECRET):
    lineup = Lineup(("random", "greedy"), "Cup", 1, slot)
    started = announcement(Terms(make_variant("backgammon")), lineup, "")
    return Order(started.SerializeToString(), secret)


@pytest.fixture
def play(tmp_path, monkeypatch):
    """It plays batches in turn, as a worker does, and returns the last report."""
    monkeypatch.chdir(tmp_path)

    async def play(*batches):
        with Database(str(tmp_path / "scratch.db"), create=True, durable=False) as database:
            async with contextlib.aclosing(BatchPlayer(database, tmp_path / "logs")) as player:
                return [await player.play(batch) for batch in batches][-1]

    return lambda *batches: asyncio.run(play(*batches))


def batch_of(*specs, **fields):
    bots = [entrant_of(spec, sandboxed=False) for spec in specs]
    return Batch(TournamentPlan(variant="backgammon", bots=bots), specs, Path.cwd(), **fields)


def test_only_the_whole_log_of_the_ordered_match_is_accepted(play):
    report = play(batch_of(read_spec("random"), read_spec("greedy"), orders=[order()]))
    log = report.logs[0]
    assert verified(order(), log).result.slot == 1
    assert verified(order(secret=None), log).new.secret == SECRET
    assert trusted(order(), log, report.results[0]).result == verified(order(), log).result

    for another in (order(slot=2), order(secret=bytes(32))):
        with pytest.raises(LogError, match="not the match that the worker was given"):
            verified(another, log)
    with pytest.raises(LogError, match="the log stops"):
        verified(order(), log[:1])
    end = Event.FromString(log[-1])
    end.match_ended.score[0] += 1
    with pytest.raises(LogError, match="score"):
        verified(order(), [*log[:-1], end.SerializeToString()])


def test_a_worker_refuses_a_bot_file_that_differs_from_the_commands(play, tmp_path):
    bot = tmp_path / "bot.py"
    bot.write_text(FIRST_ACTION)
    batch = batch_of(read_spec("bot.py"), read_spec("greedy"))
    bot.write_text(FIRST_ACTION + "# changed\n")
    assert "differs from the one that the run began with" in play(batch).failures[0].what


def test_a_batch_whose_time_is_up_starts_no_more_matches(play):
    orders = [order(slot) for slot in (1, 2, 3)]
    report = play(batch_of(read_spec("random"), read_spec("greedy"), orders=orders, seconds=0))
    assert list(report.logs) == [0]


def test_a_worker_asks_once_for_a_folder_and_checks_what_it_is_sent(play, tmp_path, monkeypatch):
    monkeypatch.setenv("BARPOINT_CACHE", str(tmp_path / "cache"))
    for name in ("ann", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "bot.py").write_text(f"{FIRST_ACTION}# {name}\n")
    batch = batch_of(read_spec("ann"), read_spec("greedy"))
    assert shipping.receive(batch)[1] == ["ann"]

    wrong = replace(batch, sources={"ann": read_source(tmp_path / "other").pack()})
    assert "did not arrive as it was sent" in play(wrong).failures[0].what
    assert shipping.receive(shipping.with_sources(batch, ["ann"]))[1] == []

    (tmp_path / "ann/bot.py").write_text("changed")
    with pytest.raises(InputError, match="has changed since the run began"):
        shipping.with_sources(batch, ["ann"])
    report = play(batch)
    assert (report.missing, report.failures) == ([], [])
