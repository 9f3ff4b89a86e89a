"""A result names its code, and other code plays on only by a ruling."""

import pytest

from barpoint.v1.tournament_pb2 import Entrant, Ruling
from barpoint_referee.errors import InputError
from barpoint_server.store.database import Database
from barpoint_server.store.tournaments import Tournaments
from tests.referee.tournament.paper import plan_of
from tests.support import cup
from tests.support.commands import wait_until

MATCH = ("match", "grasshopper", "mine.py", "random", "--name", "Cup", "--clock", "none")


@pytest.fixture
def store(tmp_path):
    with Database(str(tmp_path / "store.db"), create=True, durable=False) as database:
        yield Tournaments(database)


def plan(digest):
    return plan_of([Entrant(name="my bot", spec="mine.py", digest=digest), "team"])


def test_a_ruling_lets_the_code_change_once(store):
    store.add(plan("one"))
    with pytest.raises(InputError, match="barpoint tournament replace cup 'my bot'"):
        store.add(plan("two"))

    for _ in range(2):
        store.add_ruling("cup", Ruling(replace={"bot": "My Bot"}))
    store.add(plan("two"))

    ledger = store.ledger("cup")
    assert (ledger.digests, ledger.replaced) == ({"my bot": "two"}, {"my bot"})
    assert len(ledger.rulings) == 2
    for digest in ("one", "three"):
        with pytest.raises(InputError, match="the code of 'my bot' has changed"):
            store.check(plan(digest))


def test_a_plan_that_was_stored_without_digests_takes_the_next_that_it_sees(store):
    for digest in ("", "one", ""):
        store.add(plan(digest))
    ledger = store.ledger("cup")
    assert (ledger.digests, ledger.rulings) == ({"my bot": "one"}, [])


def test_a_withdrawn_bots_code_may_change_and_a_remote_bot_has_none(store):
    store.add(plan("one"))
    store.add_ruling("cup", Ruling(withdraw={"bot": "my bot"}))
    assert store.check(plan("two"))
    with pytest.raises(InputError, match="'team' is a remote bot"):
        store.add_ruling("cup", Ruling(replace={"bot": "team"}))


def test_names_that_are_too_alike_are_refused_in_a_new_tournament(store):
    with pytest.raises(InputError, match="the names 'owls' and 'Owls ' are too alike"):
        store.check(plan_of(["owls", "Owls "]))


def test_an_edited_import_is_refused_until_the_host_rules(shell):
    shell.write("mine.py", "from brain import choose\n")
    shell.write("brain.py", "def choose(prompt):\n    return 'resign'\n")
    before = cup.column(shell.json(*MATCH), "digest")
    shell.run("tournament", "rematch", "Cup", cup.logged_matches(shell)[0]["id"])
    shell.write("brain.py", "def choose(prompt):\n    return 'resign'  # better\n")

    assert "barpoint tournament replace Cup mine" in shell.run(*MATCH, status=2).stderr
    shell.run("tournament", "replace", "Cup", "mine")
    standings = shell.json(*MATCH)

    after = cup.column(standings, "digest")
    assert cup.column(standings, "replaced") == {"mine": True, "random": False}
    logged = [d for event in shell.events() if (d := event.get("presence", {}).get("digest"))]
    assert logged == [before["mine"], after["mine"]]
    assert before["mine"] != after["mine"]
    shell.run("verify")


def test_a_bot_that_stopped_the_run_is_mended_without_a_ruling(shell):
    shell.write("mine.py", "def choose(prompt):\n    return 1 / 0\n")
    assert "crashed 5 times in a row" in shell.run(*MATCH, "--matches", 8, status=2).stderr
    shell.write("mine.py", "def choose(prompt):\n    return 'resign'\n")

    standings = shell.json(*MATCH, "--matches", 8)

    assert (standings["matches"], cup.column(standings, "replaced")["mine"]) == (8, True)


def test_code_that_is_edited_during_a_run_does_not_start_in_it(shell):
    shell.write(
        "mine.py", cup.HOLDING_BOT.replace("prompt.bot_seed %", "self.decisions // 3 and 1 / 0 %")
    )
    hold = shell.write("hold", "")
    runner = shell.start(*MATCH, "--matches", 2)
    wait_until((shell.folder / "holding").exists)

    shell.write("mine.py", cup.HOLDING_BOT)
    hold.unlink()

    assert runner.wait() == 2
    assert "its code has changed since the run began" in runner.stderr
    assert "tournament replace" in shell.run(*MATCH, "--matches", 2, status=2).stderr


def test_an_unnamed_run_warns_of_changed_code_and_logs_it(shell):
    shell.write("mine.py", "def choose(prompt): print('#', file=open(__file__, 'a')); 1 / 0\n")
    done = shell.run("match", "grasshopper", "mine.py", "random", "--matches", 2)
    assert "code has changed" in done.stderr
    assert len({event.get("presence", {}).get("digest") for event in shell.events()} - {None}) == 2


def test_a_file_that_a_command_makes_does_not_stop_its_run(shell):
    shell.write("engine.sh", "echo $$ >> $1; read line; echo ready; read line; exit 1")
    bot = "cmd:sh engine.sh games.xyz"
    done = shell.json("match", "grasshopper", bot, "random", "--matches", 2, "--name", "cup")
    assert done["endings"] == {"crashed": 2}
