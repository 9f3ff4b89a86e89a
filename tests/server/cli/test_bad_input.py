"""Bad input gets one line with the cause and the valid choices, exit 2, and leaves no file."""

import contextlib
import shlex
import socket
import sqlite3

import pytest

from tests.support.played import as_jsonl

PLAY = "match grasshopper random greedy"


def assert_refused(shell, command, *words, stdin=""):
    before = {path.name: path.read_bytes() for path in shell.folder.iterdir() if path.is_file()}
    names = sorted(shell.folder.iterdir())

    done = shell.run(*shlex.split(command), status=2, stdin=stdin)

    (line,) = done.stderr.splitlines()
    assert line.startswith("barpoint: ")
    assert all(word in line for word in words), line
    assert not done.stdout
    assert sorted(shell.folder.iterdir()) == names
    assert all((shell.folder / name).read_bytes() == content for name, content in before.items())


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("match chess random greedy", ["'chess'", "grasshopper", "acey-deucey"]),
        ("match grasshopper random clever", ["'clever'", "greedy", "search", "FILE.py"]),
        ("match grasshopper random lost.py", ["no bot file 'lost.py'"]),
        (f"{PLAY} --rule walls=no", ["'walls'", "checkers", "crown_reach"]),
        (f"{PLAY} --rule checkers=5", ["'5'", "4, 6, 8"]),
        (f"{PLAY} --rule checkers", ["KEY=VALUE"]),
        (f"{PLAY} --clock fast", ["'fast'", "move=5s", "none"]),
        (f"{PLAY} --matches 0", ["matches", "from 1"]),
        (f"{PLAY} --matches many", ["--matches", "--help"]),
        (f"{PLAY} --db no/such.db", ["no folder no"]),
        ("legal grasshopper 'E9 | in:14'", ["'e9'", "A1", "D6"]),
        ("legal acey-deucey 'in:15 | in:15'", ["needs dice", "3-1"]),
        ("ask greedy --seq 4", ["--match and --seq"]),
        ("verify lost.jsonl", ["lost.jsonl", "No such file"]),
        ("replay last", ["no database barpoint.db", "--db"]),
        ("export --format pdf", ["'pdf'", "jsonl", "text"]),
        ("lsit", ["'lsit'", "'list'"]),
        ("verify ~no-such-user/log.jsonl", ["cannot read ~no-such-user/log.jsonl"]),
        ("tournament pause Cup --reason caf\udce9", ["caf", "not valid UTF-8"]),
    ],
)
def test_a_bad_argument_is_refused(shell, command, words):
    assert_refused(shell, command, *words)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("replay 0", ["no match '0'", "barpoint list"]),
        ("export --bot nobody", ["no match fits", "barpoint list"]),
        ("ask greedy --match last --seq 9999", ["events 1 to", "9999"]),
    ],
)
def test_asking_for_what_was_not_played_is_refused(played, command, words):
    assert_refused(played, command, *words)


def test_the_start_of_two_ids_in_a_file_is_refused(played, shell):
    log = as_jsonl(played.logs[0][0] | {"match_id": each} for each in ("ab1", "ab2"))
    assert_refused(shell, "replay - --match ab", "ab1", "ab2", stdin=log)


def test_a_log_with_a_damaged_secret_is_refused_by_ask(played, shell):
    *log, last = played.logs[0]
    last = last | {"match_ended": last["match_ended"] | {"dice_secret": "not hex"}}
    assert_refused(shell, "ask random --match - --seq 6", "secret", stdin=as_jsonl([*log, last]))


@pytest.mark.parametrize("command", ["serve --web 127.0.0.1:0", "match grasshopper remote random"])
def test_a_port_in_use_is_refused(shell, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert_refused(shell, f"{command} --listen {address}", address, "in use", "--listen")


def test_an_address_with_no_referee_is_refused(shell):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert_refused(shell, f"list --server {address}", address, "barpoint serve")


def test_a_database_that_is_not_ours_is_refused_and_left_as_it_was(shell):
    with contextlib.closing(sqlite3.connect(shell.folder / "recipes.db")) as db:
        db.execute("CREATE TABLE recipes (name)")
    shell.write("notes.txt", "These are notes, and no database.\n" * 9)

    assert_refused(shell, f"{PLAY} --db recipes.db", "recipes.db is not a Barpoint database")
    assert_refused(shell, "list --db notes.txt", "notes.txt is not a Barpoint database")
