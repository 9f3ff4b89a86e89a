"""Which names may be given a token."""

from collections.abc import Iterable

from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.limits import folded


def check_new_name(name: str) -> None:
    limits.check_name(name)
    if folded(name) in BUILT_IN_NAMES:
        raise InputError(f"{quoted(name)} is the name of a built-in bot: choose another")


def check_new_names(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        check_new_name(name)
        if folded(name) in seen:
            raise InputError(f"the name {quoted(name)} is given twice")
        seen.add(folded(name))
    if not seen:
        raise InputError("name at least one bot")
