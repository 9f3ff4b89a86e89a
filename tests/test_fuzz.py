"""Our readers, given damaged input, raise only the errors that they document."""

import contextlib
import copy
import itertools
import json
import random

import grpc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from barpoint.v1 import play_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee.errors import ActionError, InputError
from barpoint_referee.match.chance import Chance
from barpoint_referee.match.clock import read_clock, read_duration
from barpoint_referee.match.replay import LogError, replay
from barpoint_referee.rules.notation import read_dice
from barpoint_referee.rules.variants import VARIANTS, make_variant
from barpoint_referee.text.decisions import decision_rows
from barpoint_referee.text.json_form import to_dict
from barpoint_server.files.jsonl import read_logs
from barpoint_server.files.logs import logs_in
from barpoint_server.files.mat import write_mat
from barpoint_server.files.roster import read_roster
from barpoint_server.files.scenes import scenes, write_text
from barpoint_server.files.tournament_file import read_tournament_file
from barpoint_server.verify.verdict import verify_logs
from tests.referee.match.driver import Table
from tests.support.commands import PATIENCE
from tests.support.effort import EFFORT
from tests.support.local_referee import LocalReferee
from tests.support.mat_samples import GALAXY, GNUBG, STUDIO, XG

AWKWARD = [
    *"0123456789 ,;:|/*()=-+.\"'[]{}#\\\t\r\n\0\ufeff\u00b2\u0663\u0130\u2028",
    *("9" * 30, "9" * 5000, "1e999", "nan", "-1", "bar", "off", "in", "XGID=", "[" * 2000),
]
MAT_WORDS = ["Wins 1", "Losses 2", "Doubles", "Takes", "Drops", "21:", "\nGame 2\n", " " * 30]
NUMBERS = [-1, 0, 1, 2, 3, 7, 25, 99, 2**31 - 1, 2**32 - 1, 2**64]
VALUES = st.sampled_from(
    [*NUMBERS, 1.5, True, None, "", "x", "\0", "\ud800", [], [0], [7, 7, 7], ["x"], {}, {"x": "y"}]
)


# Not st.text, which takes seconds to build its tables in a new clone.
CHARACTERS = st.integers(0, 0xD7FF).map(chr) | st.integers(0xE000, 0x10FFFF).map(chr)
ANY_TEXT = st.lists(st.integers(0, 127).map(chr) | CHARACTERS, max_size=2).map("".join)
BYTE_CHANGES = st.tuples(st.integers(0, 63), st.binary(min_size=1, max_size=1))


def examples(count):
    return settings(max_examples=count * EFFORT)


@st.composite
def damaged(draw, originals, pieces=None):
    """Good input with a few edits, which reaches further into a reader than noise does."""
    text = draw(st.sampled_from(originals))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        piece = draw(st.sampled_from(AWKWARD) | ANY_TEXT if pieces is None else pieces)
        text = text[:start] + piece + text[start + draw(st.integers(0, 3)) :]
    return text


@contextlib.contextmanager
def refusing_only_with(kind):
    try:
        yield
    except kind as error:
        message = str(error)
    else:
        return
    assert message.strip()
    assert "\n" not in message


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "input"


@pytest.fixture(scope="module", params=VARIANTS)
def played(request):
    """A short match that ends by resignation, and each of its decisions."""
    rng, decisions = random.Random(1), []
    table = Table(make_variant(request.param), chance=Chance(rng.randbytes(32)))
    for _ in range(12):
        decisions.append(table.match.decision)
        texts = decisions[-1].actions.texts()
        table.play(rng.choice([text for text in texts if text != "drop"]))
    table.play("resign")
    return table, decisions


@examples(50)
@given(st.data())
def test_positions_and_their_ids(played, data):
    table, decisions = played
    variant = table.match.terms.variant
    texts = [variant.notation.write(decision.game.position) for decision in decisions]
    if ids := [text for decision in decisions if (text := variant.write_id(decision.game))]:
        texts = [*texts[:4], *ids[:4], *["XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:5:10"] * 4]
    letters = st.sampled_from([*AWKWARD, *"ABPZabpz"])
    text, dice = data.draw(damaged(texts, letters)), data.draw(st.sampled_from([None, (3, 1)]))
    with refusing_only_with(InputError):
        variant.check(variant.read_game(text, dice).position)


@examples(50)
@given(st.data())
def test_actions(played, data):
    actions = data.draw(st.sampled_from(played[1])).actions
    text = data.draw(damaged(actions.texts()))
    with refusing_only_with(ActionError):
        assert 0 <= actions.find(text) < len(actions)


@examples(100)
@given(damaged(["move=5s", "bank=1m30s,increment=1.5s,lag=0,away=1h", "none", "250ms", "3-1"]))
def test_clocks_and_dice(text):
    for read in (read_clock, read_duration, read_dice):
        with refusing_only_with(InputError):
            read(text)


def fields(value):
    """Every place in a JSON value, as its container and its key."""
    keys = value if isinstance(value, dict) else range(len(value))[:3]
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from fields(value[key])


@examples(50)
@given(st.data())
def test_exported_logs(played, file, data):
    read_every_way(file, damaged_log(data, played[0].log))


@examples(50)
@given(st.data())
def test_imported_logs(file, data):
    file.write_bytes(GNUBG.encode())
    read_every_way(file, damaged_log(data, *logs_in(str(file))))


@examples(100)
@given(damaged([GNUBG, XG, GALAXY, STUDIO], st.sampled_from([*AWKWARD, *MAT_WORDS])))
def test_mat_files(file, text):
    file.write_bytes(text.encode())
    logs = []
    with refusing_only_with((InputError, LogError)):
        logs = list(logs_in(str(file)))
    assert verify_logs(logs, allow_imported=True).ok
    for events in logs:
        for write in (text_with_boards, write_mat, decision_rows):
            list(write(events))


def damaged_log(data, events):
    log = [to_dict(event) for event in events]
    if data.draw(st.booleans()):
        del log[-1]  # with no secret, the log's own dice are believed
    for _ in range(data.draw(st.integers(1, 2))):
        kinds = sorted({tuple(event) for event in log})
        kind = data.draw(st.sampled_from(kinds))
        event = data.draw(st.sampled_from([event for event in log if tuple(event) == kind]))
        container, key = data.draw(st.sampled_from(list(fields(event))))
        numeric = type(container[key]) is int or str(container[key]).isupper()
        container[key] = copy.deepcopy(data.draw(st.sampled_from(NUMBERS) if numeric else VALUES))
    return log


def read_every_way(file, log):
    file.write_text("".join(json.dumps(event) + "\n" for event in log))
    logs = []
    with refusing_only_with(InputError):
        logs = list(read_logs(str(file)))
    assert verify_logs(logs, allow_imported=True).matches == len(logs)
    for events in logs:
        for write in (text_with_boards, lines_to_copy, write_mat):
            with refusing_only_with(InputError):
                "".join(write(events)).encode()


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("game_ended", {"result": "\ud800"}),
        ("game_ended", {"ending": True}),
        ("rolled", {"dice": []}),
        ("acted", {"seat": 3, "cube": 2}),
    ],
)
def test_damage_that_once_raised_other_errors(played, file, kind, change):
    log = [to_dict(event) for event in played[0].log]
    for event in log:
        event.get(kind, {}).update(change)
    read_every_way(file, log)


def text_with_boards(events):
    return write_text(events, boards=True)


def lines_to_copy(events):
    for scene in scenes(events):
        yield from (*scene.position_lines(0), *scene.id_lines())


CUP = {
    "name": '"Cup"',
    "variant": '"backgammon"',
    "format": '"swiss"',
    "matches": "2",
    "clock": '"move=1s"',
    "bots": '{ a = "remote", b = "greedy" }',
}
CUP_KEYS = [*CUP, "rules", "rounds", "points", "seed", "paired", "no_show", "sprt", "concurrency"]
TOML_VALUES = [
    *map(str, NUMBERS),
    *("nan", "inf", "true", '""', '"\\u0000"', '"a\\nb"', "[]", "[[1]]", "[0, inf]", "[1, 1]"),
    *("{}", "{ a = 1 }", '{ "" = "" }', '{ a = "cmd:", b = "gnubg:x" }', "1979-05-27", "9" * 5000),
]


def toml(keys):
    return "".join(f"{key} = {value}\n" for key, value in keys.items())


@examples(120)
@given(
    damaged([toml(CUP)])
    | st.dictionaries(st.sampled_from(CUP_KEYS), st.sampled_from(TOML_VALUES), max_size=2).map(
        lambda changes: toml(CUP | changes)
    )
)
def test_tournament_files(file, text):
    file.write_bytes(text.encode())
    with refusing_only_with(InputError):
        plan, bots = read_tournament_file(str(file))
        assert len(plan.bots) == len(bots) >= 2


ROSTERS = ['Entries\n\nTeam;Contact\nOwls;a@b\n"Zoë; B";c\n', "name\r\nann\r\nbob\r\n"]
ENCODED = [text.encode(form) for text in ROSTERS for form in ("utf-8", "utf-16", "cp1252")]


@examples(100)
@given(damaged(ROSTERS).map(str.encode) | damaged(ENCODED, st.binary(max_size=3)))
def test_rosters(file, content):
    file.write_bytes(content)
    with refusing_only_with(InputError):
        names = read_roster(str(file))
        assert all(names)
        assert len(set(names)) == len(names)


def test_frames(tmp_path):
    """Eve has an open prompt, so that her damaged answers reach the match."""
    codes = grpc.StatusCode
    numbers = itertools.count()

    @examples(40)
    @given(st.data())
    def send(data):
        name = f"eve-{next(numbers)}"
        eve = referee.connect(name)
        match_id = referee.create(name, "bob")
        seq = eve.next_prompt().seq
        hello = play_pb2.Hello(name=name, instance="b", variants=["grasshopper"], capacity=2)
        answer = play_pb2.Answer(match_id="m" * 12, seq=seq, action="in/A1", comment="hello")
        seek = play_pb2.Seek(request_id="s", variant="grasshopper", opponent="ann", matches=2)
        parts = {"hello": hello}, {"answers": [answer]}, {"seeks": [seek]}
        frames = [play_pb2.PlayRequest(**part).SerializeToString() for part in parts]
        victim = data.draw(st.integers(0, 2))
        for place, byte in data.draw(st.lists(BYTE_CHANGES, min_size=1, max_size=2)):
            place %= len(frames[victim])
            frames[victim] = frames[victim][:place] + byte + frames[victim][place + 1 :]
        call = play((f.replace(b"m" * 12, match_id.encode()) for f in frames), timeout=PATIENCE)
        with contextlib.suppress(grpc.RpcError):
            list(call)
        assert call.code() in (codes.OK, codes.INVALID_ARGUMENT), call.details()
        assert replay(referee.log(match_id)).id == match_id
        referee.call(lambda: [core.abort(live, "done") for live in list(core.matches.values())])
        eve.close()

    with LocalReferee(tmp_path) as referee, Endpoint(referee.address).channel() as channel:
        core, play = referee.core, channel.stream_stream("/barpoint.v1.PlayService/Play")
        bob = referee.connect("bob", capacity=1024)
        send()
        assert bob.status is None
