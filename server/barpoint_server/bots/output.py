"""The file that takes one started process's output."""

import contextlib
import re
import zlib
from pathlib import Path

from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import printable

LARGEST_BYTES = 64 * 1024 * 1024
_KEPT_BYTES = 1024 * 1024
TAIL_BYTES = 4096
_TAIL_LINES = 20
_STEM_CHARACTERS = 48  # of up to 4 bytes, and a file's name has at most 255


def check_log_dir(folder: Path) -> None:
    """Refuse a folder that could not be made, without making it yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is not a folder: name another with --log-dir")


def file_stem(bot: str) -> str:
    """The bot's name if that suits a file. A changed one gets a code, so that no two bots share."""
    plain = re.sub(r"[^\w -]", "_", bot[:_STEM_CHARACTERS])
    return plain if plain == bot else f"{plain}~{zlib.crc32(bot.encode()):08x}"


def last_lines(output: bytes) -> list[str]:
    """The end of what a process wrote, made safe for a terminal."""
    lines = output.decode(errors="replace").splitlines()
    return [printable(line.expandtabs()) for line in lines[-_TAIL_LINES:] if line.strip()]


class BotLog:
    """Appended to across restarts and runs. It is removed again if nothing was written."""

    def __init__(self, folder: Path, bot: str, process_number: int) -> None:
        stem = file_stem(bot)
        self.path = folder / (
            f"{stem}.log" if process_number == 1 else f"{stem}.{process_number}.log"
        )
        try:
            self._made_folder = not folder.exists()
            folder.mkdir(parents=True, exist_ok=True)
            self.file = self.path.open("a+b", buffering=0)
        except OSError as error:
            raise InputError(
                f"cannot write {self.path}: {error.strerror}; choose a folder with --log-dir"
            ) from None
        self._process_start = self._size()

    def mark(self) -> None:
        """A new process starts writing here."""
        self._process_start = self._size()

    def tail(self) -> list[str]:
        """The last lines that the latest process wrote."""
        self.file.seek(max(self._process_start, self._size() - TAIL_BYTES))
        return last_lines(self.file.read(TAIL_BYTES))

    def trim(self) -> None:
        """Keep only the end of a log that has grown too large, so that no bot fills the disk."""
        size = self._size()
        if size > LARGEST_BYTES:
            self.file.seek(size - _KEPT_BYTES)
            kept = self.file.read(_KEPT_BYTES)
            with contextlib.suppress(OSError):
                self.file.truncate(0)
                self.file.write(b"[earlier output was dropped]\n" + kept)
            self._process_start = 0

    def close(self) -> None:
        self.trim()
        empty = not self._size()
        self.file.close()
        with contextlib.suppress(OSError):
            if empty:
                self.path.unlink()
            if self._made_folder:
                self.path.parent.rmdir()

    def _size(self) -> int:
        return self.file.seek(0, 2)
