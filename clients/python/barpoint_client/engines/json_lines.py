"""What a `cmd:` engine's lines mean."""

import json
import re
from typing import Any

from google.protobuf import json_format, unknown_fields

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines.pipes import EngineError
from barpoint_referee import limits
from barpoint_referee.match.notes import VALUES
from barpoint_referee.text.json_form import to_dict, to_line

_INDEX = re.compile("[0-9]{1,9}")
_INDEXES = range(10**9)
_UNREADABLE = (json_format.ParseError, TypeError, ValueError, OverflowError, SystemError)


def write_message(key: str, message: play_pb2.Hello | play_pb2.Prompt | event_pb2.Event) -> str:
    fields = to_dict(message)
    if unknown := len(unknown_fields.UnknownFieldSet(message)):
        fields["unknown_fields"] = unknown  # a later referee's, whose names are not known here
    return to_line({key: fields})


def read_hello(line: str) -> play_pb2.Hello:
    """Any line will do. A JSON object may set `version`, `variants`, `detail` and `events`."""
    fields = _object(line, "hello") or {}
    wanted = _only(fields, "version", "variants", "detail", "events")
    if "version" in wanted:
        wanted["version"] = limits.clip(str(wanted["version"]), limits.LABEL_BYTES)
    if isinstance(wanted.get("variants"), str):
        wanted["variants"] = [wanted["variants"]]
    if isinstance(detail := wanted.get("detail"), str):
        wanted["detail"] = "DETAIL_" + detail.strip().upper().removeprefix("DETAIL_")
    try:
        return json_format.ParseDict(wanted, play_pb2.Hello())
    except _UNREADABLE as error:
        fault = "the engine's reply to the hello is not a Hello"
        raise EngineError(f"{fault}: {error}", public=fault) from None


def read_answer(line: str) -> tuple[play_pb2.Answer, dict[str, str]]:
    """An index, an action's text, or an Answer. All else is an action for the referee to refuse.

    With it come its `seq` and `match_id`, as far as it gives them.
    """
    if _INDEX.fullmatch(line):
        return play_pb2.Answer(index=int(line)), {}
    if (fields := _object(line, "answer")) is not None:
        return _choice_in(fields, line), _prompt_named_in(fields)
    quoted = re.fullmatch(r'"([^"]*)"', line)
    return play_pb2.Answer(action=quoted[1].replace("\\/", "/") if quoted else line), {}


def _choice_in(fields: dict[str, Any], line: str) -> play_pb2.Answer:
    known = _only(fields, "index", "action", "failure", "comment")
    # Any other value is left out, since an engine may have a key of that name for its own ends.
    known |= {key: fields[key] for key in VALUES if _is_number(fields.get(key))}
    if len(known) == 1 and type(index := known.get("index")) is int and index in _INDEXES:
        return play_pb2.Answer(index=index)  # saves 5% of a decision
    if known.get("index") is not None and isinstance(known.get("action"), str):
        del known["action"]  # it gave both, to be helpful
    try:
        return json_format.ParseDict(known, play_pb2.Answer())
    except _UNREADABLE:
        return play_pb2.Answer(action=line)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def _prompt_named_in(fields: dict[str, Any]) -> dict[str, str]:
    """A default does not count as given."""
    named = {"seq": fields.get("seq"), "match_id": fields.get("match_id") or fields.get("matchid")}
    # Some languages have only one kind of number, and write 7 as 7.0.
    if isinstance(seq := named["seq"], float) and seq.is_integer():
        named["seq"] = int(seq)
    return {key: str(value) for key, value in named.items() if value and value != "0"}


def _only(fields: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: fields[key] for key in keys if key in fields}


def _object(line: str, wrapper: str) -> dict[str, Any] | None:
    """The JSON object on a line, bare or inside `wrapper`, with its keys in lower case."""
    try:
        document = json.loads(line)
    except (ValueError, RecursionError):
        return None
    fields = _lowered(document)
    return _lowered(fields[wrapper]) if fields and wrapper in fields else fields


def _lowered(document: object) -> dict[str, Any] | None:
    if not isinstance(document, dict):
        return None
    return {key.lower(): value for key, value in document.items()}
