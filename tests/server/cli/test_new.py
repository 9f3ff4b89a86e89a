"""`barpoint new`, and the bots that it writes."""

import json
import runpy
import shlex
import shutil
import subprocess
import tomllib
from importlib import resources

import pytest

from barpoint_client import Prompt
from barpoint_server.files.starter_bots import LANGUAGES, read_language, write_starter
from tests.support.commands import PATIENCE

NAME = 'Zoë "the 🎲" O\'Hara'
# The program that each engine needs, and what to add to its build so that a warning fails it.
ENGINES = {
    "c++": ("g++", "-Wall -Wextra -Wpedantic -Werror"),
    "go": ("go", "&& go vet"),
    "rust": ("rustc", "-D warnings"),
    "java": ("javac", "-Xlint:all -Werror"),
    "javascript": ("node", ""),
}


@pytest.fixture(scope="module", params=ENGINES)
def engine(request, tmp_path_factory):
    """The command that runs a starter, once it is built."""
    language, folder = request.param, tmp_path_factory.mktemp("starter")
    program, strictly = ENGINES[language]
    if not shutil.which(program):
        pytest.skip(f"the {language} starter needs {program}, which is not installed")
    write_starter(language, folder)
    settings = tomllib.loads((folder / "bot.toml").read_text())
    if "build" in settings:
        run_in_sh(f"{settings['build']} {strictly}", cwd=folder)
    return f"cd {shlex.quote(str(folder))} && {settings['run'].removeprefix('cmd:')}"


def run_in_sh(command, **options):
    done = subprocess.run(
        command, shell=True, capture_output=True, encoding="utf-8", timeout=PATIENCE, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def answers_to(engine, *lines):
    output = run_in_sh(engine, input="".join(f"{line}\n" for line in lines))
    return [json.loads(line) for line in output.split("\n")[:-1]]


def side(number):
    """Made-up checkers, which differ with the number."""
    digits = [int(digit) % 4 for digit in str(7 ** (number % 211 + 40))]
    return {"points": digits[:24], "reserve": digits[24], "bar": digits[25], "off": digits[26]}


def prompt_with(count, first=0, **fields):
    outcomes = [{"you": side(n), "opponent": side(3 * n + 1)} for n in range(first, first + count)]
    return {"match_id": "m", "seq": first + 1, "outcomes": outcomes} | fields


def beats_random(shell, spec):
    """In a match to points, which has the cube's prompts too."""
    shell.run("match", "backgammon", f"{NAME}={spec}", "random", "--points", 3, "--seed", 1)
    ended = shell.events("last")[-1]["match_ended"]
    return (ended["ending"], ended["result"]) == ("ENDING_NORMAL", "RESULT_WIN_SEAT_0")


def test_an_engine_beats_random(shell, engine):
    assert beats_random(shell, f"cmd:{engine}")


def test_the_python_one_beats_random(shell):
    shell.run("new", "python", "mine")
    assert beats_random(shell, "mine/bot.py")


@pytest.fixture(scope="module")
def python_answers(tmp_path_factory):
    """Lines with prompts, and how the Python starter answers each."""
    folder = tmp_path_factory.mktemp("starter")
    write_starter("python", folder)
    choose = runpy.run_path(str(folder / "bot.py"))["choose"]
    variants = "grasshopper", "acey-deucey", "backgammon"
    prompts = [prompt_with(8, first, variant=v) for v in variants for first in range(0, 200, 5)]
    prompts.append(prompt_with(8000, variant="acey-deucey"))  # 2 MB, with many equal best
    return {
        json.dumps({"prompt": p}): {"match_id": "m", "seq": p["seq"], "index": choose(Prompt(**p))}
        for p in prompts
    }


def test_an_engine_chooses_as_the_python_one_does(engine, python_answers):
    assert answers_to(engine, *python_answers) == list(python_answers.values())


def test_an_engine_reads_any_json_and_skips_what_it_does_not_know(engine):
    text = f"{NAME} \\ /\b\f\n\r\t\0 € \U0010ffff }}]"
    later = {"a": [None, True, False, -1.5e-7, 1e30, [], {}, [[text]]], "prompt": {"seq": 9}}
    prompt = {"later": later} | prompt_with(1, match_id=text, seq=2**32 - 1, variant="backgammon")
    answers = answers_to(
        engine,
        json.dumps({"hello": {"name": NAME}}),
        *("", "not JSON", "null", "[1]", '{"prompt": {"seq": "cut sh', '{"prompt": "\\u12'),
        json.dumps({"event": later}),
        json.dumps({"prompt": prompt}).replace("/", "\\/").replace("ud83c", "uD83C"),
        json.dumps({"prompt": prompt}, ensure_ascii=False, separators=(" ,\t", " : ")) + "\r",
    )
    answer = {"match_id": text, "seq": 2**32 - 1, "index": 0}
    assert answers == [{"detail": "outcomes"}, answer, answer]


@pytest.mark.parametrize("language", LANGUAGES)
def test_it_writes_a_readme_and_a_bot_toml(shell, language):
    printed = shell.run("new", language, "my/new/bot").stdout
    folder = shell.folder / "my/new/bot"
    assert all(path.is_file() and path.name in printed for path in folder.iterdir())
    assert "barpoint check FOLDER" in (folder / "README.md").read_text()
    keys = {"run"} if language in ("python", "javascript") else {"run", "build"}
    assert set(tomllib.loads((folder / "bot.toml").read_text())) == keys


@pytest.mark.parametrize(
    ("folder", "written"),
    [
        ("mine/", "mine"),
        ("it's $mine", "it's $mine"),
        ("Random", "./Random"),
        ("a=b", "./a=b"),
        ("-x", "./-x"),
    ],
)
def test_the_next_steps_can_be_pasted(shell, folder, written):
    lines = shell.run("new", "--", "py", folder).stdout.splitlines()
    assert [shlex.split(line) for line in lines[-2:]] == [
        ["barpoint", "match", "grasshopper", written, "random"],
        ["barpoint", "check", written],
    ]


def test_usual_spellings():
    words = "Python", "py", "C++", "CPP", "golang", "rs", "JAVA", "js", "node"
    meant = "python python c++ c++ go rust java javascript javascript"
    assert " ".join(map(read_language, words)) == meant


def test_an_unknown_language_gives_the_choices(shell):
    error = shell.run("new", "cobol", "bot", status=2).stderr
    assert "unknown language 'cobol': choose from python, c++, go, rust, java, javascript" in error
    assert not (shell.folder / "bot").exists()


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        (".", "'.' is not empty"),
        ("new/..", "'new/..' is not empty"),
        ("bot.py", "'bot.py' is a file"),
        ("bot.py/inner", "cannot write to 'bot.py/inner': Not a directory"),
    ],
)
def test_nothing_is_overwritten(shell, folder, cause):
    mine = shell.write("bot.py", "mine")
    assert cause in shell.run("new", "python", folder, status=2).stderr
    assert [path for path in shell.folder.rglob("*") if path.is_file()] == [mine]
    assert mine.read_text() == "mine"


def test_what_pip_compiled_is_left_out(tmp_path, monkeypatch):
    installed = shutil.copytree(resources.files("barpoint_server.files"), tmp_path / "files")
    (installed / "starters/python/__pycache__").mkdir(exist_ok=True)
    monkeypatch.setattr(resources, "files", lambda _: installed)
    assert write_starter("python", tmp_path / "bot") == ["bot.py", "bot.toml", "README.md"]
