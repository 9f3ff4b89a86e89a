"""Logs as JSON lines: one Event a line."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf import json_format

from barpoint.v1 import event_pb2
from barpoint_client.json_form import to_dict, to_line
from barpoint_referee.errors import InputError
from barpoint_server.formats.text_files import numbered_lines, where


def write_log(events: Sequence[event_pb2.Event]) -> Iterator[str]:
    return (to_line(to_dict(event)) for event in events)


def read_objects(path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each line's JSON object, with words that say where it is."""
    for number, line in numbered_lines(path):
        try:
            document = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is too deep or too large")
            raise InputError(f"{where(path, number)} is not JSON: {cause}") from None
        if not isinstance(document, dict):
            raise InputError(f"{where(path, number)} is not a JSON object")
        yield where(path, number), document


def read_logs(path: str) -> Iterator[list[event_pb2.Event]]:
    """Each match's events. Matches may be interleaved; only unfinished ones are held in memory."""
    open_logs: dict[str, list[event_pb2.Event]] = {}
    for place, document in read_objects(path):
        event = _event(place, document)
        if event.seq == 1 and event.match_id in open_logs:
            yield open_logs.pop(event.match_id)
        open_logs.setdefault(event.match_id, []).append(event)
        if event.HasField("match_ended"):
            yield open_logs.pop(event.match_id)
    yield from open_logs.values()


def _event(place: str, document: dict[str, Any]) -> event_pb2.Event:
    try:
        event = json_format.ParseDict(document, event_pb2.Event(), ignore_unknown_fields=True)
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{place} is not an event: {str(error)[:200]}") from None
    if not event.match_id:
        raise InputError(f"{place} is not an event: it has no match_id")
    return event
