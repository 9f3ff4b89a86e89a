"""Bringing the bots' output from the workers to `--log-dir`."""

from collections.abc import Iterable
from pathlib import Path

from barpoint_server.bots.output import BotLog, file_stem
from barpoint_server.bots.supervisor import BotError

_BYTES_A_BATCH = 1024 * 1024  # for each process


def collect_outputs(folder: Path, bots: Iterable[str]) -> dict[str, bytes]:
    """On a worker: the end of what each bot's processes wrote."""
    outputs = {}
    for bot in bots:
        files = sorted(folder.glob(f"{file_stem(bot)}.*"))
        if output := b"".join(file.read_bytes()[-_BYTES_A_BATCH:] for file in files):
            outputs[bot] = output
    return outputs


class Outputs:
    """One file for each bot that writes anything."""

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
