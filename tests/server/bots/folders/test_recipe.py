"""What bot.toml says, what is inferred without it, and the advice for each mistake."""

import pytest

from barpoint_referee.errors import InputError
from barpoint_server.bots.folders.recipe import Recipe, read_recipe
from barpoint_server.bots.folders.source import read_source


@pytest.fixture
def recipe(tmp_path):
    def read(files):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_recipe(read_source(tmp_path))

    return read


@pytest.fixture
def refusal(recipe):
    def refuse(files):
        with pytest.raises(InputError) as caught:
            recipe(files)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refuse


@pytest.mark.parametrize(
    ("text", "run", "build"),
    [
        ('run = "cmd:./engine -d 3"\nbuild = "make"', "cmd:./engine -d 3", "make"),
        ('RUN = " GRPC: /usr/bin/env ./engine "', "grpc:/usr/bin/env ./engine", ""),
        ("run = './bot.py  --name \"a b\"'", "bot.py --name 'a b'", ""),
        ('run = "my bot.py"', "'my bot.py'", ""),
        ('Build = "make"', "bot.py", "make"),
        ("", "bot.py", ""),
    ],
)
def test_what_the_file_says(recipe, text, run, build):
    assert recipe({"bot.toml": text, "bot.py": "", "my bot.py": ""}) == Recipe(run, build)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(recipe, encoding):
    text = '# mine\r\nrun = "cmd:./a"\r\n'
    assert recipe({"Bot.toml": text.encode(encoding)}).run == "cmd:./a"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('biuld = "make"', "did you mean build?"),
        ('author = "me"', "only run and build"),
        ('run = ["a"]', "one text in quotes"),
        ('run = "cmd:a\\u0000"', "one text in quotes"),
        ('[bot]\nrun = "bot.py"', "no [table]"),
        ("run = \u201cbot.py\u201d", "straight quotes"),
        ('build = "make\u00a0all"', "no-break space"),
        ('run = ""', "run is empty"),
        ('run = "cmd:"', "needs a command"),
        ('run = "./engine"', 'run = "cmd:./engine"'),
        ('run = "python3 bot.py"', 'run = "bot.py"'),
        ('run = "a.c"', 'build = "gcc '),
        ('run = "other.py"', "no file 'other.py'"),
        ('run = "Bot.py"', "did you mean 'bot.py'?"),
        ('run = "bot.py \'a"', "never closed"),
        ('run = "../bot.py"', "outside"),
        ('run = "/home/ann/bot.py"', "outside"),
        ('run = "cmd:a/../../engine"', "outside"),
        ('run = "Random"', "built in"),
        ('run = "gnubg:2"', "built in"),
    ],
)
def test_a_mistake_has_its_line_and_its_cure(refusal, line, message):
    said = refusal({"bot.toml": f"# mine\n{line}", "bot.py": "", "a.c": ""})
    assert said.startswith("bot.toml, line 2: ")
    assert message in said


@pytest.mark.parametrize(
    ("names", "run"),
    [
        (["main.py", "helper.py", "fast.c"], "main.py"),
        (["ann's.py", "README.md"], "'ann'\"'\"'s.py'"),
        (["cmd:a.py"], "./cmd:a.py"),
        (["src/a.cpp", "a.h", "book.bin"], "cmd:./barpoint-build"),
        (["a.js", "package.json"], "cmd:node ./a.js"),
    ],
)
def test_what_is_inferred(recipe, names, run):
    assert recipe(dict.fromkeys(names, "")).run == run


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"main.py": "", "bot.py": ""}, "'main.py', 'bot.py': say which in bot.toml"),
        ({"a.js": "", "main.js": ""}, 'run = "cmd:node ./main.js"'),
        ({"README.md": ""}, "add main.py, bot.py, a single source file"),
        ({"bot.toml.txt": "", "bot.py": ""}, "called bot.toml"),
        ({"bot.toml": 'build = "make"', "a.c": ""}, "build but no run"),
        ({"bot.toml": 'run = "cmd:a"\nRun = "cmd:b"'}, "line 2: run is given twice"),
        ({"bot.toml": "#" * 200_000}, "128 KiB"),
    ],
)
def test_what_cannot_be_inferred(refusal, files, message):
    assert message in refusal(files)


SCRIPTS = {
    "go.sh": "make\r\n",
    "start": "#!/bin/sh\r\n",
    "bot.py": "#!/usr/bin/env python3\r\n",
    "unix.sh": "#!/bin/sh\n",
}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('build = "make && bash go.sh"', "go.sh"),
        ('run = "cmd:nice ./start"', "start"),
        ('run = "cmd:A=1 ./bot.py"', "bot.py"),
    ],
)
def test_a_script_with_crlf(refusal, line, name):
    assert f"'{name}' has Windows line endings" in refusal({"bot.toml": line, **SCRIPTS})


@pytest.mark.parametrize("run", ["bot.py", "cmd:python3 bot.py", "cmd:./unix.sh"])
def test_crlf_that_does_no_harm(recipe, run):
    assert recipe({"bot.toml": f'run = "{run}"', **SCRIPTS}).run == run


def test_the_advice_for_several_sources_builds_them_all(refusal):
    assert "-o barpoint-build ./s/*.cpp" in refusal({"s/main.cpp": "", "s/eval.cpp": "", "x": ""})
