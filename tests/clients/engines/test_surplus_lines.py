"""An answer of a cmd: engine belongs to one prompt."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from barpoint_client.engines import command as dialogue
from barpoint_client.engines import doubts
from barpoint_client.engines.pipes import EngineError, Line, LineSplitter
from barpoint_referee.match.prompts import game_prompt
from barpoint_referee.rules.variants import make_variant
from tests.support.commands import PATIENCE, wait_until
from tests.support.engines import bridge_to

HINT = "to stderr, or start it with #"
READY = "read line; echo ready; "
FIRST = READY + "read line; echo 0; "
LOOP = "while read line; do echo 0; done"
DEBUG = READY + "while read line; do printf 'debug\\n0\\n'; done"
BANNER = "printf 'Hopper 1.0\\nready\\n'; read line; " + LOOP
OPENING = ("grasshopper", "in:14 | in:14")


@pytest.fixture
def start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with contextlib.ExitStack() as stack:

        def start(command):
            program = stack.enter_context(contextlib.closing(bridge_to(command, "mine")))
            program.prepare()
            return program

        yield start


def ask(program, seq, match_id="m"):
    variant = make_variant("grasshopper")
    game = variant.read_game(OPENING[1], None)
    prompt = game_prompt(variant, game, variant.actions(game), 0)
    prompt.match_id, prompt.seq = match_id, seq
    return program.ask(prompt)


def assert_caught(answer, *lines):
    assert HINT in answer.failure
    assert [line for line in lines if repr(line) not in answer.failure] == []


@pytest.mark.parametrize(
    "engine",
    [
        "echo Hopper 1.0; " + READY,
        "echo Hopper 1.0; sleep 0.3; " + READY,
        "read line; echo Hopper 1.0; echo ready; ",
    ],
    ids=["banner", "banner, then loading", "two replies"],
)
def test_two_lines_around_the_hello_stop_the_start(start, monkeypatch, engine):
    monkeypatch.setattr(dialogue, "QUIET_SECONDS", 0.2 if "sleep" in engine else PATIENCE)
    with pytest.raises(EngineError, match=f"'Hopper 1.0' and then 'ready'.*{HINT}"):
        start(engine + LOOP)


@pytest.mark.parametrize("written", ["3\\n", "3"], ids=["a line", "the start of one"])
def test_what_was_written_before_the_prompt_is_not_played(start, written):
    wait = "until [ -e go ]; do sleep 0.01; done"
    program = start(f"{FIRST}{wait}; printf '{written}'; touch written; {LOOP}")
    assert ask(program, 1).index == 0
    Path("go").touch()
    wait_until(Path("written").exists)
    assert_caught(ask(program, 2), "3" if "n" in written else "30", "0")
    assert not program.prepared


def test_a_line_from_before_the_prompt_was_read_is_not_played(start):
    # Its input holds a prompt once it can be read without waiting.
    program = start(FIRST + "bash -c 'until read -t 0; do sleep 0.01; done'; echo 3; sleep 60")
    ask(program, 1)
    assert_caught(ask(program, 2), "3")


@pytest.mark.parametrize("first", ["3", "debug"])
def test_of_two_lines_for_one_prompt_neither_is_played(start, first):
    program = start(f"{FIRST}read line; printf '{first}\\n4\\n'; {LOOP}")
    ask(program, 1)
    assert_caught(ask(program, 2), first, "4")


@pytest.mark.parametrize(
    ("before", "stray"),
    [([], "3"), (["0"], "thinking"), (["0"], "5000"), (['{"seq": 1, "index": 0}'], "3")],
    ids=["first decision", "a remark", "no index", "no seq"],
)
def test_a_doubtful_line_is_held_until_the_answer_follows(start, monkeypatch, before, stray):
    answers = "".join(f"read line; echo '{line}'; " for line in before)
    program = start(f"{READY}{answers}read line; echo {stray}; sleep 0.1; echo 4; {LOOP}")
    if before:
        ask(program, 1)
    monkeypatch.setattr(doubts, "QUIET_SECONDS", PATIENCE)
    monkeypatch.setattr(doubts, "_NO_ACTION_SECONDS", PATIENCE)
    assert_caught(ask(program, 2), stray, "4")


SLOW_ENGINES = {
    "behind": f"{FIRST}sleep 0.6; echo 3; read line; sleep 0.1; echo 4; {LOOP}",
    "read ahead": (
        f"cat | (echo Hopper 1.0; sleep 0.5; {READY}while read line; do sleep 0.4; echo 0; done)"
    ),
    "twice": (
        f"{READY}read line; sleep 0.6; echo 3; sleep 0.3; echo 3; "
        f"read line; sleep 0.7; echo 4; {LOOP}"
    ),
}


@pytest.fixture(scope="module")
def slow_answers():
    """The first two answers of each slow engine. They are all asked at once."""

    def ask_twice(command):
        with contextlib.closing(bridge_to(command, "mine")) as program:
            program.prepare()
            return ask(program, 1), ask(program, 2)

    with ThreadPoolExecutor() as threads:
        return dict(zip(SLOW_ENGINES, threads.map(ask_twice, SLOW_ENGINES.values()), strict=True))


def test_a_slow_engine_that_is_a_line_behind_is_caught(slow_answers):
    _, second = slow_answers["behind"]
    assert_caught(second, "3")


def test_a_late_reply_to_the_hello_is_caught_though_the_engines_input_is_read_ahead(slow_answers):
    first, second = slow_answers["read ahead"]
    assert first.action == "ready"
    assert_caught(second, "0", "ready")


def test_a_slow_engines_answer_is_not_played_twice(slow_answers):
    _, second = slow_answers["twice"]
    assert_caught(second, "3")


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ('{"seq": 1, "index": 3}', "seq was 2"),
        ('{"answer": {"Seq": "1", "index": 3}}', "seq was 2"),
        ('{"seq": 2, "matchId": "old", "index": 3}', "match_id was m"),
    ],
)
def test_an_answer_to_another_prompt_is_not_played(start, line, wanted):
    answer = ask(start(f"{READY}read line; echo '{line}'; {LOOP}"), 2)
    assert_caught(answer, line)
    assert wanted in answer.failure


@pytest.mark.parametrize(
    "engine",
    [
        f"echo ready; read line; {LOOP}",
        f"echo '# Hopper'; {READY}while read line; do echo 0; echo '# done'; printf ' '; done",
        f"{READY}while read line; do echo 0; sleep 0.05; done",
        f"{READY}while read -n 1 c; do echo 0; read rest; done",
        f"""{READY}while read line; do echo '{{"seq": 0, "match_id": "", "index": 0}}'; done""",
        READY + """for n in 1 2.0 '"3"'; do read line; echo '{"index":0,"seq":'$n}; done""",
    ],
    ids=["ready unasked", "comments", "ponders", "reads a part", "defaults", "seq"],
)
def test_an_engine_that_keeps_to_the_protocol_plays(start, engine):
    Path("engine.sh").write_text(engine)
    program = start("bash engine.sh")
    assert [ask(program, seq).WhichOneof("choice") for seq in (1, 2, 3)] == ["index"] * 3


def test_an_illegal_answer_is_left_to_the_referee_with_a_hint(start, monkeypatch, capsys):
    monkeypatch.setattr(doubts, "_NO_ACTION_SECONDS", 0.01)
    program = start(f"{READY}read line; echo hmm; {LOOP}")
    assert (ask(program, 1).action, ask(program, 2).HasField("index")) == ("hmm", True)
    assert HINT in capsys.readouterr().err


def test_a_line_after_the_last_answer_is_pointed_out(start, monkeypatch, capsys):
    program = start(f"{FIRST}read line; echo 4")
    ask(program, 1)
    monkeypatch.setattr(dialogue, "QUIET_SECONDS", PATIENCE)
    program.close()
    assert "wrote '4' after its last answer, '0'" in capsys.readouterr().err


def test_waits_for_a_second_line_are_rare_and_leave_time():
    waits, now = doubts.Waits(), doubts.time.monotonic()
    assert 0 < waits.allow(doubts.Doubt.BUSY, now - 100, now + 60, banked=False) <= 30
    assert waits.allow(doubts.Doubt.BUSY, now - 100, now + 60, banked=False) == 0
    assert 0 < doubts.Waits().allow(doubts.Doubt.BUSY, now - 100, now + 60, banked=True) <= 0.6


def test_lines_know_their_places_however_they_are_cut():
    chunks = [b"a\r\n# b\n ", b" c", b"\nd\ne"]
    remarks = []
    splitter = LineSplitter(remarks.append)
    assert [*map(splitter.split, chunks), splitter.finish()] == [
        [Line("a", 0)],
        [],
        [Line("c", 9), Line("d", 11)],
        [Line("e", 13)],
    ]
    assert remarks == [b"# b\n"]


def test_match_shows_the_line(shell):
    shown = shell.run("match", "grasshopper", f"cmd:{BANNER}", "random", status=2).stderr
    assert "'Hopper 1.0' and then 'ready'" in shown
    assert HINT in shown
    assert shell.events() == []


def test_match_shows_a_line_in_mid_game(shell):
    shown = shell.run("match", "grasshopper", f"cmd:{DEBUG}", "random").stderr
    assert "wrote 'debug' and then '0'" in shown


def test_match_warns_of_a_line_that_is_left_over(shell):
    engine = f"cmd:{READY}read line; echo resign; read line; echo 7"
    assert "a line too many" in shell.run("match", "grasshopper", engine, "random").stderr


def test_ask_shows_the_line(shell):
    assert HINT in shell.json("ask", f"cmd:{DEBUG}", *OPENING, status=1)["error"]
