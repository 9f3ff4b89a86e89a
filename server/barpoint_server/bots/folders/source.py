"""A bot's files, from a folder, an archive or a lone file, and the digest that names them."""

import errno
import hashlib
import io
import os
import posixpath
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import IO

from barpoint_referee.errors import InputError, quoted
from barpoint_server.bots.folders.archives import archive_members, is_archive
from barpoint_server.bots.folders.members import MOST_BYTES, MOST_FILES, Member, files_among
from barpoint_server.bots.folders.on_disk import folder_members, member_at

__all__ = ["MOST_BYTES", "MOST_FILES", "Source", "read_source"]

_START_BYTES = 512
_MODE = 0o755  # an archive may have lost its modes, so any file may be a program
_CHANGED = "the bot's files changed while they were in use: try again"


class Source:
    """A bot's files. They stay where they are, and each method reads them from there again."""

    def __init__(self, path: Path, wrapping: str, names: list[str]) -> None:
        self._path, self._wrapping = path, wrapping
        self.names = names
        self.folder = Path(os.path.realpath(path), wrapping) if path.is_dir() else None
        self.starts: dict[str, bytes] = {}
        """The first bytes of each file, which cost no further pass over an archive."""
        self.digest = self._digest(lambda _: nullcontext())

    def read(self, name: str, most: int = MOST_BYTES) -> bytes:
        """One of `names`, or its first `most` bytes."""
        for file in self._files():
            if file.name == name:
                data = bytearray()
                while len(data) < most and (chunk := next(file.chunks, b"")):
                    data += chunk
                return bytes(data[:most])
        raise InputError(f"the bot has no file {quoted(name)}")

    def copy_to(self, target: Path) -> None:
        """Write the files into a folder that has none of them yet."""

        def create(name: str) -> IO[bytes]:
            path = target / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
            path.chmod(_MODE)
            return path.open("wb")

        try:
            digest = self._digest(create)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):  # which is not the bot's fault
                raise
            raise InputError(f"cannot copy the bot's files: {error.strerror}") from None
        if digest != self.digest:
            raise InputError(_CHANGED)

    def pack(self) -> bytes:
        """A zip with the same digest."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            digest = self._digest(lambda name: archive.open(_zip_entry(name), "w"))
        if digest != self.digest:
            raise InputError(_CHANGED)
        return packed.getvalue()

    def _digest(self, open_copy: Callable[[str], AbstractContextManager[IO[bytes] | None]]) -> str:
        """Read every file, and copy it if asked to, so that the digest is that of the copy."""
        hashes: dict[str, bytes] = {}
        for file in self._files():
            if file.name in hashes:
                raise InputError(_CHANGED)
            contents = hashlib.sha256()
            with open_copy(file.name) as copy:
                for chunk in file.chunks:
                    contents.update(chunk)
                    self.starts.setdefault(file.name, chunk[:_START_BYTES])
                    if copy:
                        copy.write(chunk)
            self.starts.setdefault(file.name, b"")
            hashes[file.name] = contents.digest()
        # No name has a NUL, and every hash is of one length.
        listing = (name.encode() + b"\0" + hashes[name] for name in sorted(hashes))
        return hashlib.sha256(b"".join(listing)).hexdigest()

    def _files(self) -> Iterator[Member]:
        names = {self._wrapping + name: name for name in self.names}
        for file in _files_at(self._path):
            if file.name in names:
                yield file._replace(name=names[file.name])


def read_source(path: Path) -> Source:
    """Read a folder, a .zip, a .tar.gz or a lone file. Raises InputError."""
    path = path.absolute()
    names = sorted(file.name for file in _files_at(path))
    if not names:
        raise InputError(f"{quoted(path.name)} is empty: put the bot's files in it")
    shared = posixpath.commonpath([posixpath.dirname(name) for name in names])
    wrapping = shared and f"{shared}/"
    names = [name.removeprefix(wrapping) for name in names]
    if len(names) == 1 and is_archive(names[0]):
        raise InputError(
            f"{quoted(path.name)} holds only another archive, {quoted(names[0])}: "
            "pack the bot's own files, once"
        )
    return Source(path, wrapping, names)


def _files_at(path: Path) -> Iterator[Member]:
    real = Path(os.path.realpath(path))
    top = member_at(real, path.name)
    if top.kind == stat.S_IFDIR:
        members = folder_members(real)
    elif top.kind == stat.S_IFREG and is_archive(path.name):
        members = archive_members(path)
    else:
        members = (member for member in [top])
    with closing(members):  # or a refusal would keep them open
        yield from files_among(members)


def _zip_entry(name: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name)
    info.compress_type = zipfile.ZIP_DEFLATED
    info.external_attr = (stat.S_IFREG | _MODE) << 16
    return info
