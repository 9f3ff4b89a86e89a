"""cmd: engines, as real processes."""

import contextlib
import json
import re
import shlex
import sys

import pytest

from barpoint.v1 import game_pb2, play_pb2
from barpoint_client.engines.pipes import LONGEST_LINE_BYTES
from barpoint_client.program import NoAnswerError
from barpoint_referee.match.chance import Chance, seeded_secret
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.version import __version__
from tests.referee.match.driver import Table
from tests.support.commands import ROOT, wait_until
from tests.support.engines import bridge_to
from tests.support.host import Host

PYTHON = shlex.quote(sys.executable)
SMALL = ("--rule", "checkers=4")
ECHO = "while read line; do echo 0; done"
# Misbehaves, as `fault` says, on the first prompt of its first life only.
ONCE = "read line; echo ok; [ -e tried ] || {{ touch tried; read line; {fault}; }}; " + ECHO
# In every life: if the referee stalls, a restarted engine gets the same prompt in time.
LATE_IN_ITS_FIRST_MATCH = (
    "read line; echo ok; while read -r line; do id=${line#*match_id}; id=${id%%,*}; "
    '[ -e first ] || echo "$id" > first; '
    '[ "$id" != "$(cat first)" ] || { read line; echo resign; }; echo 0; done'
)


def match(shell, engine, *options, **expected):
    arguments = ("grasshopper", f"mine=cmd:{engine}", "random", *SMALL, *options)
    return shell.json("match", *arguments, **expected)


def block(language):
    pages = ("docs/guides/connecting-an-engine.md", "docs/reference/bots.md")
    text = "".join((ROOT / page).read_text(encoding="utf-8") for page in pages)
    return re.search(rf"```{language}\n(.*?)```", text, re.DOTALL)[1]


def output(shell):
    return (shell.folder / "barpoint-logs/mine.log").read_text(encoding="utf-8")


def of_kind(events, kind):
    return [event[kind] for event in events if kind in event]


def test_a_shell_loop_is_a_complete_bot(shell):
    assert match(shell, ECHO, "--matches", 2)["endings"] == {"normal": 2}


def test_lines_are_read_as_engines_really_write_them(shell):
    shell.write(
        "messy.py",
        r"""
import json, os, sys
for number, line in enumerate(sys.stdin):
    prompt = json.loads(line).get("prompt")
    reply = f"  {prompt['actions'][0].swapcase()} \t" if prompt else "\ufeffready"
    os.write(2, b"noise\n" * 20_000)
    for byte in f"\r\n # thinking\r\n{reply}\r\n".encode():
        os.write(1, bytes([byte]))
""",
    )
    assert match(shell, f"{PYTHON} messy.py")["endings"] == {"normal": 1}
    assert of_kind(shell.events(), "refused") == []
    assert "# thinking" in output(shell)


def test_an_engine_hears_only_its_hello_and_prompts_and_never_its_token(shell):
    match(shell, f'echo "[$BARPOINT_TOKEN]" >&2; tee heard | {{ {ECHO}; }}')
    heard = [json.loads(line) for line in (shell.folder / "heard").read_text().splitlines()]
    assert heard[0]["hello"]["name"] == "mine"
    assert {key for line in heard[1:] for key in line} == {"prompt"}
    assert heard[1]["prompt"]["outcomes"] == []
    assert "[]" in output(shell)


def test_an_engine_may_ask_for_events_and_outcomes_and_comment(shell):
    shell.write(
        "keen.sh",
        """read -r line; echo '{"events": true, "detail": "outcomes", "version": "7"}'
while read -r line; do
    printf '%s\\n' "$line" >> heard
    case $line in '{"prompt"'*) echo '{"index": 0, "comment": "hm"}';; esac
done""",
    )
    match(shell, "sh keen.sh")
    heard = [json.loads(line) for line in (shell.folder / "heard").read_text().splitlines()]
    logged = shell.events()
    assert of_kind(heard, "event") == logged
    assert all(len(p["outcomes"]) == p["action_count"] for p in of_kind(heard, "prompt"))
    assert "hm" in {acted["comment"] for acted in of_kind(logged, "acted")}
    assert "7" in {presence["version"] for presence in of_kind(logged, "presence")}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("exit 7", "exited with status 7"),
        ("sleep 600 & exit 7", "exited with status 7"),
        ("yes | tr -d '\\n'", f"a line of over {LONGEST_LINE_BYTES:,} bytes"),
    ],
)
def test_an_engine_that_breaks_loses_one_match_and_is_restarted(shell, fault, cause):
    played = match(shell, ONCE.format(fault=fault), "--matches", 2)
    assert played["endings"] == {"crashed": 1, "normal": 1}
    assert cause in of_kind(shell.events(), "match_ended")[0]["detail"]


def test_a_late_line_answers_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    late = ONCE.format(fault="read line; echo resign")  # it would answer the next prompt
    prompt = play_pb2.Prompt(action_count=1, time_left_ms=1)
    with contextlib.closing(bridge_to(late, "mine")) as engine:
        engine.prepare()
        wait_until((tmp_path / "tried").exists)
        with pytest.raises(NoAnswerError):
            engine.ask(prompt)
        engine.prepare()
        prompt.ClearField("time_left_ms")
        assert engine.ask(prompt) == play_pb2.Answer(index=0)
    assert "flush" in capsys.readouterr().err


def test_on_a_remote_server_the_bridge_restarts_an_engine_that_crashed(
    shell, referee, name, variables
):
    seek = ("--seek", "grasshopper", "--against", "random", "--matches", 2)
    shell.run("bot", f"cmd:{ONCE.format(fault='exit 7')}", *seek, env=variables)
    assert referee.endings(name) == [game_pb2.ENDING_CRASHED, game_pb2.ENDING_NORMAL]


def test_on_a_remote_server_the_bridge_restarts_an_engine_that_was_late(shell):
    with contextlib.closing(Host(shell)) as host:
        shell.start("bot", f"mine=cmd:{LATE_IN_ITS_FIRST_MATCH}", "--server", host.address)

        def ending(clock):
            created = host.create(["mine", "random"], clock=clock, rules={"checkers": "4"})
            return list(host.watch(created.match_id))[-1].match_ended.ending

        assert ending("move=200ms") == game_pb2.ENDING_TIMEOUT
        assert ending("none") == game_pb2.ENDING_NORMAL


def test_an_engine_that_never_flushes_is_told_so(shell):
    shell.write("lazy.py", "import sys\nfor line in sys.stdin:\n    print(0)\n")
    lazy = f"cmd:{PYTHON} -E lazy.py"  # in both seats, since no other bot need start so soon
    hurry = {"BARPOINT_START_UP": "300ms"}
    failed = shell.run("match", "grasshopper", lazy, lazy, status=2, env=hurry)
    assert "flush its stdout" in failed.stderr
    assert shell.events() == []


def test_the_examples_on_the_engines_page_run(shell):
    for line in block("sh").splitlines():
        shell.run(*shlex.split(line)[1:])


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("language", ["sh", "python"])
def test_each_engine_on_the_page_finishes_a_game_against_itself(tmp_path, language, variant):
    (tmp_path / "engine.py").write_text(block("python"))
    loop = shlex.split(block("sh"))[3].removeprefix("cmd:")
    command = loop if language == "sh" else shlex.join([sys.executable, f"{tmp_path}/engine.py"])
    with contextlib.closing(bridge_to(command, "mine")) as engine:
        engine.prepare()
        table = Table(variant, chance=Chance(seeded_secret("a", "")))
        while not table.ended:
            table.play(engine.ask(table.prompt(engine.hello.detail)).index)
    assert table.ended.ending == game_pb2.ENDING_NORMAL


def test_the_page_shows_the_real_hello(tmp_path):
    command = f"head -n 1 > {tmp_path}/heard; echo ready"
    with contextlib.closing(bridge_to(command, "hopper")) as engine:
        engine.prepare()
    shown = json.loads(block("json"))
    shown["hello"] |= {"version": __version__, "variants": list(VARIANTS)}
    assert json.loads((tmp_path / "heard").read_text()) == shown
