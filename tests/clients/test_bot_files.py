"""Bot files, and bots as the command line names them."""

import sys

import pytest

from barpoint.v1 import play_pb2
from barpoint_client import InputError
from barpoint_client.specs import Kind, read_bot, with_distinct_names

CHOOSE = "def choose(prompt): return 5\n"
BASE = "class Base:\n    def choose(self, prompt): return 1\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", ["barpoint", "match"])

    def load(text):
        (tmp_path / "json.py").write_text(text)  # its name must not hide the real module
        return read_bot(str(tmp_path / "json.py")).load()

    return load


@pytest.mark.parametrize(
    "text",
    [
        CHOOSE,
        BASE + CHOOSE,
        BASE + "class Better(Base):\n    def choose(self, prompt): return 5",
        BASE.replace("1", "5") + "Alias = Base",
        "from neighbour_of_a_bot import choose",
        "import json, sys\nassert json.dumps and len(sys.argv) == 1\n" + CHOOSE,
        CHOOSE + "if __name__ == '__main__': raise RuntimeError",
    ],
    ids=["function", "function first", "subclass", "alias", "neighbour", "as a script", "not main"],
)
def test_the_bot_in_a_file_is_found(load, tmp_path, text):
    (tmp_path / "neighbour_of_a_bot.py").write_text(CHOOSE)
    assert load(text).new_bot().choose(play_pb2.Prompt()) == 5


def test_a_files_settings_go_into_its_hello(load):
    assert load(CHOOSE).hello == play_pb2.Hello(detail=play_pb2.DETAIL_OUTCOMES)
    settings = "VERSION = 2\nVARIANTS = 'grasshopper'\nDETAIL = 'none'\n"
    assert load(settings + BASE + "    def on_event(self, event): pass").hello == play_pb2.Hello(
        version="2", variants=["grasshopper"], detail=play_pb2.DETAIL_NONE, events=True
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no function choose"),
        ("def choose(:", "raised SyntaxError"),
        ("1 / 0", "raised ZeroDivisionError"),
        (BASE + BASE.replace("Base", "Other"), r"several classes .*\(Base, Other\)"),
        (CHOOSE + "VARIANTS = ['chess']", "unknown variant 'chess'"),
        (CHOOSE + "VARIANTS = None", "a list of names"),
        (CHOOSE + "DETAIL = 'all'", "choose from actions, outcomes, none"),
    ],
)
def test_a_bad_file_names_its_fault(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("text", "bot_name", "kind"),
    [
        ("Greedy", "greedy", Kind.GREEDY),
        ("deep=search", "deep", Kind.SEARCH),
        ("team a=remote", "team a", Kind.REMOTE),
        ("./depth=3.py", "depth=3", Kind.FILE),
        ("new=depth=3.py", "new", Kind.FILE),
    ],
)
def test_a_spec_gives_a_name_and_a_kind(tmp_path, monkeypatch, text, bot_name, kind):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "depth=3.py").touch()
    spec = read_bot(text)
    assert (spec.name, spec.kind) == (bot_name, kind)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clever", "unknown bot 'clever': choose from random, greedy"),
        ("=random", "needs a name"),
        ("missing.py", "there is no bot file"),
        ("~no-such-user/bot.py", "there is no bot file"),
        pytest.param("x" * 300 + ".py", "there is no bot file", id="long"),
    ],
)
def test_a_bad_spec_names_its_fault(text, message):
    with pytest.raises(InputError, match=message):
        read_bot(text)


def test_bots_of_one_name_get_a_suffix_within_the_limit():
    long = "n" * 40
    specs = [read_bot(text) for text in ["random"] * 3 + [f"{long}=greedy"] * 2]
    names = [spec.name for spec in with_distinct_names(specs)]
    assert names == ["random", "random-2", "random-3", long, "n" * 38 + "-2"]


def test_the_file_name_may_be_in_capitals(shell):
    shell.write("BOT.PY", "def choose(prompt):\n    return 0\n")
    assert shell.json("ask", "BOT.PY", "grasshopper", "in:14 | in:14")["action"] == "in/A1"
