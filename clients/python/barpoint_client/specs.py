"""A bot as the command line names it, `[NAME=]SPEC`, and the digest that names its code."""

import contextlib
import hashlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from pathlib import Path

from barpoint.v1 import tournament_pb2
from barpoint_client.bot_file import load_bot_file
from barpoint_client.builtin import expert, greedy, human, random_bot, search
from barpoint_client.command_line import files_named_in, words_of
from barpoint_client.engines import gnubg
from barpoint_client.engines.bridge import Bridge
from barpoint_client.engines.command import CommandEngine
from barpoint_client.engines.engine import Engine, start_engine
from barpoint_client.engines.gnubg_process import find_gnubg
from barpoint_client.engines.pipes import Log
from barpoint_client.local_imports import with_local_imports
from barpoint_client.processes import Command, File, start_up_seconds
from barpoint_client.program import Program, PythonProgram
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted, unknown
from barpoint_referee.version import __version__


class Kind(Enum):
    """The sorts of bot, each with the way that it is written."""

    RANDOM = "random"
    GREEDY = "greedy"
    SEARCH = "search"
    EXPERT = "expert[:LEVEL]"
    HUMAN = "human"
    GNUBG = "gnubg[:PLIES]"
    FILE = "FILE.py"
    FOLDER = "FOLDER"  # or an archive of one, or a source file in another language
    COMMAND = "cmd:COMMAND"
    GRPC = "grpc:COMMAND"
    REMOTE = "remote"


_WORDS = {kind.value: kind for kind in Kind if kind.value.isalpha()}
_BRIDGE_SECONDS = 5
_PREFIXES = {"cmd": Kind.COMMAND, "grpc": Kind.GRPC}
_ARCHIVE_SUFFIX = re.compile(r"\.(zip|tar\.gz|tgz|tar|rar|7z)$", re.I)
_SOURCE_SUFFIX = re.compile(r"\.(c|cc|cpp|cxx|c\+\+|go|rs|java|[cm]?js)$", re.I)

BUILT_IN_NAMES = (
    *(Kind.RANDOM.value, Kind.GREEDY.value, Kind.SEARCH.value),
    *(*expert.LEVEL_NAMES, expert.NAME_ON_A_SERVER),
)
"""Those of the bots that every server has."""


@dataclass(frozen=True)
class BotSpec:
    """Which bot to run, and under what name."""

    name: str
    kind: Kind
    text: str  # the SPEC as it was written
    named: bool = False  # whether the name was given, and not made up
    path: Path = Path()  # of a file or a folder
    arguments: tuple[str, ...] = ()  # that follow its path
    folder: Path | None = None  # where it runs, if not in the current one
    hidden_modules: tuple[str, ...] = ()  # of packages that a folder is not to find installed

    @property
    def thinks(self) -> bool:
        """Whether it takes long enough to need a process for each match."""
        return self.kind not in (Kind.RANDOM, Kind.GREEDY)

    @property
    def is_engine(self) -> bool:
        """Whether it plays over pipes. A referee elsewhere is reached through a bridge."""
        return self.kind is Kind.COMMAND

    @property
    def sandboxed(self) -> bool:
        return False

    @property
    def start_up_seconds(self) -> float:
        """How long it has to say hello. A bridge gets time to say first why its engine is late."""
        bridged = self.is_engine or self.kind is Kind.GNUBG
        return start_up_seconds() + (_BRIDGE_SECONDS if bridged else 0)

    @property
    def argument(self) -> str:
        """What follows the colon."""
        return self.text.partition(":")[2].strip()

    @property
    def entrant(self) -> tournament_pb2.Entrant:
        """As a plan lists it."""
        return tournament_pb2.Entrant(
            name=self.name, spec=self.text, digest=code_digest(self.files())
        )

    def files(self) -> list[Path]:
        """Those that its code is in, as far as can be told without running it."""
        if self.kind is Kind.FILE:
            return with_local_imports(self.path)
        return files_named_in(self.argument) if self.kind in _PREFIXES.values() else []

    def moved_to(self, archive: Path) -> "BotSpec":
        """The same bot, with its code in this archive."""
        return replace(self, kind=Kind.FOLDER, path=archive)

    def check_variant(self, variant: str) -> None:
        """Refuse a variant that it is known not to play, without starting it."""
        if self.kind is Kind.GNUBG:
            gnubg.check_variant(variant)
        elif self.kind is Kind.EXPERT:
            expert.check_variant(variant)

    def command(self, capacity: int, *flags: str) -> Command:
        """The command that runs it as a process of its own, given the BARPOINT_* variables."""
        if self.kind is Kind.GRPC:
            return self.argument
        # -P keeps a file such as random.py in the current folder from hiding a real module.
        return [sys.executable, "-P", "-m", "barpoint_client", self.text, str(capacity), *flags]

    async def start_engine(self, name: str, log: Log, stderr: File = None) -> Engine:
        """A process of an engine, once it is ready to play. Raises EngineError or OSError."""
        return await start_engine(CommandEngine, self.argument, name, log, stderr)

    def load(self) -> Program:
        """The bot's code, ready to play in this process."""
        if self.is_engine:
            return Bridge(partial(self.start_engine, os.environ.get("BARPOINT_NAME") or self.name))
        match self.kind:
            case Kind.RANDOM:
                return PythonProgram(random_bot.choose, version=__version__, detail="none")
            case Kind.GREEDY:
                return PythonProgram(greedy.choose, version=__version__, detail="none")
            case Kind.SEARCH:
                return PythonProgram(search.choose, version=__version__, detail="none")
            case Kind.EXPERT:
                from barpoint_client.expert.bot import load  # and with it NumPy

                return load(int(self.argument) if self.argument else None)
            case Kind.HUMAN:
                return PythonProgram(human.Human, detail="none")
            case Kind.GNUBG:
                return gnubg.GnubgProgram(int(self.argument or gnubg.DEFAULT_PLIES))
            case Kind.FILE:
                return load_bot_file(self.path, self.arguments)
            case _:
                raise InputError(f"{self.name} connects by itself, so it cannot be run from here")


def read_bot(text: str) -> BotSpec:
    """Read `[NAME=]SPEC`."""
    name, equals, spec = text.partition("=")
    in_a_path = re.search(r"[/\\]", name) or (_kind_at(text) and not _kind_at(spec))
    in_an_option = re.search(r"\s-", name) and _on_disk(name)
    if not equals or in_a_path or in_an_option or ":" in name:  # the last is in a command
        return read_spec(text)
    return replace(read_spec(spec), name=limits.check_name(name.strip()), named=True)


def read_spec(text: str) -> BotSpec:
    """Read a SPEC, and make up a name for it."""
    text = text.strip()
    if spec := _known_by_name(text):
        return spec
    prefix, colon, command = text.partition(":")
    if colon and (kind := _PREFIXES.get(prefix.strip().lower())):
        if not command.strip():
            raise InputError(f"{quoted(text)} needs a command after the colon")
        return BotSpec(_name_for(command), kind, text)
    if spec := _on_disk(text):
        return spec
    if _is_file(text):
        raise InputError(
            f"{quoted(text, 200)} is no source file or archive: if it is a program, "
            f"write cmd:{shlex.quote(os.path.join('.', text))}"  # noqa: PTH118  # Path drops the dot
        )
    if re.search(r"\.py(\s|$)", text, re.I) or _suffix_kind(text):
        raise InputError(f"there is no bot file {quoted(text, 200)}")
    if re.search(r"[/\\]", text):
        raise InputError(f"there is no bot folder {quoted(text, 200)}")
    raise unknown("bot", text, (kind.value for kind in Kind))


def _known_by_name(text: str) -> BotSpec | None:
    """The bot that a word names, with any level after a colon."""
    if kind := _WORDS.get(text.lower()):
        return BotSpec(kind.value, kind, kind.value)
    word, colon, level = (part.strip() for part in text.partition(":"))
    if text.lower() == expert.NAME_ON_A_SERVER:
        return BotSpec(expert.NAME_ON_A_SERVER, Kind.EXPERT, expert.NAME)
    if word.lower() == expert.NAME:
        name = f"{expert.NAME}:{expert.read_level(level)}" if colon else expert.NAME
        return BotSpec(name, Kind.EXPERT, name)  # expert-2 would be a second expert
    if word.lower() == "gnubg":
        name = f"gnubg-{gnubg.read_plies(level)}" if colon else "gnubg"
        find_gnubg()  # so that a missing one is reported before anything starts
        return BotSpec(name, Kind.GNUBG, text)
    return None


def is_built_in(text: str) -> bool:
    """Whether a SPEC is one of Barpoint's own bots, which needs no files and hides nothing."""
    word = text.strip().lower()
    return word in BUILT_IN_NAMES or word.partition(":")[0].strip() == expert.NAME


def _on_disk(text: str) -> BotSpec | None:
    """The bot whose path a text begins with. A path needs no quotes, even if it has spaces."""
    cuts = [found.start() for found in re.finditer(r"(?<=\S)\s|$", text)]
    for cut in reversed(cuts):
        for written in (text[:cut], text[:cut].strip("'\"")):
            if kind := _kind_at(written):
                path = Path(written).expanduser()
                return BotSpec(_name_of(path), kind, text, path=path, arguments=_words(text[cut:]))
    return None


def _kind_at(text: str) -> Kind | None:
    if os.path.isdir(os.path.expanduser(text)):  # noqa: PTH111, PTH112  # Path's can raise
        return Kind.FOLDER
    return _suffix_kind(text) if _is_file(text) else None


def _suffix_kind(text: str) -> Kind | None:
    if text.lower().endswith(".py"):
        return Kind.FILE
    return Kind.FOLDER if _ARCHIVE_SUFFIX.search(text) or _SOURCE_SUFFIX.search(text) else None


def _name_of(path: Path) -> str:
    if path.is_dir():
        name = Path(os.path.abspath(path)).name  # noqa: PTH100  # a link keeps its own name
    else:
        name = (
            _ARCHIVE_SUFFIX.sub("", path.name) if _ARCHIVE_SUFFIX.search(path.name) else path.stem
        )
    return name[: limits.NAME_CHARACTERS] or "bot"


def _words(arguments: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(arguments, posix=os.name == "posix"))
    except ValueError as error:
        raise InputError(
            f"cannot read the arguments {quoted(arguments.strip())}: {error}"
        ) from None


def _name_for(command: str) -> str:
    """The stem of the first word that is a file and no known program, or else of the first word."""
    every = words_of(command)
    words = [
        word
        for before, word in zip(["", *every], every, strict=False)
        if ">" not in before and word.strip("();&|<>")
    ] or [""]
    files = (word for word in words if _is_file(word) and not shutil.which(Path(word).name))
    return Path(next(files, words[0])).stem[: limits.NAME_CHARACTERS].strip() or "engine"


def _is_file(text: str) -> bool:
    try:
        return Path(text).expanduser().is_file()
    except (OSError, RuntimeError):  # a name that is too long, or an unknown ~user
        return False


def with_distinct_names(specs: Sequence[BotSpec]) -> list[BotSpec]:
    """The same bots, with a suffix on each name that is already taken."""
    distinct: list[BotSpec] = []
    taken: set[str] = set()
    for spec in specs:
        name, number = spec.name, 1
        while limits.folded(name) in taken:
            number += 1
            name = f"{spec.name[: limits.NAME_CHARACTERS - len(str(number)) - 1]}-{number}"
        taken.add(limits.folded(name))
        distinct.append(replace(spec, name=name))
    return distinct


def code_digest(files: Iterable[Path]) -> str:
    """The SHA-256 of these files as they are now, in hex. Empty if none can be read.

    Only their contents and their order count, so a folder can be moved or copied.
    """
    digests = []
    for path in files:
        with contextlib.suppress(OSError), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest() if digests else ""
