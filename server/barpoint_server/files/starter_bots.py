"""Writing a bot to start from, out of the templates in `starters/`."""

import io
import zipfile
from importlib import resources
from pathlib import Path

from barpoint_referee.errors import InputError, quoted, unknown

LANGUAGES = ("python", "c++", "go", "rust", "java", "javascript")
_SPELLINGS = {
    "py": "python",
    "python3": "python",
    "cpp": "c++",
    "cxx": "c++",
    "golang": "go",
    "rs": "rust",
    "js": "javascript",
    "node": "javascript",
    "nodejs": "javascript",
    "node.js": "javascript",
}


def read_language(text: str) -> str:
    """One of LANGUAGES, from any usual spelling."""
    word = text.strip().lower()
    language = _SPELLINGS.get(word, word)
    if language not in LANGUAGES:
        raise unknown("language", text, LANGUAGES)
    return language


def write_starter(language: str, folder: Path) -> list[str]:
    """Fill a new or empty folder, and return the names of the files."""
    files = _files_of(language)
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{quoted(str(folder), 200)} is a file: name a new folder")
        # First, since a path such as new/.. leads to a folder only once its parents are made.
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{quoted(str(folder), 200)} is not empty: name a new folder")
        for name, content in files.items():
            with (folder / name).open("xb") as file:
                file.write(content)
    except OSError as error:
        raise InputError(f"cannot write to {quoted(str(folder), 200)}: {error.strerror}") from None
    return sorted(files, key=str.lower)


def pack_starter(language: str, folder: str) -> bytes:
    """The same files as a .zip, in a folder of that name."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(_files_of(language).items()):
            member = zipfile.ZipInfo(f"{folder}/{name}")  # with no date, so it is always the same
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _files_of(language: str) -> dict[str, bytes]:
    templates = resources.files("barpoint_server.files") / "starters"
    # Files only: pip leaves a __pycache__ beside bot.py.
    files = {
        each.name: each.read_bytes() for each in (templates / language).iterdir() if each.is_file()
    }
    files["README.md"] += b"\n" + (templates / "every-readme.md").read_bytes()
    return files
