"""The commands for one source file, and the advice for a program that is missing."""

import shutil
import subprocess

import pytest

from barpoint_server.bots.folders.languages import language_of, missing_program

JAVA = """package a.b; // public class Wrong {
class Helper { String text = "class Other {"; char c = '{'; }
public final class Player {
    static class Inner {}
    public static void main(String[] arguments) { System.out.print(2); }
}"""
C = """#include <math.h>
#include <stdio.h>
int main(int count, char **words) { printf("%g", cbrt(8.0 * count)); }"""


@pytest.mark.parametrize(("suffix", "text"), [(".c", C), (".java", JAVA)], ids=["C", "Java"])
def test_a_file_with_an_awkward_name_builds_and_runs(tmp_path, suffix, text):
    name = f"-ann's {{bot}}{suffix}"
    language = language_of(name)
    if not shutil.which(language.program):
        pytest.skip(f"needs {language.program}")
    (tmp_path / name).write_text(text)
    command = " && ".join(language.commands(name, text))
    assert subprocess.check_output(command, shell=True, cwd=tmp_path).endswith(b"2")


@pytest.mark.parametrize("name", ["-a.go", "_a.go", "a_test.go"])
def test_a_name_that_go_refuses_is_built_from_a_copy(name):
    build, _ = language_of(name).commands(name, "")
    assert build.endswith("go build -o barpoint-build barpoint-build.go")


def test_javas_main_class_need_not_be_public():
    text = "class First {} class Second { public static void main(String[] a) {} }"
    assert language_of("Bot.java").commands("Bot.java", text) == (
        "javac -encoding UTF-8 -d barpoint-build ./Bot.java",
        "java -cp barpoint-build Second",
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("g++ a.cpp", "g++ is not installed here: on Debian or Ubuntu, sudo apt install g++"),
        ("java -jar a.jar", "sudo apt install default-jdk"),
        ("python bot.py", "write python3"),
        ("'zig' build&&true", "'zig' is not installed here: install it"),
    ],
)
def test_a_missing_program(command, message):
    assert message in missing_program(command, lambda _: False)
    assert missing_program(command, lambda _: True) is None


@pytest.mark.parametrize(
    "command", ["", "./a", "bin/a", "cd a", "if a; then b; fi", "A=1 a", "(a)", "$CC a", ". a"]
)
def test_what_is_no_bare_program(command):
    assert missing_program(command, lambda _: False) is None
