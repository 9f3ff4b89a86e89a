"""Holding a site's document against the one that is worked out again."""

import json
from collections.abc import Iterator
from typing import Any

from barpoint_referee import limits

# What another release may put differently, though the results are the same. Each begins with the
# name of the document's file or folder under data/.
_WORDING = frozenset(
    tuple(path.split("."))
    for path in (
        *("index.variants", "index.endings"),
        *("standings.rulings.text", "standings.comparison.conclusion", "standings.sprt.model"),
        *("contest.title", "contest.guide", "contest.rulings.text"),
        *("contest.starters", "contest.upload"),
        *("matches.title", "matches.guide", "matches.clock", "matches.rulings.text"),
        *("matches.entries.text", "matches.entries.remark"),
        *("matches.summary.title", "matches.summary.clock", "matches.summary.outcome"),
        "matches.summary.rulings.text",
    )
)
# Another machine's arithmetic may round the other way. Elo has one decimal, and the rest three.
_IN_ELO = ("elo", "elo_low", "elo_high", "margin")
_ELO_TOLERANCE, _TOLERANCE = 0.11, 0.0011
_SHOWN_BYTES = 60

_Place = tuple[str | int, ...]


def difference(path: str, stored: Any, right: Any, *, same_release: bool) -> str | None:
    """The first, in words. Between releases, only keys that both have are compared."""
    kind = path.split("/")[1].removesuffix(".json")
    return next(_differences(stored, right, (kind,), same_release), None)


def _differences(stored: Any, right: Any, at: _Place, same_release: bool) -> Iterator[str]:
    if not same_release and tuple(key for key in at if isinstance(key, str)) in _WORDING:
        return
    if isinstance(stored, dict) and isinstance(right, dict):
        for key in sorted(stored.keys() ^ right.keys()) if same_release else ():
            yield f"{_name((*at, key))} {'is missing' if key in right else 'should not be there'}"
        for key in filter(stored.__contains__, right):
            yield from _differences(stored[key], right[key], (*at, key), same_release)
    elif isinstance(stored, list) and isinstance(right, list | tuple):
        if len(stored) != len(right):
            yield f"{_name(at)} has a length of {len(stored):,}, and should have {len(right):,}"
        for index, (one, other) in enumerate(zip(stored, right, strict=False)):
            yield from _differences(one, other, (*at, index), same_release)
    elif not _agree(stored, right, _ELO_TOLERANCE if at[-1] in _IN_ELO else _TOLERANCE):
        yield f"{_name(at)} is {_show(stored)}, and should be {_show(right)}"


def _agree(stored: Any, right: Any, tolerance: float) -> bool:
    if isinstance(right, float) and type(stored) in (int, float):
        return bool(right - tolerance <= stored <= right + tolerance)
    return bool(stored == right) and isinstance(stored, bool) == isinstance(right, bool)


def _name(at: _Place) -> str:
    steps = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in at[1:])
    return "".join(steps).removeprefix(".") or "the document"


def _show(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        return "an object" if isinstance(value, dict) else "a list"
    return limits.clip(json.dumps(value), _SHOWN_BYTES)
