"""The members of a real folder, or of the folder that a lone file stands for."""

import contextlib
import os
import stat
from collections.abc import Generator, Iterator
from pathlib import Path

from barpoint_referee.errors import InputError, quoted
from barpoint_server.bots.folders.members import CHUNK_BYTES, Member, is_litter


def folder_members(root: Path, prefix: str = "") -> Generator[Member, None, None]:
    """All that is under `root / prefix`, less litter. `root` has no link in it."""
    with _reading(prefix or root.name), os.scandir(root / prefix) as entries:
        for entry in entries:
            if is_litter(entry.name):
                continue
            path, name = Path(entry.path), prefix + entry.name
            if entry.is_symlink():
                target = Path(os.path.realpath(path))
                path = target if target.is_relative_to(root) and target.is_file() else path
            member = member_at(path, name)
            yield member
            if member.kind == stat.S_IFDIR:
                yield from folder_members(root, f"{name}/")


def member_at(path: Path, name: str) -> Member:
    """What is at a path, without following a link."""
    with _reading(name):
        status = path.lstat()
    kind = stat.S_IFMT(status.st_mode)
    size = status.st_size if kind == stat.S_IFREG else 0
    return Member(name, kind, size, _chunks(path, name, size))


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    """Report a failure under the name that the bot's author knows."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot read {quoted(name)} ({error.strerror}): check its name and its permissions"
        ) from None


def _chunks(path: Path, name: str, size: int) -> Iterator[bytes]:
    with _reading(name), path.open("rb") as file:
        for start in range(0, size, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, size - start))
