"""What a folder or an archive holds, and which of that a bot may have."""

import re
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from barpoint_referee.errors import InputError, quoted

MOST_FILES = 10_000
MOST_BYTES = 256 * 1024 * 1024
CHUNK_BYTES = 256 * 1024

_MOST_MEMBERS = 3 * MOST_FILES  # with folders and litter
_MOST_DEPTH = 32
_LONGEST_PATH, _LONGEST_PART = 512, 255
LITTER = re.compile(
    r"__MACOSX|\.DS_Store|\._.*|__pycache__|\.git|\.?venv|barpoint\.db.*|barpoint-logs"
    r"|\.bin",  # npm's links
    re.DOTALL,
)
_IN_AN_ENVIRONMENT = re.compile(r"(.+)/(lib64|bin/python[\d.]*)")
_LEAVES_THE_FOLDER = re.compile(r"^/|(^|/)(\.\.(/|\Z)|[A-Za-z]:)")
_ODD_CHARACTER = re.compile(r"[\0\\\ud800-\udfff]")  # a surrogate is a byte that was not UTF-8
_LEAVE_OUT = "leave out what it does not need to play, such as .venv, .git and builds"

TOO_MANY = f"the bot is over the limit of {MOST_FILES:,} files: {_LEAVE_OUT}"
TOO_LARGE = f"the bot is over the limit of {MOST_BYTES >> 20} MiB unpacked: {_LEAVE_OUT}"


class Member(NamedTuple):
    """One entry, as its folder or archive describes it."""

    name: str
    kind: int  # such as stat.S_IFREG
    size: int
    chunks: Iterator[bytes]  # at most `size` bytes, which can be read until the next member is


def is_litter(part: str) -> bool:
    """Whether a file or folder of this name is no part of a bot."""
    return bool(LITTER.fullmatch(part))


def files_among(members: Iterable[Member]) -> Iterator[Member]:
    """The bot's files, under normal names. A limit is checked before the contents are read."""
    kept: list[tuple[str, bool]] = []
    files = size = 0
    for count, member in enumerate(members, start=1):
        size += member.size
        if size > MOST_BYTES:
            raise InputError(TOO_LARGE)
        if count > _MOST_MEMBERS:
            raise InputError(TOO_MANY)
        name = _normal_name(member)
        if name is None:
            continue
        kept.append((f"{name}/", member.kind == stat.S_IFDIR))
        if member.kind != stat.S_IFDIR:
            _check_kind(name, member.kind)
            files += 1
            if files > MOST_FILES:
                raise InputError(TOO_MANY)
            yield member._replace(name=name)
    _check_distinct(kept)


def _normal_name(member: Member) -> str | None:
    """In NFC, and without `./`. None for litter, and for the top folder itself."""
    shown = quoted(member.name)
    if len(member.name) > 8 * _LONGEST_PATH:  # not worth taking apart
        raise _too_long(shown)
    name = unicodedata.normalize("NFC", member.name)
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts and member.kind == stat.S_IFDIR:
        return None
    if _LEAVES_THE_FOLDER.search(name):
        raise InputError(f"{shown} is outside the bot's folder: use no ../, drive or leading /")
    if any(map(is_litter, parts)):
        return None
    if not parts or _ODD_CHARACTER.search(name):
        raise InputError(f"{shown} cannot be a file's name: rename it in UTF-8, with no backslash")
    if len(parts) > _MOST_DEPTH:
        raise InputError(f"{shown} is over the limit of {_MOST_DEPTH} levels deep: move it up")
    name = "/".join(parts)
    if len(name.encode()) > _LONGEST_PATH or any(len(p.encode()) > _LONGEST_PART for p in parts):
        raise _too_long(shown)
    return name


def _too_long(shown: str) -> InputError:
    return InputError(
        f"{shown} is over the limit of {_LONGEST_PART} bytes for a name "
        f"or {_LONGEST_PATH} for a path: shorten it"
    )


def _check_kind(name: str, kind: int) -> None:
    if kind == stat.S_IFLNK and (found := _IN_AN_ENVIRONMENT.fullmatch(name)):
        raise InputError(f"{quoted(name)} is a link: leave out the environment {quoted(found[1])}")
    if kind == stat.S_IFLNK:
        raise InputError(f"{quoted(name)} is a link: put a copy of what it points to in its place")
    if kind != stat.S_IFREG:
        raise InputError(f"{quoted(name)} is a device, a FIFO or the like, not a file: remove it")


def _check_distinct(kept: list[tuple[str, bool]]) -> None:
    """Each name ends in a slash, so whatever clashes with a file is sorted right after it."""
    for (name, is_folder), (following, _) in pairwise(sorted(kept)):
        if not is_folder and following.startswith(name):
            raise InputError(f"two members are called {quoted(name[:-1])}: remove or rename one")
