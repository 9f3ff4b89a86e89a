"""A command line, read without running it: its words, and the files that it runs or reads.

A command does not say which of its files it writes, so that goes by what they are called. A file
that could well be either is left out: to take a log for code would stop a sound tournament.
"""

import contextlib
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from barpoint_client.local_imports import module_with_local_imports, with_local_imports

_SHELL = re.compile(r"(.*/)?(ba|da|z)?sh")
_SEPARATORS = {";", "&", "&&", "|", "||", "(", ")"}
_INTERPRETER = re.compile(r"((python|pypy)[\d.]*|(ba|da|z)?sh|env|java|node|perl|ruby)(\.exe)?")
_CODE_SUFFIX = re.compile(r"\.(py|pyz|sh|[cm]?js|ts|jar|java|dll|exe|rb|pl|lua|jl|php|r|go)")
_RECORD_SUFFIX = re.compile(r"|\.(txt|[ct]sv|jsonl?|ndjson|db|sqlite3?|mat|sgf|pgn|html|\d+)")
_OUTPUT_WORD = re.compile(
    r"\b(o|(std)?(out|err)|output|errors?|log(ging|s)?|trace|debug|dump|record|report|results?"
    r"|stats|history|save|write|cache|pid|lock|te?mp)(file|path)?\b"
)
_INPUT_WORD = re.compile(
    r"\b(in|input|load|weights?|model|net(work)?|book|config|conf|settings|param(eter)?s)"
    r"(file|path)?\b"
)


def words_of(command: str) -> list[str]:
    """Without their quotes. An operator is a word, and the text after `sh -c` is read too."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    if os.name == "nt":
        lexer.escape, lexer.quotes = "", '"'
    words: list[str] = []
    with contextlib.suppress(ValueError):  # a quote is left open, as the shell will say
        for word in lexer:
            nested = len(words) > 1 and words[-1] == "-c" and _SHELL.fullmatch(words[-2])
            words += [";", *words_of(word), ";"] if nested else [word]
    return words


def files_named_in(command: str) -> list[Path]:
    """Its programs, scripts and data, in order, each Python script with its local imports."""
    return list(dict.fromkeys(_files(words_of(command))))


def _files(words: list[str]) -> Iterator[Path]:
    folder, program = Path(), ""
    for before, word in zip([";", *words], words, strict=False):
        if before in _SEPARATORS:
            program = word
        if ">" in before or program == "tee":
            continue
        if before == "cd":
            folder /= _expanded(word)
        elif before == "-m" and (modules := module_with_local_imports(word, folder)):
            yield from modules
        else:
            for option, name in _names_in(word, before):
                path = folder / _expanded(name)
                if os.path.isfile(path) and _is_read(path, option):  # noqa: PTH113  # Path's can raise
                    yield from with_local_imports(path) if _is_python(path) else [path]


def _names_in(word: str, before: str) -> Iterator[tuple[str, str]]:
    """What may be a file's name, with the option that it is given to."""
    option = "input" if before == "<" else before if re.fullmatch("-[^=]+", before) else ""
    yield option, word
    key, equals, value = word.partition("=")
    for name in re.split(f"[,{os.pathsep}]", value if equals else word):  # such as a class path
        if name != word:
            yield key if equals else option, name


def _is_read(path: Path, option: str) -> bool:
    name, suffix = path.name.lower(), path.suffix.lower()
    if _INTERPRETER.fullmatch(name):
        return False
    if _CODE_SUFFIX.fullmatch(suffix) or _is_program(path):
        return True
    for label in (option, suffix, name):
        words = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", label).lower()
        if _OUTPUT_WORD.search(words):
            return False
        if _INPUT_WORD.search(words):
            return True
    return not _RECORD_SUFFIX.fullmatch(suffix)


def _is_program(path: Path) -> bool:
    """By its first bytes, since on some disks every file may be executed."""
    return _first_line(path).startswith(
        (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
    )


def _is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py" or bool(re.match(b"#!.*python", _first_line(path)))


def _first_line(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.readline(256)
    except OSError:
        return b""


def _expanded(word: str) -> str:
    return os.path.expandvars(os.path.expanduser(word))  # noqa: PTH111  # Path's can raise
