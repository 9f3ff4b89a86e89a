"""A site's manifest, which lists each of its files with a hash."""

import codecs
import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.version import __version__

MANIFEST = "manifest.json"
FORMAT = 1
OWN_FOLDERS = ("data", "logs", "record")  # which hold nothing but the site's files
LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.git.*")

_PATH = re.compile(r"[\w-][\w.-]{0,99}(/[\w-][\w.-]{0,99}){0,9}", re.ASCII)


class Manifest(NamedTuple):
    version: str  # of the Barpoint that wrote it
    files: dict[str, str]  # each one's hash, by its path
    fingerprint: str


def manifest_text(files: dict[str, str]) -> str:
    """It has no time in it, so the same results give the same fingerprint."""
    document = {"format": FORMAT, "barpoint": __version__, "files": files}
    return json.dumps(document, indent=0, sort_keys=True) + "\n"


def read_manifest(folder: Path) -> Manifest:
    """Raises InputError unless the folder is a site."""
    no_site = f"{folder} is no site that `barpoint publish` wrote"
    if not is_inside(folder, MANIFEST):
        raise InputError(f"{no_site}: it has no {MANIFEST}")
    data = (folder / MANIFEST).read_bytes()
    match parse(data, str(folder / MANIFEST)):
        case {"format": int(number), "barpoint": str(version)} if number > FORMAT:
            raise InputError(f"{folder} is in the format of Barpoint {quoted(version)}: upgrade")
        case {"format": int(), "barpoint": str(version), "files": dict(files)}:
            for path in files:
                if not is_plain(path):
                    raise InputError(f"{no_site}: its {MANIFEST} lists {quoted(path)}")
            return Manifest(version, files, digest(data))
    raise InputError(f"{no_site}: its {MANIFEST} is of another kind")


def digest(data: bytes) -> str:
    """Git and Windows add a BOM or CRLF by themselves, so neither counts as a change."""
    return hashlib.sha256(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")).hexdigest()


def parse(data: bytes, path: str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is damaged: it is not JSON") from None


def is_plain(path: str) -> bool:
    """Whether it is relative, and names nothing hidden and no parent, on any system."""
    return bool(_PATH.fullmatch(path))


def is_inside(folder: Path, path: str) -> bool:
    """Whether a plain path is an ordinary file there, with no link on the way to it."""
    at = str(folder)
    for part in path.split("/"):  # as text, since a site may have half a million files
        if os.path.islink(at := f"{at}/{part}"):  # noqa: PTH114
            return False
    return os.path.isfile(at)  # noqa: PTH113
