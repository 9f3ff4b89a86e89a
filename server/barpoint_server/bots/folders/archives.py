"""The members of a .zip or a .tar.gz that a stranger made."""

import contextlib
import gzip
import io
import re
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path

from barpoint_referee.errors import InputError, quoted
from barpoint_server.bots.folders.members import (
    CHUNK_BYTES,
    MOST_BYTES,
    TOO_LARGE,
    TOO_MANY,
    Member,
)

_READ = (".zip", ".tar.gz", ".tgz")
_NOT_READ = (".rar", ".7z", ".tar", ".gz", ".bz2", ".xz", ".zst")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, struct.error),
    *(EOFError, OSError, ValueError, OverflowError, NotImplementedError),
)

_LARGEST_ZIP_INDEX = 8 * 1024 * 1024
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800

_MOST_TAR_HEADER_BYTES = 48 * 1024 * 1024
_LARGEST_TAR_HEADER = 1024 * 1024
_PAX_PATH = re.compile(rb"^\d+ path=(.*)", re.MULTILINE)
_EXTENSIONS = (tarfile.XHDTYPE, tarfile.XGLTYPE, tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK)
_TAR_KINDS = {
    tarfile.REGTYPE: stat.S_IFREG,
    tarfile.AREGTYPE: stat.S_IFREG,
    tarfile.DIRTYPE: stat.S_IFDIR,
    tarfile.SYMTYPE: stat.S_IFLNK,
    tarfile.LNKTYPE: stat.S_IFLNK,
}


def is_archive(name: str) -> bool:
    """Whether it is named like one, of a kind that can be read or not."""
    return name.lower().endswith(_READ + _NOT_READ)


def archive_members(path: Path) -> Generator[Member, None, None]:
    """In the order that they are stored in."""
    name = path.name.lower()
    if not name.endswith(_READ):
        raise InputError(f"cannot unpack {quoted(path.name)}: make a .zip or a .tar.gz instead")
    with _reporting_damage(path):
        yield from _zip_members(path) if name.endswith(".zip") else _tar_members(path)


@contextlib.contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (PermissionError, FileNotFoundError) as error:
        raise InputError(f"cannot read {quoted(path.name)}: {error.strerror}") from None
    except _DAMAGE:
        raise InputError(
            f"{quoted(path.name)} is damaged, cut short or not what its name says: pack it again"
        ) from None


class _ZipOnDisk(io.FileIO):
    """zipfile takes an index in one read, and would keep an object for each of its entries."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _LARGEST_ZIP_INDEX:
            raise InputError(TOO_MANY)
        return super().read(size)


def _zip_members(path: Path) -> Iterator[Member]:
    with _ZipOnDisk(path) as file, zipfile.ZipFile(file) as archive:
        if sum(info.compress_size for info in archive.infolist()) > path.stat().st_size:
            raise zipfile.BadZipFile("members overlap")
        for info in archive.infolist():
            name = _zip_name(info)
            if info.flag_bits & _ENCRYPTED_FLAG:
                raise InputError(f"{quoted(name)} is encrypted: zip it again without a password")
            # zipfile bounds what it inflates at once for these alone.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{quoted(name)} has a rare compression: zip it with Deflate")
            kind = stat.S_IFMT(info.external_attr >> 16) or stat.S_IFREG
            kind = stat.S_IFDIR if name.endswith("/") else kind
            yield Member(name, kind, info.file_size, _zip_chunks(path, archive, info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    name = info.orig_filename
    if not info.flag_bits & _UTF8_FLAG:  # Finder writes UTF-8 without saying so
        with contextlib.suppress(UnicodeDecodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _zip_chunks(path: Path, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    """zipfile stops at the declared size, and then a false one fails the checksum."""
    with _reporting_damage(path), archive.open(info) as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk


def _tar_members(path: Path) -> Iterator[Member]:
    """Not by TarFile, which reads headers of any size, and takes a damaged one for the end."""
    with gzip.open(path) as file:
        contents = 0
        while info := _next_tar_header(file, contents + _MOST_TAR_HEADER_BYTES):
            end = file.tell() + _padded(info.size)
            kind = _TAR_KINDS.get(info.type, 0)
            yield Member(info.name, kind, info.size, _tar_chunks(path, file, info.size))
            contents += info.size
            file.seek(end)
        file.seek(MOST_BYTES + _MOST_TAR_HEADER_BYTES)  # on to the end, where gzip's checksum is
        if file.read(1):
            raise InputError(TOO_LARGE)


def _next_tar_header(file: gzip.GzipFile, latest: int) -> tarfile.TarInfo | None:
    """With the long name from any headers that extend it. None at the end of the archive."""
    long_name = b""
    for _ in range(len(_EXTENSIONS) + 1):
        block = file.read(tarfile.BLOCKSIZE)
        if block == bytes(tarfile.BLOCKSIZE):
            return None
        info = tarfile.TarInfo.frombuf(block, "utf-8", "surrogateescape")
        if info.size < 0:
            break
        if info.type not in _EXTENSIONS:
            info.name = long_name.decode(errors="surrogateescape") or info.name
            return info
        if info.size > _LARGEST_TAR_HEADER or file.tell() > latest:
            raise InputError("the archive's headers are over the limit: make a .zip instead")
        extension = file.read(_padded(info.size))[: info.size]
        if info.type == tarfile.GNUTYPE_LONGNAME:
            long_name = extension.rstrip(b"\0")
        elif b" GNU.sparse." in extension:
            raise InputError("the archive has a sparse file: make a .zip instead")
        elif info.type == tarfile.XHDTYPE and (found := _PAX_PATH.search(extension)):
            long_name = found[1]
    raise tarfile.HeaderError


def _tar_chunks(path: Path, file: gzip.GzipFile, size: int) -> Iterator[bytes]:
    with _reporting_damage(path):
        for start in range(0, size, CHUNK_BYTES):
            yield file.read(min(CHUNK_BYTES, size - start))


def _padded(size: int) -> int:
    return size + -size % tarfile.BLOCKSIZE
