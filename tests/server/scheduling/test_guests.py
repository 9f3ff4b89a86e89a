"""Guests' matches on a referee in this process, against bots on queues."""

import contextlib
import os

import pytest

from barpoint.v1 import game_pb2, guest_pb2, guest_pb2_grpc, match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_referee.errors import InputError
from barpoint_referee.match.clock import read_clock
from barpoint_referee.match.replay import replay
from barpoint_referee.match.terms import Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_server.bots import launcher, supervisor
from barpoint_server.rpc import guests as service
from barpoint_server.scheduling import guests
from barpoint_server.scheduling.guests import Opponent
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.vouching import VISITOR, vouch
from tests.support.commands import PATIENCE, wait_until
from tests.support.host import refused
from tests.support.local_referee import LocalReferee, ending, round_trip

TERMS = Terms(make_variant("grasshopper"), clock=read_clock("move=2s"), max_decisions=4)


class Contest:
    """It offers the bot `owls`, which connects, and `foxes`, which does not start."""

    def __init__(self):
        self.referee, self.in_the_way = None, ""

    def listed(self):
        async def prepare(_):
            raise InputError("KeyError: 'our opening book'")

        connected = self.referee.core.lobby.streams("owls")
        return [
            Opponent("foxes", "team", TERMS, prepare),
            *(Opponent("owls", "team", TERMS, stream=stream) for stream in connected),
        ]

    async def obstacle(self, _):
        return self.in_the_way

    def core(self):
        return contextlib.nullcontext()


@pytest.fixture
def contest():
    return Contest()


@pytest.fixture
def referee(tmp_path, contest, request):
    with LocalReferee(tmp_path, contest=contest, private=hasattr(request, "param")) as made:
        contest.referee = made
        yield made


def create(referee, opponent="owls", token="", address="here", key=None, **fields):
    request = guest_pb2.CreateGuestMatchRequest(
        opponent=opponent, **{"variant": "grasshopper", **fields}
    )
    endpoint = Endpoint(referee.address, token)
    told = VISITOR, vouch(referee.server.access.page_key if key is None else key, address)
    with endpoint.channel() as channel:
        call = guest_pb2_grpc.GuestServiceStub(channel).CreateGuestMatch
        return call(request, PATIENCE, [*(endpoint.metadata or ()), told])


def sit(referee, opponent="owls", **fields):
    made = create(referee, opponent, **fields)
    return made, referee.connect("ignored", token=made.token)


def end_of(referee, made):
    return wait_until(lambda: referee.log(made.match_id, "match_ended"), "the end")[0]


def first_action(_):
    return {"index": 0}


def test_each_seat_keeps_its_own_clock(referee):
    owls = referee.plug_in("owls", lambda prompt: None if len(owls.prompts) > 1 else {"index": 0})
    made, guest = sit(referee)
    while len(owls.prompts) < 2:
        wait_until(lambda: len(owls.prompts) == 2 or guest.prompts)
        if guest.prompts:
            prompt = guest.prompts.pop()
            assert prompt.clock.move_ms == guests.GUEST_CLOCK.move_ms
            referee.advance(60_000)
            guest.answer(prompt)
    assert {(prompt.clock.move_ms, prompt.time_left_ms) for prompt in owls.prompts} == {
        (2000, 2000)
    }
    referee.advance(5000)
    ended = ending(guest)
    assert (ended.ending, ended.result) == (game_pb2.ENDING_TIMEOUT, game_pb2.RESULT_WIN_SEAT_0)
    assert replay(referee.log(made.match_id)).lineup.guest


def test_a_guest_gets_no_other_match_and_no_second_stream(referee):
    referee.plug_in("owls", first_action)
    made, first = sit(referee)
    first.next_prompt()
    second = referee.connect("another", token=made.token, instance="other", capacity=9)
    first.wait_for(lambda: first.status)
    assert (second.welcome.name, referee.count_streams(made.name)) == (made.name, 1)

    ann = referee.connect("ann")
    second.seek("grasshopper"), ann.seek("grasshopper"), ann.seek("grasshopper", made.name)
    round_trip(second), round_trip(ann)
    assert referee.call(lambda: list(referee.core.matches)) == [made.match_id]
    assert second.play_out()[0].match_ended.ending == game_pb2.ENDING_MAX_DECISIONS
    second.wait_for(lambda: second.status)
    assert referee.connect("", token=made.token).status[0].name == "UNAUTHENTICATED"


@pytest.mark.parametrize("referee", ["private"], indirect=True)
def test_a_guests_token_does_not_open_a_private_server(referee):
    """Or a revoked team could stay for good, by asking for each guest with the last."""
    (team,) = Tokens(referee.database).add(["hares"])
    made = create(referee, "random", team.token)
    with refused("UNAUTHENTICATED", "not valid"):
        create(referee, "random", made.token)
    endpoint = Endpoint(referee.address, made.token)
    with endpoint.channel() as channel, refused("UNAUTHENTICATED", "not valid"):
        call = match_pb2_grpc.MatchServiceStub(channel).ListMatches
        call(match_pb2.ListMatchesRequest(), PATIENCE, endpoint.metadata)


def test_each_limit_says_what_to_do_and_an_ended_match_frees_its_place(referee, monkeypatch):
    for name, most in {"MOST_AT_ONCE": 4, "MOST_FROM_ONE_ADDRESS": 2, "MOST_SANDBOXES": 1}.items():
        monkeypatch.setattr(guests, name, most)
    monkeypatch.setattr(guests, "_HELLO_SECONDS", 10 * PATIENCE)
    first = create(referee, "foxes")
    with refused("RESOURCE_EXHAUSTED", "or play a built-in bot"):
        create(referee, "foxes", address="there")
    create(referee, "random")
    with refused("RESOURCE_EXHAUSTED", "from your address"):
        create(referee, "random")
    create(referee, "random", address="there"), create(referee, "random", address="there")
    with refused("RESOURCE_EXHAUSTED", "4 guests are playing, which is the limit"):
        create(referee, "random", address="yonder")

    referee.call(lambda: referee.core.abort(referee.core.matches[first.match_id], "the host"))
    wait_until(lambda: referee.call(lambda: first.token not in referee.core.processes))
    create(referee, "foxes")


def test_only_the_page_can_say_where_a_guest_comes_from(referee, monkeypatch):
    monkeypatch.setattr(service, "_MATCHES_A_MINUTE", 1)
    create(referee, "random", address="one", key="forged")
    for key in ("forged", ""):
        with refused("RESOURCE_EXHAUSTED", "too many guests' matches"):
            create(referee, "random", address="two", key=key)
    create(referee, "random", address="two")


def test_a_match_that_cannot_be_is_refused_and_leaves_nothing(referee):
    for code, words, fields in [
        ("FAILED_PRECONDITION", "no bot named 'owls'", {"opponent": "owls"}),
        ("INVALID_ARGUMENT", "plays only grasshopper", {"variant": "backgammon"}),
        ("INVALID_ARGUMENT", "chess", {"variant": "chess"}),
        ("INVALID_ARGUMENT", "points", {"points": 8}),
    ]:
        with refused(code, words):
            create(referee, **{"opponent": " FOXES", **fields})
    assert referee.call(lambda: (referee.core.matches, referee.core.processes)) == ({}, {})


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux has affinities")
def test_a_built_in_opponent_keeps_to_the_servers_core(referee, monkeypatch):
    def launch(*arguments, **options):
        children.append(launcher.launch(*arguments, **options))
        return children[-1]

    children, core = [], max(os.sched_getaffinity(0))
    monkeypatch.setattr(supervisor, "launch", launch)
    monkeypatch.setattr(supervisor.CORES, "only", core)
    _, guest = sit(referee, "random")
    guest.next_prompt()
    assert [os.sched_getaffinity(child.process.pid) for child in children] == [{core}]


def test_a_guest_who_never_comes_is_given_up(referee, monkeypatch):
    monkeypatch.setattr(guests, "_HELLO_SECONDS", 0.01)
    made = create(referee, "random")
    ended = end_of(referee, made)
    assert (ended.ending, "did not come" in str(ended)) == (game_pb2.ENDING_ABORTED, True)
    assert referee.connect("", token=made.token).status[0].name == "UNAUTHENTICATED"


def test_why_a_teams_bot_did_not_start_is_not_for_the_guest(referee):
    made, _ = sit(referee, "foxes")
    assert "foxes could not be started" in str(end_of(referee, made))
    assert "opening book" not in str(referee.log(made.match_id))


def test_the_final_aborts_a_guests_match_and_refuses_more(referee, contest, monkeypatch):
    monkeypatch.setattr(guests, "_CHECK_SECONDS", 0.01)
    referee.plug_in("owls", first_action)
    _, guest = sit(referee)
    guest.next_prompt()
    contest.in_the_way = "the final is being played"
    assert "the final is being played" in ending(guest).detail
    with refused("FAILED_PRECONDITION", "the final is being played"):
        create(referee, "random")
