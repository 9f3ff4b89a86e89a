"""All that a release offered to programs is still there. The release itself says what that is."""

import doctest
import json
import re
import sys
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import pytest

from barpoint_referee.rules.variants import VARIANTS
from tests.release.released import finished, shells
from tests.support import cup
from tests.support.commands import PATIENCE, wait_until
from tests.support.keeps import assert_keeps

SURFACE = Path(__file__).with_name("surface.py")
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
PRINT_ROUTES = """
from barpoint_server.store.database import Database
from barpoint_server.web.routes import Api

with Database("barpoint.db") as database:
    api = Api(database, None)
    print(*(route.path for route in api.routes()))
    api.close()
"""
# In the order of use. MATCH stands for a match of Cup.
JSON_COMMANDS = {
    "match": "grasshopper greedy random --seed 1 --sprt 0,200 --matches 8",
    "bots add": "team",
    "bots list": "",
    "bots revoke": "team",
    "tournament run": "cup.toml",
    "tournament run --dry-run": "cup.toml",
    "list": "",
    "watch": "MATCH",
    "replay": "MATCH",
    "verify": "",
    "tournament pause": "Cup",
    "tournament set": "Cup --clock move=30s",
    "tournament award": "Cup MATCH --draw",
    "tournament rematch": "Cup MATCH",
    "tournament withdraw": "Cup cy",
    "tournament resume": "Cup",
    "tournament standings": "Cup",
    "legal": "backgammon 4HPwATDgc/ABMA --dice 3-1",
    "ask": "greedy backgammon 4HPwATDgc/ABMA --dice 3-1",
    "check": "random --variant grasshopper",
}


def facts_of(release, shell, python):
    sessions = map(doctest.script_from_examples, release.blocks("pycon"))
    examples = (path.read_text("utf-8") for path in release.examples.glob("*.py"))
    code = json.dumps([*release.blocks("python"), *sessions, *examples])
    return set(json.loads(finished(shell.start_program(python, SURFACE, stdin=code)).stdout))


def shape(value, path=""):
    """The path and the type of all that a document holds. A null may later be anything."""
    yield path
    if isinstance(value, dict):
        for key, item in value.items():
            yield from shape(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from shape(item, f"{path}[]")
    elif value is not None:
        yield f"{path} is {'number' if type(value) in (int, float) else type(value).__name__}"


def documents(text):
    """One document, or one on each line."""
    return json.loads("[" + re.sub(r"(?<=\})\n(?=\{)", ",", text) + "]")


def use_each_json_command(shell):
    bots = {"ann": "greedy", "bob": "random", "cy": "greedy"}
    cup.write_cup(shell, bots, format="knockout", matches=4, seed=1, trusted=True)
    printed, match_id = {}, ""
    for command, arguments in JSON_COMMANDS.items():
        words = f"{command} {arguments} --json".replace("MATCH", match_id).split()
        printed[command] = documents(shell.run(*words).stdout)
        if command == "list":
            match_id = printed[command][0]["matches"][0]["match_id"]
    return SimpleNamespace(shell=shell, printed=printed, match_id=match_id)


@pytest.fixture(scope="module")
def then(release, tmp_path_factory):
    with shells(release, tmp_path_factory.mktemp("then")) as (_, old):
        yield use_each_json_command(old)


@pytest.fixture(scope="module")
def now(release, tmp_path_factory):
    with shells(release, tmp_path_factory.mktemp("now")) as (new, _):
        yield use_each_json_command(new)


@pytest.fixture(scope="module")
def released_facts(release, then):
    return facts_of(release, then.shell, release.python)


def test_the_release_runs_none_of_todays_code(release, old):
    code = "import barpoint.v1, barpoint_client, barpoint_referee, barpoint_server, sys\n"
    code += "print(*(m.__file__ for n, m in sys.modules.items() if 'barpoint' in n), sep='\\n')"

    files = finished(old.start_python("-c", code)).stdout.splitlines()

    assert {Path(file).is_relative_to(release.python.parents[1]) for file in files} == {True}


def test_its_imports_commands_flags_and_protocol_remain(release, shell, released_facts):
    assert released_facts >= {
        "barpoint_client.run takes matches=1 by name",
        "barpoint_client.builtin.greedy.ranked",
        "barpoint_referee.state.State.after",
        "barpoint tournament withdraw --keep",
        "barpoint.v1.game_pb2: ENDING_ABORTED = 7",
    }
    assert sorted(released_facts - facts_of(release, shell, sys.executable)) == []


def test_the_python_sessions_of_its_docs_print_the_same(release):
    runner = doctest.DocTestRunner()
    for session in release.blocks("pycon"):
        runner.run(doctest.DocTestParser().get_doctest(session, {}, "the docs", None, 0))
    assert (runner.failures, runner.tries > 0) == (0, True)


def test_each_command_keeps_its_json_keys(released_facts, then, now):
    with_json = {m[1] for f in released_facts if (m := re.fullmatch("barpoint (.*) --json", f))}
    assert with_json == {command.partition(" --")[0] for command in JSON_COMMANDS}
    assert sorted(set(shape(then.printed)) - set(shape(now.printed))) == []


def test_the_standings_keep_their_columns(then, now):
    released, today = (
        each.shell.run("tournament", "standings", "Cup", "--csv").stdout.splitlines()[0].split(",")
        for each in (then, now)
    )
    assert today[: len(released)] == released


def test_its_web_routes_answer_in_the_same_form(release, then, now):
    routes = finished(then.shell.start_python("-c", PRINT_ROUTES)).stdout.split()

    def answers(side):
        view = side.shell.start("view", "--web", "127.0.0.1:0")
        url = wait_until(lambda: re.search(r"(http://\S+?)/?\n", view.stdout))[1]
        for route in ("/", *routes):
            address = f"{url}{route.format(id=side.match_id)}?tournament=Cup"
            with DIRECT.open(address, timeout=PATIENCE) as response:
                kind = response.headers.get_content_type()
                yield f"{route} is {kind}"
                if "json" in kind:
                    yield from shape(documents(response.read().decode()), route)

    released = set(answers(then))
    assert "/api/matches/{id}/events is text/event-stream" in released
    assert sorted(released - set(answers(now))) == []


def games(shell, db):
    """All that was rolled and chosen, and the results."""
    kept = {
        "match_started": ["bots", "round", "slot", "dice_commitment"],
        "game_started": ["first_seat", "opening_rolls"],
        "rolled": ["seat", "dice"],
        "acted": ["seat", "action", "by_referee"],
        "match_ended": ["result", "score", "ending"],
    }
    return [
        {key: event[kind][key] for key in kept[kind]}
        for event in shell.events("--db", db)
        for kind in kept.keys() & event.keys()
    ]


@pytest.mark.parametrize("variant", VARIANTS)
def test_seeded_built_in_bots_play_the_same_games(shell, old, variant):
    bots = {name.upper(): name for name in ("random", "greedy", "search")}
    keys = {"grasshopper": {"matches": 2}, "backgammon": {"points": 2}}.get(variant, {})
    cup.write_cup(shell, bots, variant=variant, format="gauntlet", seed=1, trusted=True, **keys)

    old.run("tournament", "run", "cup.toml", "--db", "then.db")
    shell.run("tournament", "run", "cup.toml", "--db", "now.db")

    released = games(old, "then.db")
    assert len(released) > 100
    assert_keeps(games(shell, "now.db"), released)
