"""The clocks that bots have to themselves, from `--clock-for` or a file."""

from collections.abc import Iterable

from barpoint.v1.tournament_pb2 import TournamentPlan
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.clock import DEFAULT_CLOCK, read_clock


def named_clocks(texts: Iterable[str]) -> list[tuple[str, str]]:
    """The names and clocks in texts like `weak=move=5s`."""
    found = []
    for text in texts:
        name, _, clock = (part.strip() for part in text.partition("="))
        if "=" not in clock and not clock.lower().startswith("none"):
            raise InputError(f"cannot read {quoted(text)}: write NAME=CLOCK, as in weak=move=5s")
        found.append((name, clock))
    return found


def set_clocks(plan: TournamentPlan, clocks: Iterable[tuple[str, str]]) -> None:
    """Each has the plan's allowances for the network, unless it gives its own."""
    usual = read_clock(plan.clock) if plan.clock else DEFAULT_CLOCK
    by_name, given = {bot.name: bot for bot in plan.bots}, dict[str, str]()
    for written, text in clocks:
        if not (name := limits.find_name(written, by_name)):
            names = list(map(quoted, by_name))
            raise InputError(
                f"there is no bot {quoted(written)} to give the clock {quoted(text)}: "
                f"choose from {', '.join(names[:10])}{' and more' * (len(names) > 10)}"
            )
        by_name[name].clock = clock = str(read_clock(text, usual))
        if given.setdefault(name, clock) != clock:
            raise InputError(f"{quoted(name)} is given two clocks")
