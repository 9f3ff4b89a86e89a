"""Many bots in one process. Each has its own connection, and always seeks the same opponent."""

import asyncio
import contextlib
import itertools
import random
import time
from dataclasses import replace

import grpc

from barpoint.v1 import play_pb2, play_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_referee.rules.variants import VARIANTS
from barpoint_server.support.tasks import background

_PATIENCE = 600  # seconds before a wait fails
_ENDLESS = 2**31
_CUT = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)


class Crowd:
    """The bots' habits, and all that they have seen."""

    def __init__(self, address, bots, *, think_seconds, resign_chance, capacity=1, tokens=None):
        """A bot plays at random, after a wait of `think_seconds` on average.

        Bots with `tokens` have those names, and seek nothing.
        """
        self.tokens = tokens or {}
        self.endpoint = Endpoint(address)
        self.think_seconds = think_seconds
        self.resign_chance = resign_chance
        self.capacity = capacity
        self.bots = [Bot(self, number) for number in range(bots // 2 * 2)]
        self.connected = set()
        self.welcomes = 0
        self.answers = 0
        self.ended = set()
        self.seen = {}  # the fingerprint of each event, by match id and seq
        self.changed = set()  # the events that were told in two different ways

    def playing(self):
        return background(*(bot.run() for bot in self.bots))

    def move_to(self, address):
        self.endpoint = Endpoint(address)
        for bot in self.bots:
            bot.hang_up()

    def all_are_playing(self):
        return len(self.connected) == len(self.bots) and all(bot.has_played for bot in self.bots)

    def see(self, event):
        key, mark = (event.match_id, event.seq), fingerprint(event)
        if self.seen.setdefault(key, mark) != mark:
            self.changed.add(key)
        if event.HasField("match_ended"):
            self.ended.add(event.match_id)


class Bot:
    def __init__(self, crowd, number):
        self.name = list(crowd.tokens)[number] if crowd.tokens else f"bot-{number}"
        self.has_played = False  # whether its present stream has been told of a match
        self.answers = 0
        self._crowd = crowd
        self._opponent = f"bot-{number ^ 1}"
        self._variant = list(VARIANTS)[number // 2 % len(VARIANTS)]
        self._hang_up = lambda: None

    def hang_up(self):
        """Drop the connection in the middle of play. The bot then makes another."""
        self._crowd.connected.discard(self)
        self._hang_up()

    async def run(self):
        for attempt in itertools.count():
            async with self._crowd.endpoint.aio_channel() as channel:
                # It comes back as the same instance and as a new one, by turns.
                await self._play(channel, instance=str(attempt // 2))

    async def _play(self, channel, instance):
        crowd, frames = self._crowd, asyncio.Queue()
        hello = play_pb2.Hello(
            name=self.name, instance=instance, capacity=crowd.capacity, events=True
        )
        seek = play_pb2.Seek(variant=self._variant, opponent=self._opponent, matches=_ENDLESS)
        frames.put_nowait(play_pb2.PlayRequest(hello=hello, seeks=[] if crowd.tokens else [seek]))
        metadata = replace(crowd.endpoint, token=crowd.tokens.get(self.name, "")).metadata
        call = play_pb2_grpc.PlayServiceStub(channel).Play(wait_for_ready=True, metadata=metadata)
        self._hang_up = call.cancel
        writing = asyncio.create_task(_write(call, frames))
        try:
            async for frame in call:
                self._take(frame, frames.put_nowait)
        except grpc.aio.AioRpcError as error:
            # If a write is the first to meet the cut, grpc.aio makes up a status of its own.
            if error.code() not in _CUT and "execute_batch" not in error.debug_error_string():
                raise
        except asyncio.CancelledError:
            if asyncio.current_task().cancelling():  # or else it only hung up
                raise
        finally:
            writing.cancel()
            crowd.connected.discard(self)
            self.has_played = False

    def _take(self, frame, send):
        crowd = self._crowd
        if frame.HasField("welcome"):
            crowd.connected.add(self)
            crowd.welcomes += 1
        for event in frame.events:
            self.has_played = True
            crowd.see(event)
        if frame.prompts:
            reply = play_pb2.PlayRequest(answers=map(self._answer, frame.prompts))
            wait = random.uniform(0, 2 * crowd.think_seconds)
            asyncio.get_running_loop().call_later(wait, send, reply)

    def _answer(self, prompt):
        self.answers += 1
        self._crowd.answers += 1
        resigns = random.random() < self._crowd.resign_chance
        action = "resign" if resigns else random.choice(prompt.actions)
        return play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq, action=action)


async def _write(call, frames):
    # The reader learns why the stream has ended.
    with contextlib.suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):
        while True:
            await call.write(await frames.get())


def clock_for(think_seconds):
    """Three times the longest that a bot thinks, and no less than the server's default."""
    return f"move={max(10, 6 * think_seconds)}s"


def fingerprint(event):
    return hash(event.SerializeToString(deterministic=True))


async def until(condition, what):
    give_up_at = time.monotonic() + _PATIENCE
    while not condition():
        assert time.monotonic() < give_up_at, f"gave up waiting for {what}"
        await asyncio.sleep(0.02)
