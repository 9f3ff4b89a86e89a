"""A bot on a second kind of connection: two queues in the referee's own process."""

import asyncio

from barpoint.v1 import play_pb2
from barpoint_server.live.connection import DuplexConnection, play
from barpoint_server.live.stream import Stream


class QueueBot(DuplexConnection):
    """It answers each prompt with the fields that `choose` gives, or not at all for None."""

    def __init__(self, name, choose, **hello):
        self.events, self.prompts, self.rejections = [], [], []
        self.end = None  # of its stream
        self.reading = asyncio.Event()
        self.reading.set()
        self._hello = play_pb2.Hello(name=name, **hello)
        self._choose = choose
        self._outbox = asyncio.Queue()
        self.put(play_pb2.PlayRequest(hello=self._hello))

    @property
    def endings(self):
        return [event.match_ended for event in self.events if event.HasField("match_ended")]

    def put(self, frame):
        """Send a frame, or None to close the sending half. Call on the referee's event loop."""
        self._outbox.put_nowait(frame)

    async def play_on(self, referee):
        self.end = await play(self, Stream(self._hello.name, self._hello), referee)

    async def receive(self):
        return await self._outbox.get()

    async def send(self, frame):
        await self.reading.wait()
        response = play_pb2.PlayResponse.FromString(frame.encode())
        self.events += response.events
        self.rejections += response.rejections
        for prompt in response.prompts:
            self.prompts.append(prompt)
            if fields := self._choose(prompt):
                answer = play_pb2.Answer(match_id=prompt.match_id, seq=prompt.seq, **fields)
                self.put(play_pb2.PlayRequest(answers=[answer]))
