"""`analyse`, and the table of decisions."""

import collections
import contextlib
import csv
import io
import shlex
import signal
import subprocess
import sys

import pytest
from pyarrow import parquet

from barpoint_client import InputError, State
from tests.support import cup
from tests.support.commands import Shell, clean_environment, wait_until
from tests.support.played import of_kind

NAME = '=cmd("é")'
VALUED = """
from barpoint_client import Choice

def choose(prompt):
    index = prompt.bot_seed % prompt.action_count
    return Choice(index, comment="+1,\\n2", value=0.25, win_chance=7)
"""
# In Acey-Deucey it waits, while the file `gate` exists.
GATED = """
import os, pathlib, time
from barpoint_client import Choice

def choose(prompt):
    while prompt.variant == "acey-deucey" and os.path.exists("gate"):
        pathlib.Path("waiting").touch()
        time.sleep(0.01)
    with open("asked", "a") as asked:
        print(prompt.variant, file=asked)
    return Choice(0, value=0.1)
"""


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("played"))) as shell:
        shell.write("valued.py", VALUED)
        short = "--max-decisions", 12, "--seed", 1
        shell.run("match", "backgammon", "expert", "random", "--points", 1, *short, "--name", "bg")
        keys = {"seed": 3, "trusted": True, "max_decisions": 30, "random_opening": 1}
        cup.write_cup(shell, {NAME: "valued.py", "bob": "random"}, variant="acey-deucey", **keys)
        shell.run("tournament", "run", "cup.toml")
        shell.write("all.jsonl", shell.run("export").stdout)
        yield shell


def test_it_gives_each_bots_errors_and_a_command_that_asks_again(played):
    exported = played.run("export").stdout
    analysis = played.json("analyse", "--tournament", "bg", "--cores", "auto")

    expert, random = analysis["bots"]
    assert (analysis["matches"], expert["name"], expert["error_per_decision"]) == (1, "expert", 0)
    assert random["error_per_decision"] > 0.05
    assert expert["luck_per_game"] == -random["luck_per_game"] != 0
    worst, second, _ = random["worst"]
    assert worst["error"] >= second["error"] > 0
    assert played.json(*shlex.split(worst["ask"])[1:])["action"] == worst["better"]
    assert worst["ask"] in played.run("analyse", "--tournament", "bg").stdout
    assert played.run("export").stdout == exported
    as_html = "export", worst["match_id"], "--format", "html"
    assert '"better":' in played.run(*as_html).stdout
    assert '"better":' not in played.run(*as_html, "--public").stdout


def test_it_reads_a_file_and_names_a_log_that_is_wrong(played):
    _, first, *_ = played.json("analyse", "all.jsonl")["bots"]
    worst = first["worst"][0]
    assert played.json(*shlex.split(worst["ask"])[1:])["action"] == worst["better"]

    played.write("bad.jsonl", played.run("export").stdout.replace('"dice":[', '"dice":[1,'))
    assert "event" in played.run("analyse", "bad.jsonl", status=2).stderr


def test_it_carries_on_where_it_was_stopped(played):
    played.write("gated.py", GATED)
    gate, asked = played.write("gate", ""), played.folder / "asked"
    analysing = played.start("analyse", "--judge", "gated.py")
    wait_until((played.folder / "waiting").exists)
    analysing.popen.send_signal(signal.SIGINT)
    assert analysing.wait() == 130
    assert "Run the same command again" in analysing.stderr
    gate.unlink()
    asked.unlink()

    assert played.json("analyse", "--judge", "gated.py")["matches"] == 2
    assert set(asked.read_text().split()) == {"acey-deucey"}


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["--tournament", "none"], "no match fits"),
        (["--variant", "chess"], "unknown variant"),
        (["all.jsonl", "--variant", "backgammon"], "not both"),
        (["last", "--bot", "bob"], "not both"),
        (["last", "--judge", "greedy"], "cannot judge"),
        (["missing.jsonl"], "missing.jsonl"),
    ],
)
def test_bad_input_is_named(played, words, fault):
    assert fault in played.run("analyse", *words, status=2).stderr


def test_a_row_is_a_decision_with_its_own_dice(played):
    table = played.run("export", "--format", "decisions").stdout
    rows = list(csv.DictReader(io.StringIO(table)))

    assert [row["action"] for row in rows] == [
        a["action"] for a in of_kind("acted", played.events())
    ]
    for row in rows:
        state = State.from_decision(row)
        assert (state.seat, state.action_count) == (int(row["seat"]), int(row["action_count"]))
        assert state.actions[int(row["action_index"])] == row["action"]
    named = [
        (rows[at - 1]["action"], row) for at, row in enumerate(rows) if row["dice_named"] == "1"
    ]
    assert named
    assert all(double == "{die_1}-{die_2}".format(**row) for double, row in named)
    own = next(row for row in rows if row["value"] == "0.25")
    assert (own["bot"], own["comment"], own["win_chance"]) == (f"'{NAME}", "'+1,\n2", "")


def test_parquet_has_the_same_rows_with_types(played):
    command = [sys.executable, "-c", "from barpoint_server.cli import main; main()"]
    command += ["export", "--format", "parquet"]
    written = subprocess.run(
        command, cwd=played.folder, env=clean_environment(), capture_output=True
    )
    rows = parquet.read_table(io.BytesIO(written.stdout)).to_pylist()
    texts = csv.DictReader(io.StringIO(played.run("export", "--format", "decisions").stdout))

    assert list(map(State.from_decision, rows)) == list(map(State.from_decision, texts))
    as_tuple = collections.namedtuple("Row", rows[0])(**rows[0])
    assert State.from_decision(as_tuple) == State.from_decision(rows[0])
    assert {row["bot"] for row in rows if row["value"] == 0.25} == {NAME}
    with pytest.raises(InputError, match="no column variant"):
        State.from_decision({"rules": ""})
