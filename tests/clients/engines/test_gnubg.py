"""`gnubg[:PLIES]` through the commands, with the real GNU Backgammon."""

import contextlib
import os
import signal

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client import InputError, State
from barpoint_client.engines import gnubg_process
from barpoint_client.program import NoAnswerError
from barpoint_client.specs import read_bot
from barpoint_referee.match import wire
from tests.support.gnubg import find_gnubg

START = "24:2 13:5 8:3 6:5 | 24:2 13:5 8:3 6:5"
ASK = ("ask", "gnubg:0", "backgammon", START, "--dice", "3-1")
OPENING = play_pb2.Prompt(
    variant="backgammon",
    kind=game_pb2.PROMPT_KIND_MOVE,
    position=wire.position_message(State.start("backgammon").position),
    dice=(3, 1),
    cube=1,
)


@pytest.fixture(autouse=True)
def _installed():
    find_gnubg()


def script(shell, text):
    path = shell.write("wrapper", f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture
def program(shell, monkeypatch):
    """A prepared bridge, with a method that signals its gnubg processes."""
    pids = shell.folder / "pids"
    monkeypatch.setenv(
        "BARPOINT_GNUBG", script(shell, f'echo $$ >> "{pids}"; exec "{find_gnubg()}" "$@"')
    )
    with contextlib.closing(read_bot("gnubg:0").load()) as program:
        program.prepare()
        program.signal = lambda number: [os.kill(int(p), number) for p in pids.read_text().split()]
        yield program


@pytest.mark.parametrize("terms", [("--points", 7), ("--points", 2, "--rule", "cube=off")])
def test_it_beats_greedy_from_both_seats_with_no_refused_action(shell, terms):
    run = ("--matches", 2, "--seed", 1, "--clock", "none", "--illegal-limit", 1)
    shell.run("match", "backgammon", "gnubg:0", "greedy", *terms, *run)
    events = shell.events()
    seats = [e["match_started"]["bots"].index("gnubg-0") for e in events if "match_started" in e]
    ends = [e["match_ended"] for e in events if "match_ended" in e]
    assert sorted(seats) == [0, 1]
    assert [end["ending"] for end in ends] == ["ENDING_NORMAL"] * 2
    assert [end["result"] for end in ends] == [f"RESULT_WIN_SEAT_{seat}" for seat in seats]


def test_it_seeks_a_match_on_a_referee(shell, referee, name, variables):
    shell.run("bot", "gnubg:0", "--seek", "backgammon", "--against", "random", env=variables)
    assert referee.endings(name) == [game_pb2.ENDING_NORMAL]


def test_it_passes_check(shell):
    assert shell.json("check", "gnubg:0")["passed"]


def test_ask_prints_its_play(shell):
    assert shell.run(*ASK).stdout == "8/5 6/5\n"


def test_its_name_shows_the_plies():
    assert [read_bot(text).name for text in ("gnubg", "GNUbg: 1", "a=gnubg:0")] == [
        *("gnubg", "gnubg-1", "a")
    ]


@pytest.mark.parametrize("plies", ["", "5", "-1", "two"])
def test_bad_plies_are_refused(plies):
    with pytest.raises(InputError, match="plies run from 0 to 4"):
        read_bot(f"gnubg:{plies}")


def test_another_variant_is_refused():
    with pytest.raises(InputError, match="gnubg plays only backgammon, not grasshopper"):
        read_bot("gnubg").check_variant("grasshopper")


def test_a_wrong_setting_is_one_line_before_anything_starts(shell):
    env = {"BARPOINT_GNUBG": "nowhere"}
    done = shell.run("match", "backgammon", "gnubg", "random", status=2, env=env)
    (line,) = done.stderr.splitlines()
    assert "BARPOINT_GNUBG is 'nowhere'" in line
    assert not list(shell.folder.iterdir())


def test_a_missing_gnubg_comes_with_the_way_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(gnubg_process, "_DEBIAN_GAMES", str(tmp_path))
    with pytest.raises(InputError, match=r"not found.*apt install gnubg"):
        read_bot("gnubg")


def test_a_gnubg_that_cannot_start_is_quoted(shell):
    env = {"BARPOINT_GNUBG": script(shell, "echo no weights; exit 3")}
    assert "status 3 as it started: 'no weights'" in shell.run(*ASK, status=2, env=env).stderr


def test_it_tries_another_port_if_its_own_is_taken(monkeypatch):
    with gnubg_process.socket.create_server(("127.0.0.1", 0)) as taken:
        ports = [gnubg_process._free_port(), taken.getsockname()[1]]
        monkeypatch.setattr(gnubg_process, "_free_port", ports.pop)
        gnubg_process.GnubgProcess([]).kill()
    assert not ports


def test_a_gnubg_that_dies_is_restarted_for_the_same_prompt(program):
    program.signal(signal.SIGKILL)
    assert program.choose(OPENING).action == "8/5 6/5"


def test_a_gnubg_that_hangs_is_replaced(program):
    program.signal(signal.SIGSTOP)
    hurried = play_pb2.Prompt(time_left_ms=1)
    hurried.MergeFrom(OPENING)
    with pytest.raises(NoAnswerError):
        program.choose(hurried)
    assert not program.prepared
    assert program.choose(OPENING).action == "8/5 6/5"


@pytest.mark.parametrize(
    "command",
    [
        ("match", "grasshopper", "gnubg", "random"),
        ("check", "gnubg", "--variant", "grasshopper"),
        ("ask", "gnubg", "grasshopper", "in:14 | in:14"),
    ],
    ids=lambda command: command[0],
)
def test_another_variant_is_refused_before_anything_starts(shell, command):
    assert "plays only backgammon" in shell.run(*command, status=2).stderr
    assert list(shell.folder.iterdir()) == []
