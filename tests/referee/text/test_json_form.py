"""Our JSON form must be protobuf's own, for every message of the protocol."""

import importlib
import json
import lzma
import pkgutil

import pytest
from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message_factory import GetMessageClass

from barpoint import v1
from barpoint.v1.event_pb2 import Event
from barpoint_referee.text.json_form import to_dict, to_line
from tests.support.commands import ROOT

KINDS = [
    GetMessageClass(kind)
    for module in pkgutil.iter_modules(v1.__path__, "barpoint.v1.")
    if module.name.endswith("_pb2")
    for kind in importlib.import_module(module.name).DESCRIPTOR.message_types_by_name.values()
]
ONLY_IF_SET = {
    "MatchStarted": ["rematch_of", "seat_clocks", "guest", "same_dice", "imported"],
    "Acted": ["stalled_ms"],
    "Presence": ["digest"],
    "GameEnded": ["thinking_ms", "stalled_ms"],
    "MatchEnded": ["seed_secret"],
}


def filled(kind, number, oneof_choice):
    """With every field set, but for one of each oneof."""
    fields = {}
    for field in kind.DESCRIPTOR.fields:
        oneof = field.containing_oneof
        if oneof and field is not oneof.fields[oneof_choice % len(oneof.fields)]:
            continue
        if field.message_type and field.message_type.GetOptions().map_entry:
            fields[field.name] = {"b": "1", "a": ""}
            continue
        if field.message_type:
            value = filled(GetMessageClass(field.message_type), number, oneof_choice)
        else:
            texts = {field.TYPE_STRING: "é" * number, field.TYPE_BYTES: b"\xff" * number}
            value = (texts | {field.TYPE_BOOL: number > 0}).get(field.type, number)
        fields[field.name] = [value, value] if field.is_repeated else value
    return kind(**fields)


def with_fractions(value):
    """In our form a time on the whole second has its fraction."""
    if isinstance(value, dict):
        return {key: with_fractions(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(with_fractions, value))
    return "1970-01-01T00:00:00.000Z" if value == "1970-01-01T00:00:00Z" else value


def without_unset(value, kind):
    """Our form leaves out the defaults of the fields that released logs lack."""
    if isinstance(value, list):
        return [without_unset(each, kind) for each in value]
    if not isinstance(value, dict) or kind.GetOptions().map_entry:
        return value
    return {
        key: without_unset(each, kind.fields_by_name[key].message_type)
        for key, each in value.items()
        if each or key not in ONLY_IF_SET.get(kind.name, ())
    }


@pytest.mark.parametrize("number", [0, 1, 99], ids=["defaults", "known", "unknown enums"])
def test_every_message_has_protobufs_json_form(number):
    assert len(KINDS) > 40
    for kind in KINDS:
        for message in (kind(), *(filled(kind, number, choice) for choice in range(9))):
            theirs = MessageToDict(
                message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
            )
            assert to_dict(message) == without_unset(with_fractions(theirs), kind.DESCRIPTOR)


def test_a_released_log_has_the_very_json_that_it_was_exported_with():
    packed = (ROOT / "tests/fixtures/format-3/log.jsonl.xz").read_bytes()
    lines = lzma.decompress(packed).decode().splitlines()
    assert [to_line(to_dict(ParseDict(json.loads(line), Event()))) for line in lines] == lines


def test_a_time_on_the_whole_second_keeps_its_fraction():
    event = Event(at={"seconds": 60})
    assert to_dict(event)["at"] == "1970-01-01T00:01:00.000Z"
    assert ParseDict(to_dict(event), Event()) == event
