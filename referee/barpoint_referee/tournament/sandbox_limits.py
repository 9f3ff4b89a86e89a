"""What a bot in a sandbox may use."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from barpoint.v1 import tournament_pb2
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.limits import check_range
from barpoint_referee.match.clock import read_duration

_UNITS = {"T": 1024**4, "G": 1024**3, "M": 1024**2, "K": 1024}
_SIZE = re.compile(r"(\d{1,15}(?:\.\d{1,15})?)(?:([KMGT])(?:I?B)?)?", re.ASCII)
_MOST_PROCESSES = 4096


class SandboxLimits(NamedTuple):
    """The limits on all the processes in one sandbox together. Sizes are in bytes."""

    memory: int = 512 * _UNITS["M"]
    processes: int = 64  # threads count
    disk: int = 64 * _UNITS["M"]
    output: int = 4 * _UNITS["M"]  # in one match
    build_ms: int = 120_000
    python: str = ""  # an environment's folder, or empty for Barpoint's own


class LimitError(InputError):
    """A fault in one limit."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def read_size(text: str, what: str = "a size", least: int = _UNITS["K"]) -> int:
    """The bytes in a size such as `512M` or `1.5 GiB`. Each unit is a power of 1024."""
    found = _SIZE.fullmatch("".join(text.upper().split()))
    if not found:
        raise InputError(
            f"cannot read the size {quoted(text)}: write a number and K, M or G, as in 512M"
        )
    number, unit = found.groups()
    if not unit:
        raise InputError(f"the size {quoted(text)} needs a unit: write {number}M for megabytes")
    size = int(Decimal(number) * _UNITS[unit])
    if not least <= size <= _UNITS["T"]:
        raise InputError(f"{what} must be from {write_size(least)} to 1T, not {quoted(text)}")
    return size


def write_size(size: int) -> str:
    """In the largest unit that holds it exactly, or else to the nearest K."""
    unit = next((unit for unit, each in _UNITS.items() if size >= each and size % each == 0), "K")
    return f"{round(size / _UNITS[unit])}{unit}"


def read_limits(message: tournament_pb2.Limits) -> SandboxLimits:
    """One that is not given has its default. Raises LimitError."""
    given = {}
    for field, value in message.ListFields():
        name, read = _READERS[field.name]
        try:
            given[name] = read(value)
        except InputError as error:
            raise LimitError(field.name, str(error)) from None
    return SandboxLimits(**given)


def _read_build_time(text: str) -> int:
    if (ms := read_duration(text)) < 1000:
        raise InputError(f"build_time must be at least 1s, not {quoted(text)}")
    return ms


def _read_folder(text: str) -> str:
    if "\0" in text:
        raise InputError("python holds a NUL character")
    return text


_READERS: Mapping[str, tuple[str, Callable[[Any], Any]]] = {  # by the name of the field in Limits
    "memory": ("memory", partial(read_size, what="memory", least=16 * _UNITS["M"])),
    "processes": ("processes", lambda count: check_range(count, "processes", 1, _MOST_PROCESSES)),
    "disk": ("disk", partial(read_size, what="disk", least=_UNITS["M"])),
    "output": ("output", partial(read_size, what="output")),
    "build_time": ("build_ms", _read_build_time),
    "python": ("python", _read_folder),
}
