"""What the lines of a cmd: engine mean."""

import pytest

from barpoint.v1 import play_pb2
from barpoint_client.engines.json_lines import read_answer, read_hello
from barpoint_client.engines.pipes import EngineError
from barpoint_client.specs import Kind, read_bot


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("3", {"index": 3}),
        ("007", {"index": 7}),
        ("in/A1", {"action": "in/A1"}),
        ("3-3", {"action": "3-3"}),
        ('"24\\/21 13/11"', {"action": "24/21 13/11"}),
        ("-1", {"action": "-1"}),
        ("99999999999999999999", {"action": "99999999999999999999"}),
        ('{"index": 0}', {"index": 0}),
        ('{"Index": "2", "COMMENT": "why", "depth": 9}', {"index": 2, "comment": "why"}),
        ('{"answer": {"action": "resign"}}', {"action": "resign"}),
        ('{"index": 1, "action": "in/A2"}', {"index": 1}),
        ('{"index": null, "action": "in/A2"}', {"action": "in/A2"}),
        ('{"failure": "no memory"}', {"failure": "no memory"}),
        ('{"index": -1}', {"action": '{"index": -1}'}),
        ('{"index": 0', {"action": '{"index": 0'}),
        ("{}", {}),
    ],
)
def test_an_answer_is_an_index_a_text_or_an_object(line, fields):
    assert read_answer(line)[0] == play_pb2.Answer(**fields)


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("ok", {}),
        ("0", {}),
        ("[1]", {}),
        ('{"events": true, "capacity": 9, "name": "x"}', {"events": True}),
        ('{"hello": {"Detail": "outcomes"}}', {"detail": play_pb2.DETAIL_OUTCOMES}),
        ('{"detail": "DETAIL_NONE"}', {"detail": play_pb2.DETAIL_NONE}),
        ('{"version": 2, "variants": "chess"}', {"version": "2", "variants": ["chess"]}),
    ],
)
def test_any_line_answers_the_hello(line, fields):
    assert read_hello(line) == play_pb2.Hello(**fields)


def test_a_misspelt_setting_in_the_hello_is_not_ignored():
    with pytest.raises(EngineError, match="DETAIL_OUTCOME"):
        read_hello('{"detail": "outcome"}')


@pytest.mark.parametrize(
    ("text", "name", "kind", "command"),
    [
        ("cmd:./hopper --depth=3", "hopper", Kind.COMMAND, "./hopper --depth=3"),
        ("CMD: python3 mine.py", "mine", Kind.COMMAND, "python3 mine.py"),
        ("fast=grpc:A=1 ./bot", "fast", Kind.GRPC, "A=1 ./bot"),
    ],
)
def test_a_command_is_named_after_its_own_file(tmp_path, monkeypatch, text, name, kind, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").touch()
    spec = read_bot(text)
    assert (spec.name, spec.kind, spec.argument) == (name, kind, command)


@pytest.mark.parametrize(
    "command",
    [
        '"My Engines/hopper" --fast',
        "My\\ Engines/hopper",
        "python3 'My Engines/hopper.py'",
        """sh -c 'python3 "My Engines/hopper.py"'""",
        "'Not There/hopper' 2> mine.log",
    ],
)
def test_a_space_in_its_folder_does_not_change_a_commands_name(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "My Engines").mkdir()
    for file in ("My Engines/hopper", "My Engines/hopper.py", "mine.log"):
        (tmp_path / file).touch()
    assert read_bot(f"cmd:{command}").name == "hopper"
