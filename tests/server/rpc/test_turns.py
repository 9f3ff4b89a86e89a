"""Costly work is shared among callers, and leaves the event loop to others."""

import asyncio

from barpoint_server.rpc.turns import Turns


def test_a_caller_with_many_calls_has_one_place_in_the_queue():
    async def order():
        turns, done = Turns(), []

        async def send(name, size):
            await turns.caller(name).wait(size)
            done.append(name)

        crowd = [send("crowd", 2**20) for _ in range(3)]
        await asyncio.gather(*crowd, send("one", 2**16))
        return done

    assert asyncio.run(order()) == ["one", "crowd", "crowd", "crowd"]


def test_the_event_loop_runs_between_the_turns_of_many_callers():
    async def done_at_once():
        turns = Turns()
        waits = [asyncio.create_task(turns.caller(name).wait(2**18)) for name in range(12)]
        done, _ = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        return len(done)

    assert asyncio.run(done_at_once()) < 12
