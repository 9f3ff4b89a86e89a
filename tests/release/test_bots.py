"""Bots that were written for a release, on its SDK or on today's, play on today's referee."""

import contextlib
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tests.release.released import finished
from tests.support import cup
from tests.support.commands import wait_until
from tests.support.host import Host, hosting

LISTENER = Path(__file__).with_name("listening_bot.py")
SHELL_ENGINE = "cmd:while read line; do echo 0; done"
PATIENT = "--clock", "move=60s,away=60s"
# It asks for events, answers with an Answer, and prints what a released engine might.
CHATTY_ENGINE = """
import json, sys

for line in sys.stdin:
    message = json.loads(line)
    if "hello" in message:
        print('# starting\\n{"events": true, "version": "1"}', flush=True)
    elif "prompt" in message:
        answer = {"action": message["prompt"]["actions"][-1], "comment": "the last"}
        print("# thinking", "", json.dumps(answer), sep="\\r\\n", flush=True)
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("host")) as made:
        yield made


@pytest.fixture(autouse=True)
def _files(release, shell):
    for name, code in release.documented_files().items():
        shell.write(name, code)
    shell.write("engine.py", release.documented_engine())
    shell.write("chatty.py", CHATTY_ENGINE)


def command(*words):
    return shlex.join(map(str, words))


def endings(shell, *selection):
    return [match["ended"]["ending"] for match in shell.json("list", *selection)["matches"]]


def assert_heard_each_event_once(shell, bot):
    matches = shell.json("list", "--bot", bot)["matches"]
    assert matches
    for match in matches:
        heard = shell.folder / f"{match['match_id']}.heard"
        logged = [str(event["seq"]) for event in shell.events(match["match_id"])]
        wait_until(lambda heard=heard, last=logged[-1]: last in heard.read_text().split())
        assert heard.read_text().split() == logged


def test_its_bot_command_plays_sought_matches(release, host, old):
    seeks = {
        "function": ("mybot.py", "backgammon"),
        "class": ("counter.py", "acey-deucey"),
        "searcher": (release.examples / "alpha_beta_bot.py", "grasshopper"),
        "built-in": ("greedy", "backgammon"),
        "engine": (f"cmd:{command(release.python, 'engine.py')}", "grasshopper"),
    }
    where = "--against", "random", "--server", host.address
    bots = [
        old.start("bot", spec, "--name", name, "--seek", variant, *where)
        for name, (spec, variant) in seeks.items()
    ]

    for name, bot in zip(seeks, bots, strict=True):
        finished(bot)
        (ending,) = endings(host.shell, "--bot", name)
        # Its `mybot.py` hits whenever it can, so half of its backgammon games reach the limit.
        assert ending == "ENDING_NORMAL" or (name, ending) == ("function", "ENDING_MAX_DECISIONS")


def test_its_programs_play_sought_matches(release, host, old):
    programs = {
        "connect": ["connect.py"],
        "first": [release.examples / "first_bot.py"],
        "bare": [release.examples / "bare_bot.py", "backgammon", "greedy"],
    }
    bots = [
        old.start_python(*words, env={"BARPOINT_SERVER": host.address, "BARPOINT_NAME": name})
        for name, words in programs.items()
    ]

    for bot in bots:
        finished(bot)
    ended = {name: endings(host.shell, "--bot", name) for name in programs}
    assert (ended["connect"], ended["bare"]) == (["ENDING_NORMAL"] * 2, ["ENDING_NORMAL"])
    # Its `first_bot.py` hits whenever it can, so some of its games reach the limit.
    assert ended["first"] in (["ENDING_NORMAL"], ["ENDING_MAX_DECISIONS"])


def test_its_bot_meets_a_seek_of_todays(host, shell, old):
    seek = "--seek", "grasshopper", "--matches", 2, "--server", host.address
    released = old.start("bot", "random", "--name", "then", "--against", "now", *seek)
    shell.run("bot", "random", "--name", "now", "--against", "then", *seek)

    finished(released)
    assert endings(host.shell, "--bot", "then") == ["ENDING_NORMAL"] * 2


def test_its_stubs_create_a_match_and_watch_it(release, host, old):
    shutil.copy(host.shell.folder / "barpoint.db.admin-token", old.folder)
    env = {"BARPOINT_SERVER": host.address, "BARPOINT_NAME": "hopper"}
    old.start_python(release.examples / "bare_bot.py", env=env)

    match_id = finished(old.start_python("host.py", env=env)).stdout.strip()
    watcher = old.start_python(release.examples / "watcher.py", match_id, env=env)

    assert finished(watcher).stdout.splitlines()[-1].startswith(f"{match_id} RESULT_")
    assert endings(host.shell, "--bot", "hopper") == ["ENDING_NORMAL"]


def test_its_bots_play_a_tournament_whose_games_end_at_max_decisions(release, shell, old):
    tokens = cup.add_bots(shell, "listener", "engine", "program", "bare")
    cup.write_cup(shell, dict.fromkeys(tokens, "remote"), max_decisions=6, variant="acey-deucey")
    address = shell.serve().address
    env = {n: {"BARPOINT_SERVER": address, "BARPOINT_NAME": n} for n in tokens}
    env = {name: env[name] | {"BARPOINT_TOKEN": token} for name, token in tokens.items()}
    program = "import barpoint_client, counter; barpoint_client.run(counter.Counter)"
    bots = [
        old.start("bot", LISTENER, env=env["listener"]),
        old.start("bot", f"cmd:{command(release.python, 'chatty.py')}", env=env["engine"]),
        old.start_python("-c", program, env=env["program"]),
        old.start_python(release.examples / "bare_bot.py", env=env["bare"]),
    ]

    standings = shell.json("tournament", "run", "cup.toml", "--server", address)

    assert standings["endings"] == {"max_decisions": 6}
    assert_heard_each_event_once(shell, "listener")
    wait_until(lambda: bots[-1].stdout.count("RESULT_DRAW") == 3)
    assert [bot.popen.poll() for bot in bots] == [None] * 4
    assert not [bot.stderr for bot in bots if "Traceback" in bot.stderr]


def test_its_bot_plays_on_through_a_restart(shell, old):
    hold = shell.write("hold", "")
    server = shell.serve(*PATIENT)
    seek = "--seek", "acey-deucey", "--against", "greedy", "--matches", 2
    bot = old.start("bot", LISTENER, "--name", "listener", *seek, "--server", server.address)
    wait_until((shell.folder / "holding").exists)

    cup.kill(shell, server)
    shell.serve(*PATIENT, listen=server.address)
    hold.unlink()

    finished(bot)
    assert endings(shell) == ["ENDING_NORMAL"] * 2
    changes = [event["presence"]["change"] for event in shell.events() if "presence" in event]
    assert changes.count("PRESENCE_CHANGE_RESTARTED") == 1
    assert_heard_each_event_once(shell, "listener")


def test_its_bot_plays_on_through_an_upgrade_of_the_server(shell, old):
    hold = shell.write("hold", "")
    server = old.serve(*PATIENT)
    seek = "--seek", "grasshopper", "--against", "greedy"
    bot = old.start("bot", LISTENER, "--name", "listener", *seek, "--server", server.address)
    wait_until((shell.folder / "holding").exists)

    server.popen.terminate()
    finished(server)
    with contextlib.closing(Host(shell, *PATIENT, listen=server.address)):
        hold.unlink()
        finished(bot)

    assert endings(shell) == ["ENDING_NORMAL"]
    assert_heard_each_event_once(shell, "listener")
    shell.run("verify")


def test_todays_runner_plays_the_bots_that_its_docs_show(release, shell):
    files = {
        name: name for name, code in release.documented_files().items() if "def choose" in code
    }
    bots = {
        **files,
        "shell": SHELL_ENGINE,
        "engine": f"cmd:{command(sys.executable, 'engine.py')}",
        "chatty": f"cmd:{command(sys.executable, 'chatty.py')}",
        "sdk": f"grpc:{command(release.barpoint, 'bot', 'counter.py')}",
        "bare": f"grpc:{command(release.python, release.examples / 'bare_bot.py')}",
    }
    cup.write_cup(shell, {"first": "random", **bots}, variant="grasshopper", format="gauntlet")

    standings = shell.json("tournament", "run", "cup.toml")

    assert len(files) >= 4
    assert standings["endings"] == {"normal": len(bots)}
    assert set(cup.column(standings, "illegal_answers").values()) == {0}


def test_its_sdk_passes_todays_check(release, shell):
    bot = f"grpc:{command(release.barpoint, 'bot', 'counter.py')}"

    report = shell.json("check", bot, "--variant", "grasshopper")

    assert {step["status"] for step in report["steps"]} == {"passed"}


@pytest.mark.parametrize(
    ("variant", "position"),
    [
        ("grasshopper", "in:3 A1 B2 C3 | in:4 B4:2"),
        ("acey-deucey", "in bar 6:2 3 | 5:2 2"),
        ("backgammon", "13 6:2 3 | 8 5:2 2"),
    ],
)
def test_its_sdk_plays_from_a_book_and_at_time_odds(release, shell, variant, position):
    shell.write("book.txt", position)
    shell.write("timed.py", "def choose(prompt):\n    return 0, str(prompt.clock.move_ms)\n")
    specs = {"listener": LISTENER, "timed": "timed.py", "searcher": "search"}
    bots = {name: f"grpc:{command(release.barpoint, 'bot', spec)}" for name, spec in specs.items()}
    keys = {"openings": "book.txt", "clock_for": ["timed=move=70s", "searcher=bank=5m"]}
    cup.write_cup(shell, bots, variant=variant, matches=2, paired=True, trusted=True, **keys)

    standings = shell.json("tournament", "run", "cup.toml")

    assert standings["endings"] == {"normal": 6}
    assert set(cup.column(standings, "illegal_answers").values()) == {0}
    assert all("opening" in each and "seat_clocks" in each for each in cup.logged_matches(shell))
    comments = {event["acted"]["comment"] for event in shell.events() if "acted" in event}
    assert {comment for comment in comments if comment.isdigit()} == {"70000"}
    assert_heard_each_event_once(shell, "listener")
    shell.run("verify")
