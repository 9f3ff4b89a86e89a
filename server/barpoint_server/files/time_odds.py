"""The clocks that bots have to themselves, from `--clock-for` or a file."""

from collections.abc import Iterable, Sequence

from barpoint.v1.tournament_pb2 import Entrant
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.clock import read_clock


def named_clocks(texts: Iterable[str]) -> list[tuple[str, str]]:
    """The names and clocks in texts like `weak=move=5s`."""
    found = []
    for text in texts:
        name, _, clock = (part.strip() for part in text.partition("="))
        if not (name and clock):
            raise InputError(f"cannot read {quoted(text)}: write NAME=CLOCK, as in weak=move=5s")
        found.append((name, clock))
    return found


def set_clocks(bots: Sequence[Entrant], clocks: Iterable[tuple[str, str]]) -> None:
    by_name, given = {bot.name: bot for bot in bots}, dict[str, str]()
    for written, text in clocks:
        if not (name := limits.find_name(written, by_name)):
            names = [quoted(bot.name) for bot in bots]
            raise InputError(
                f"there is no bot {quoted(written)} to give the clock {quoted(text)}: "
                f"choose from {', '.join(names[:10])}{' and more' * (len(names) > 10)}"
            )
        by_name[name].clock = clock = str(read_clock(text))
        if given.setdefault(name, clock) != clock:
            raise InputError(f"{quoted(name)} is given two clocks")
