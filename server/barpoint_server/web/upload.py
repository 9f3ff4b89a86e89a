"""One upload, on its way from a visitor to the referee."""

import asyncio
import queue
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from barpoint.v1.contest_pb2 import SubmitRequest


class Upload:
    """It goes by gRPC's blocking API, in that one's thread.

    With grpc.aio, a write that crosses the referee's refusal puts its own error in place of that.
    """

    def __init__(
        self, submit: Callable[[Iterator[SubmitRequest]], Any], first: SubmitRequest
    ) -> None:
        """`submit` begins the call, and gives its future."""
        self._loop = asyncio.get_running_loop()
        self.answered = self._loop.create_future()
        self._has_room = asyncio.Event()
        self._waiting = queue.SimpleQueue[SubmitRequest | None]()
        self._waiting.put(first)
        self.call = submit(self._requests())
        self.call.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._note_answer))

    async def send(self, parts: AsyncIterator[bytes]) -> None:
        """Those that come after the answer are read, and dropped."""
        async for part in parts:
            await self._has_room.wait()
            if not self.answered.done():
                self._has_room.clear()
                self._waiting.put(SubmitRequest(data=part))
        self._waiting.put(None)

    def close(self) -> None:
        self.call.cancel()
        self._waiting.put(None)

    def _requests(self) -> Iterator[SubmitRequest]:
        while (request := self._waiting.get()) is not None:
            self._loop.call_soon_threadsafe(self._has_room.set)
            yield request

    def _note_answer(self) -> None:
        self.answered.set_result(None)
        self._has_room.set()
