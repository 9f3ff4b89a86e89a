"""Logs as JSON lines: one Event a line."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from google.protobuf import json_format

from barpoint.v1 import event_pb2
from barpoint_referee.errors import InputError
from barpoint_referee.text.json_form import to_dict, to_line
from barpoint_server.support.text_files import numbered_lines, where

_FORM = "each line must be one whole object"
_NOR_MAT = ". Nor is it a .mat file, which has a line such as `7 point match`"


def write_log(events: Sequence[event_pb2.Event]) -> Iterator[str]:
    return (to_line(to_dict(event)) for event in events)


def read_object(line: str) -> dict[str, Any]:
    try:
        document = json.loads(line)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InputError(f"not JSON at column {error.colno} ({cause}): {_FORM}") from None
    except (ValueError, RecursionError):
        raise InputError("its JSON is too deep or too large") from None
    if not isinstance(document, dict):
        raise InputError(f"not a JSON object: {_FORM}")
    return document


def read_logs(path: str) -> Iterator[list[event_pb2.Event]]:
    """Each match's events. Matches may be interleaved; only unfinished ones are held in memory."""
    return logs_from(numbered_lines(path), path)


def logs_from(lines: Iterable[tuple[int, str]], path: str) -> Iterator[list[event_pb2.Event]]:
    """The same, from the numbered lines of a file that is open."""
    open_logs: dict[str, list[event_pb2.Event]] = {}
    for number, line in lines:
        try:
            event = _event(read_object(line))
        except InputError as error:
            other_form = "" if open_logs or line.startswith("{") else _NOR_MAT
            raise InputError(f"{where(path, number)}: {error}{other_form}") from None
        if event.seq == 1 and event.match_id in open_logs:
            yield open_logs.pop(event.match_id)
        open_logs.setdefault(event.match_id, []).append(event)
        if event.HasField("match_ended"):
            yield open_logs.pop(event.match_id)
    yield from open_logs.values()


def _event(document: dict[str, Any]) -> event_pb2.Event:
    try:
        with warnings.catch_warnings(action="error"):  # protobuf only warns of true as an enum
            event = json_format.ParseDict(document, event_pb2.Event(), ignore_unknown_fields=True)
    except (json_format.ParseError, ValueError, TypeError, OverflowError, Warning) as error:
        raise InputError(f"not an event: {str(error)[:200]}") from None
    except SystemError:  # how protobuf fails on such a name of a field or an enum value
        raise InputError("not an event: it holds text that is not Unicode") from None
    if not event.match_id:
        raise InputError("not an event, as `barpoint export` writes them: it has no match_id")
    return event
