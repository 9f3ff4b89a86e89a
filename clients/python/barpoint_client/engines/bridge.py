"""An engine as a Program, for whatever reaches its referee over gRPC, and for `ask`."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines.engine import Engine, say
from barpoint_client.engines.json_lines import write_message
from barpoint_client.engines.pipes import EngineError, Log, seconds_past_due
from barpoint_client.program import Bot, NoAnswerError, Program, Returned

T = TypeVar("T")


class Bridge(Program):
    """One engine, which plays one match after another. Its pipes are on a thread's event loop."""

    def __init__(self, start: Callable[[Log], Coroutine[Any, Any, Engine]]) -> None:
        """`start` gives a greeted engine, each time that one is needed."""
        self.hello = play_pb2.Hello()
        self.engine: Engine | None = None
        self._start = start
        self._events_told = 0  # since the last prompt
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    @property
    def prepared(self) -> bool:
        return self.engine is not None

    def prepare(self) -> None:
        if not self.engine or self.engine.pipes.exited.done():
            self._discard()
            self.engine = self._wait_for(self._start(_to_stderr))
            self.hello = self.engine.hello

    def close(self) -> bool:
        if self._loop.is_closed():
            return True
        exited = not self.engine or self._wait_for(self.engine.finish())
        self._discard()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        return exited

    def new_bot(self) -> Bot:
        return _EngineBot(self)

    def tell(self, events: list[event_pb2.Event], told: Engine | None) -> Engine | None:
        """Send a match's newest event, or all of them if `told` is an engine since replaced."""
        if self.engine:
            for event in events[-1:] if told is self.engine else events:
                self._loop.call_soon_threadsafe(self.engine.tell, event)
                self._events_told += 1
        return self.engine

    def ask(self, prompt: play_pb2.Prompt) -> play_pb2.Answer:
        if self.engine is None:
            raise NoAnswerError
        told, self._events_told = self._events_told, 0
        seconds = prompt.time_left_ms / 1000 + seconds_past_due(prompt, told)
        asking = asyncio.wait_for(
            self.engine.ask(_Received(prompt)), seconds if prompt.time_left_ms else None
        )
        try:
            answer = self._wait_for(asking)
        except EngineError as error:
            say(_to_stderr, str(error))
            answer = play_pb2.Answer(failure=str(error))
        except TimeoutError:
            self._discard()  # or its late line would answer the next prompt
            raise NoAnswerError from None
        if answer.HasField("failure"):
            self._discard()
        return answer

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # after a signal

    def _discard(self) -> None:
        engine, self.engine = self.engine, None
        self._wait_for(_kill(engine))


async def _kill(engine: Engine | None) -> None:
    if engine:
        engine.kill()
    await asyncio.sleep(0)  # in which its pipes close, or those of one that was cancelled


def _to_stderr(output: bytes) -> None:
    print(output.decode(errors="replace"), end="", file=sys.stderr, flush=True)


class _Received:
    """A prompt that came as a message, as a Question."""

    def __init__(self, prompt: play_pb2.Prompt) -> None:
        self.match_id, self.seq = prompt.match_id, prompt.seq
        self.action_count = prompt.action_count
        self.time_left_ms, self.has_bank = prompt.time_left_ms, prompt.clock.bank_ms > 0
        self._prompt = prompt

    def message(self) -> play_pb2.Prompt:
        return self._prompt

    def json_line(self) -> str:
        return write_message("prompt", self._prompt)


class _EngineBot:
    """One match of an engine. It keeps the events, in case the engine is replaced during it."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._events: list[event_pb2.Event] = []
        self._told: Engine | None = None

    def on_event(self, event: event_pb2.Event) -> None:
        self._events.append(event)
        self._told = self._bridge.tell(self._events, self._told)

    def choose(self, prompt: play_pb2.Prompt) -> Returned:
        if self._told is not self._bridge.engine:
            self._told = self._bridge.tell(self._events, self._told)
        return self._bridge.ask(prompt)
