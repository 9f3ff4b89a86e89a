"""What started bots print: their files in `--log-dir`, and the error that quotes one."""

import contextlib
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

from barpoint_referee.errors import InputError
from barpoint_referee.text.narration import printable

LARGEST_BYTES = 64 * 1024 * 1024
_KEPT_BYTES = 1024 * 1024
TAIL_BYTES = 4096
_TAIL_LINES = 20
_BYTES_A_BATCH = 1024 * 1024  # for each process
_STEM_CHARACTERS = 48  # of up to 4 bytes, and a file's name has at most 255


class BotError(InputError):
    """A started bot cannot play. `output` is the end of what it wrote."""

    def __init__(self, what: str, output: list[str], path: Path, to_mend: str = "") -> None:
        """`to_mend` is the bot's name, if the fault may lie in its code."""
        super().__init__(what + (printable(f"; its output is in {path}") if output else ""))
        self.what = what
        self.output = output
        self.to_mend = to_mend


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
    """A file for a process's output, and its replacements'. It is removed again if it is empty."""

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


def collect_outputs(folder: Path, bots: Iterable[str]) -> dict[str, bytes]:
    """On a worker: the end of what each bot's processes wrote."""
    outputs = {}
    for bot in bots:
        files = sorted(folder.glob(f"{file_stem(bot)}.*"))
        if output := b"".join(file.read_bytes()[-_BYTES_A_BATCH:] for file in files):
            outputs[bot] = output
    return outputs


class WorkerOutputs:
    """The files for output that workers send back: one for each bot that writes anything."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._logs: dict[str, BotLog] = {}

    def append(self, outputs: dict[str, bytes]) -> None:
        for bot, output in outputs.items():
            if bot not in self._logs:
                self._logs[bot] = BotLog(self._folder, bot, 1)
            self._logs[bot].file.write(output)
            self._logs[bot].trim()

    def error_of(self, bot: str, what: str) -> BotError:
        """With the end of that bot's file, if it has one."""
        log = self._logs.get(bot)
        return BotError(what, log.tail(), log.path, bot) if log else self.error(what, [], bot)

    def error(self, what: str, output: list[str], to_mend: str) -> BotError:
        return BotError(what, output, self._folder, to_mend)

    def close(self) -> None:
        for log in self._logs.values():
            log.close()
