import stat

import pytest

from barpoint.v1 import admin_pb2, game_pb2
from barpoint_server.store.tokens import load_admin_token
from tests.support.commands import PATIENCE
from tests.support.host import create_request, hosting, new_name, refused


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with hosting(tmp_path_factory.mktemp("admin")) as made:
        yield made


def test_a_match_has_the_terms_that_were_asked_for(host):
    terms = {"variant": "acey-deucey", "points": 5, "illegal_limit": 7, "random_opening": 2}
    terms["max_decisions"] = 0
    started = host.create(["ann", "bob"], clock="move=3s", **terms).started
    assert {name: getattr(started, name) for name in terms} == terms
    assert (started.bots, started.clock.move_ms) == (["ann", "bob"], 3000)


def test_terms_that_are_left_out_take_their_defaults(host):
    started = host.create(clock="").started
    assert (started.clock.move_ms, started.illegal_limit, started.points) == (10_000, 3, 0)
    assert started.max_decisions == 2000


def test_a_bot_cannot_play_a_name_that_people_take_for_its_own(host):
    with refused("INVALID_ARGUMENT", "cannot play itself"):
        host.create(["owls", "Owls"])


def test_only_a_seed_repeats_the_dice(host):
    a, b, *others = (host.create(seed=s).started.dice_commitment for s in ("x", "x", "y", "", ""))
    assert a == b
    assert len({a, *others}) == 4


def test_a_retry_returns_the_same_match_even_after_its_end(host):
    first = host.create(request_id="again")
    assert host.create(first.started.bots, request_id="again") == first
    ended = host.abort(first.match_id)
    assert host.create(first.started.bots, request_id="again") == ended
    assert host.ids(bot=first.started.bots[0]) == [first.match_id]


def test_retries_that_overlap_make_one_match(host):
    request = create_request(request_id="at once")
    calls = [host.admin.CreateMatch.future(request, PATIENCE, **host.as_admin) for _ in range(20)]
    (match_id,) = {call.result().match.match_id for call in calls}
    assert host.ids(bot=request.bots[0]) == [match_id]
    assert [line["match"] for line in host.log() if line.get("bots") == request.bots] == [match_id]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"variant": "chess"}, "choose from"),
        ({"rules": {"colour": "red"}}, "colour"),
        ({"clock": "soon"}, "soon"),
        ({"bots": ["ann"]}, "two bots, not 1"),
        ({"bots": ["ann", "ann"]}, "cannot play itself"),
        ({"bots": ["ann", " "]}, "needs a name"),
        ({"bots": ["ann", "b" * 41]}, "over 40 characters"),
        ({"points": 2**32 - 1}, "points must be"),
        ({"illegal_limit": 101}, "illegal limit must be"),
        ({"random_opening": 101}, "random opening must be"),
        ({"request_id": "r" * 257}, "over 256 bytes"),
    ],
)
def test_bad_terms_are_refused_and_make_no_match(host, fields, words):
    newest = host.ids(page_size=1)
    with refused("INVALID_ARGUMENT", words):
        host.create(**fields)
    assert host.ids(page_size=1) == newest


def test_built_in_bots_start_when_a_match_needs_them(host):
    *_, last = host.watch(host.create(["random", "greedy"]).match_id)
    assert last.match_ended.ending == game_pb2.ENDING_NORMAL


def test_an_abort_voids_the_match_tells_its_bots_and_is_safe_to_repeat(host, connect):
    match_id, *bots = host.begin(connect)
    match = host.abort(match_id, "fire drill")
    ended = match.ended
    assert (ended.result, ended.ending) == (game_pb2.RESULT_VOID, game_pb2.ENDING_ABORTED)
    assert ended.detail == "fire drill"
    for bot in bots:
        assert bot.wait_for(lambda bot=bot: bot.endings)[0].match_ended == ended
    assert host.abort(match_id, "another reason") == match


def test_a_match_aborted_before_its_bots_came_is_never_seated(host, connect):
    bots = [new_name(), new_name()]
    host.abort(host.create(bots).match_id)
    match_id, first, _ = host.begin(connect, bots)
    assert first.next_prompt().match_id == match_id


def test_an_abort_cannot_change_a_result(host, connect):
    match_id, first, _ = host.begin(connect)
    first.answer(first.next_prompt(), action="resign")
    first.play_out()
    with refused("FAILED_PRECONDITION", "has ended"):
        host.abort(match_id)
    assert host.get(match_id).ended.ending == game_pb2.ENDING_RESIGNED


def test_a_bad_abort_is_refused(host):
    with refused("NOT_FOUND", "there is no match"):
        host.abort("nothing")
    with refused("INVALID_ARGUMENT", "over 1024 bytes"):
        host.abort(host.create().match_id, "é" * 513)


@pytest.mark.parametrize("header", [None, "Bearer ", "Bearer wrong", "Bearer {}x", "Basic {}"])
def test_every_call_needs_the_admin_token(host, header):
    match_id = host.create().match_id
    metadata = [("authorization", header.format(host.token))] if header else []
    with refused("UNAUTHENTICATED", ""):
        host.admin.CreateMatch(create_request(), PATIENCE, metadata)
    with refused("UNAUTHENTICATED", ""):
        host.admin.AbortMatch(admin_pb2.AbortMatchRequest(match_id=match_id), PATIENCE, metadata)
    assert host.ids(page_size=1, unfinished=True) == [match_id]


def test_only_its_owner_can_read_the_admin_token(host):
    assert stat.S_IMODE((host.shell.folder / "barpoint.db.admin-token").stat().st_mode) == 0o600


def test_an_empty_token_file_is_made_private_and_filled_once(tmp_path):
    path = tmp_path / "token"
    path.touch()
    path.chmod(0o644)
    token = load_admin_token(path)
    assert len(token) > 40
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert load_admin_token(path) == token
