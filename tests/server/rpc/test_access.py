"""Admitting a crowd, and who may have a name."""

import asyncio
from types import SimpleNamespace

import grpc
import pytest

from barpoint_server.live.referee import Referee
from barpoint_server.rpc.access import Access
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import Tokens
from barpoint_server.support.listening import ListenConfig
from tests.support.local_referee import LocalReferee, round_trip


def test_bots_that_come_together_get_in_within_one_turn_of_the_event_loop(tmp_path):
    async def first_admitted(database):
        referee = Referee(database, served=False)
        access = Access(referee, ListenConfig(), "", set)
        guest = SimpleNamespace(invocation_metadata=tuple)
        callers = [asyncio.create_task(access.check_player(guest)) for _ in range(100)]
        async with referee.running():
            admitted, _ = await asyncio.wait(callers, return_when=asyncio.FIRST_COMPLETED)
        return [caller.result() for caller in admitted]

    with Database(str(tmp_path / "store.db"), create=True, durable=False) as database:
        assert len(asyncio.run(first_admitted(database))) == 100


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as made:
        yield made


def refusal(bot):
    code, details = bot.wait_for(lambda: bot.status)
    assert code == grpc.StatusCode.UNAUTHENTICATED
    return details


def test_a_guest_cannot_take_a_name_like_another_bots(referee):
    Tokens(referee.database).add(["owls"])
    referee.admit("greedy")
    referee.connect("team b")

    assert refusal(referee.connect("Owls")) == (
        "the name 'Owls' is taken, as it is too like 'owls': give its token, or choose another"
    )
    assert "too like 'greedy'" in refusal(referee.connect("greedy "))
    assert "too like 'team b'" in refusal(referee.connect("Team \u200d B"))
    assert referee.connect("team b", instance="second").welcome


def test_a_guests_name_is_held_for_as_long_as_it_is_connected_or_has_a_seat(referee):
    referee.cut(referee.connect("cy"))
    assert referee.connect("Cy").welcome

    ann, _, _ = referee.begin()
    referee.cut(ann)
    referee.create("dee", "eve")

    assert "too like 'ann'" in refusal(referee.connect("Ann"))
    assert "too like 'eve'" in refusal(referee.connect("EVE"))
    assert referee.connect("ann").welcome.match_ids


def test_a_guest_is_cut_when_the_host_takes_a_name_like_its_own(referee):
    owls, mine, other = (referee.connect(name) for name in ("Owls", "Mine", "other"))

    Tokens(referee.database).add(["owls"])
    referee.admit("mine")

    assert "too like 'owls'" in refusal(owls)
    assert "too like 'mine'" in refusal(mine)
    round_trip(other)


def test_names_in_use_outlast_a_crowd_of_names_that_are_not(referee):
    referee.connect("ann")
    guests = referee.server.access.guests

    referee.call(lambda: [guests.add(f"gone-{number}") for number in range(5000)])

    assert "too like 'ann'" in refusal(referee.connect("Ann"))
    assert len(guests._spellings) <= 1024
