"""Putting a new site in a folder, so that a failure leaves the earlier one as it was."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from barpoint_referee.errors import InputError, quoted
from barpoint_server.publish.manifest import (
    LITTER,
    MANIFEST,
    OWN_FOLDERS,
    digest,
    is_inside,
    is_plain,
    manifest_text,
    read_manifest,
)

_WORK = ".barpoint-publishing"  # inside the folder, since only there is a rename sure to work


class NewSite:
    """The files so far. They are out of sight until `finish`."""

    def __init__(self, folder: Path, work: Path, earlier: set[str]) -> None:
        self._folder = folder
        self._new, self._old = work / "new", work / "old"
        self._earlier = earlier
        self._files: dict[str, str] = {}
        self._made: set[Path] = set()

    def write(self, path: str, data: bytes) -> None:
        if not is_plain(path):
            raise InputError(f"a site cannot have a file named {quoted(path)}")
        file = self._new / path
        if file.parent not in self._made:
            file.parent.mkdir(parents=True, exist_ok=True)
            self._made.add(file.parent)
        file.write_bytes(data)
        self._files[path] = digest(data)

    def finish(self) -> str:
        """Put it in the earlier site's place. Returns its fingerprint."""
        (self._new / MANIFEST).write_bytes(manifest := manifest_text(self._files).encode())
        # The manifest goes first and comes last, so that a mixture of two sites has none.
        parts = [*sorted(_parts(self._files)), MANIFEST]
        with contextlib.ExitStack() as undo:
            for part in dict.fromkeys([*reversed(parts), *self._earlier, *OWN_FOLDERS]):
                if (self._folder / part).exists():
                    _move(self._folder / part, self._old / part, undo)
            for part in parts:
                _move(self._new / part, self._folder / part, undo)
            undo.pop_all()
        return digest(manifest)


@contextlib.contextmanager
def new_site(folder: Path) -> Iterator[NewSite]:
    """Raises InputError if the folder holds something else."""
    earlier, is_new = _earlier_parts(folder), not folder.exists()
    try:
        (folder / _WORK).mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(dir=folder / _WORK))
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    try:
        yield NewSite(folder, work, earlier)
    except BaseException:
        shutil.rmtree(work / "new", ignore_errors=True)
        # Only if they are empty: what could not be moved back is the earlier site's.
        for empty in (
            *sorted(work.rglob("*"), reverse=True),
            work,
            work.parent,
            *[folder][:is_new],
        ):
            with contextlib.suppress(OSError):
                empty.rmdir()
        raise
    shutil.rmtree(folder / _WORK, ignore_errors=True)  # with whatever a killed run left


def _earlier_parts(folder: Path) -> set[str]:
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise InputError(f"{folder} is a file: name a new or empty folder")
    if (folder / MANIFEST).exists():
        try:
            parts = _parts(read_manifest(folder).files)
        except InputError as error:
            raise InputError(f"{error}; name a new or empty folder") from None
        return {part for part in parts if is_inside(folder, part)}
    names = {path.name for path in folder.iterdir()}
    was_killed_while_moving = any((folder / _WORK).glob(f"*/new/{MANIFEST}"))
    if not (was_killed_while_moving or all(map(LITTER.fullmatch, names - {_WORK}))):
        raise InputError(f"{folder} holds files, and no site of Barpoint's: name another folder")
    return set()


def _parts(paths: Iterable[str]) -> set[str]:
    """What is moved: the site's own folders as wholes, and the other files one by one."""
    return {top if (top := path.partition("/")[0]) in OWN_FOLDERS else path for path in paths}


def _move(source: Path, target: Path, undo: contextlib.ExitStack) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
    undo.callback(target.rename, source)
