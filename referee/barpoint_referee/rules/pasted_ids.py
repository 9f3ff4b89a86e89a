"""Finding a position's ID in pasted text: under its labels, in quotes, or beside a board."""

import re
from urllib.parse import unquote

from barpoint_referee.errors import InputError

_XGID = re.compile(r"(?<![-\w])[-a-pA-P]{26}(?::-?\w+){8,9}")
_LABELLED = r"(?i)\b{}[ _]?id[\s:=]+([^\s,;&]+)"
_POSITION_ID, _MATCH_ID = (re.compile(_LABELLED.format(word)) for word in ("positions?", "match"))
_LABEL = re.compile(r"(?i)^(gnu ?(bg|backgammon) ?)?id[\s:=]+")
_AROUND = "\"'`.=()<>\u2018\u2019\u201c\u201d"  # = is base64's padding
_LENGTHS = [14, 12]  # of a position ID and a match ID


def find_id(text: str) -> str | None:
    """An XGID, or `POSITION_ID[:MATCH_ID]`. None if the text is not meant as an ID."""
    text = " ".join(unquote(text).split())  # an ID may come out of an address
    if xgid := _only(_XGID, text):
        return xgid
    position_id, match_id = _only(_POSITION_ID, text), _only(_MATCH_ID, text)
    if position_id:
        return f"{position_id}:{match_id}" if match_id else position_id
    if match_id:
        raise InputError("a match ID has no checkers: give the position ID with it")
    if "|" in text:
        return None
    text = _LABEL.sub("", text.strip(_AROUND))
    parts = sorted((part.strip(_AROUND) for part in re.split(r"[\s:,]+", text)), key=len)[::-1]
    if list(map(len, parts)) == _LENGTHS:
        return ":".join(parts)
    return text.strip(_AROUND) if len(text.split()) == 1 or "xgid" in text.lower() else None


def _only(pattern: re.Pattern[str], text: str) -> str | None:
    found: set[str] = {each.strip(_AROUND) for each in pattern.findall(text)}
    if len(found) > 1:
        raise InputError("that holds the IDs of several positions: give one")
    return next(iter(found), None)
