"""A folder in which each entry is one bot, as a host collects them."""

import re
import shlex
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from barpoint_client.specs import BotSpec, read_spec, with_distinct_names
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.text.narration import printable
from barpoint_server.bots.folders.archives import is_archive
from barpoint_server.bots.folders.members import is_litter

_WINDOWS_LITTER = ("thumbs.db", "desktop.ini")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".md", ".txt", ".html")
_MOODLES_SUFFIX = re.compile(r"_\d+_assignsubmission_file_?$")


def read_hand_ins(folder: str, notify: Callable[[str], None]) -> list[BotSpec]:
    """Its bots, in the order of their names. `notify` is told of each entry that is no bot."""
    try:
        paths = list(Path(folder).expanduser().iterdir())
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "no such folder"
        raise InputError(f"cannot list the bots in {quoted(folder, 200)}: {cause}") from None
    specs = []
    for path in sorted(paths, key=lambda path: (limits.folded(path.name), path.name)):
        if not _is_litter(path.name):
            try:
                specs.append(_bot_at(path))
            except InputError as error:
                notify(printable(f"Skipping {path}: {error}."))
    return with_distinct_names(specs)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or is_litter(name) or name.lower() in _WINDOWS_LITTER


def _archive_in(entry: Path) -> Path | None:
    """That of a folder which has no more than documents beside it, as a course's site makes."""
    try:
        paths = [path for path in entry.iterdir() if not _is_litter(path.name)]
    except OSError:
        return None
    match [path for path in paths if path.suffix.lower() not in _DOCUMENTS]:
        case [path] if is_archive(path.name):
            return path
    return None


def _bot_at(entry: Path) -> BotSpec:
    path = _archive_in(entry) or entry
    text = str(path) if path.parent != Path() else f"./{path}"
    if text.encode(errors="replace").decode() != text:
        raise InputError("its name is not valid UTF-8, so rename it")
    try:
        spec = read_spec(text if text == text.strip() else shlex.quote(text))
    except InputError:
        spec = None
    if not spec or spec.path != path:  # "ann notes.txt" would be ann, with an argument
        raise InputError("it is no folder, archive or source file")
    name = _MOODLES_SUFFIX.sub("", entry.name if entry.is_dir() else spec.name)
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    return replace(spec, name=name[: limits.NAME_CHARACTERS] or "bot", named=True)
