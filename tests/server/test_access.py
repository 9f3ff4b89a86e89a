"""Admitting a crowd."""

import asyncio

from barpoint.v1 import play_pb2
from barpoint_server.live.fair_time import FairTime
from barpoint_server.live.lobby import Lobby
from barpoint_server.services.access import Access
from barpoint_server.services.address import ANY_LOOPBACK_PORT
from barpoint_server.services.door import Door
from barpoint_server.store.database import Database
from barpoint_server.store.entrants import Entrants


def test_bots_that_come_together_get_in_within_one_turn_of_the_event_loop(tmp_path):
    async def first_admitted(entrants):
        access = Access(entrants, Lobby(FairTime()), Door(ANY_LOOPBACK_PORT), "", set)
        hellos = [play_pb2.Hello(name=f"bot-{number}") for number in range(100)]
        callers = [asyncio.create_task(access.admit("", hello)) for hello in hellos]
        admitted, _ = await asyncio.wait(callers, return_when=asyncio.FIRST_COMPLETED)
        return [caller.result() for caller in admitted]

    with Database(str(tmp_path / "store.db"), create=True, durable=False) as database:
        assert len(asyncio.run(first_admitted(Entrants(database)))) == 100
