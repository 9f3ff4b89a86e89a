"""Reading a site that anyone may have changed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from barpoint.v1 import event_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.match.replay import LogError
from barpoint_server.files.jsonl import read_logs
from barpoint_server.publish.figures import log_path
from barpoint_server.publish.manifest import (
    LITTER,
    OWN_FOLDERS,
    digest,
    is_inside,
    parse,
    read_manifest,
)


class SiteFiles:
    """Only files that the manifest lists are read, and none through a link."""

    def __init__(self, folder: Path) -> None:
        """Raises InputError if the folder is no site."""
        self._folder = folder.absolute()
        self.manifest = read_manifest(folder)

    def has(self, path: str) -> bool:
        return path in self.manifest.files and is_inside(self._folder, path)

    def absent(self) -> Iterator[str]:
        return (path for path in self.manifest.files if not self.has(path))

    def changes(self) -> Iterator[str]:
        """The files that differ from the manifest, or that it should list, in words."""
        for path, listed in self.manifest.files.items():
            if self.has(path) and digest(self.read(path)) != listed:
                yield f"{path} has changed since it was published"
        for path in sorted(self._strays()):
            yield f"{path} is not in the manifest"

    def read(self, path: str) -> bytes:
        return (self._folder / path).read_bytes()

    def document(self, path: str) -> Any:
        """Raises InputError."""
        return parse(self.read(path), path)

    def log(self, match_id: str) -> list[event_pb2.Event]:
        """Raises LogError."""
        path = log_path(match_id)
        try:
            logs = list(read_logs(str(self._folder / path)))
        except InputError as error:
            raise LogError(
                match_id, 1, str(error).removeprefix(f"{self._folder}{os.sep}")
            ) from None
        if [log[0].match_id for log in logs] != [match_id]:
            raise LogError(match_id, 1, f"{path} must hold this match, and no other")
        return logs[0]

    def _strays(self) -> Iterator[str]:
        for top in (self._folder / name for name in OWN_FOLDERS):
            for parent, folders, files in () if top.is_symlink() else os.walk(top):
                links = (name for name in folders if Path(parent, name).is_symlink())
                within = Path(parent).relative_to(self._folder).as_posix()
                for name in (*files, *links):
                    if f"{within}/{name}" not in self.manifest.files and not LITTER.fullmatch(name):
                        yield f"{within}/{name}"
