"""An engine: a process that plays one match at a time over its stdin and stdout."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, Self

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.engines.pipes import Log, Pipes
from barpoint_client.processes import PIPE, Child, Command, File, engine_environment

_EXIT_SECONDS = 1.5  # within the 3 s that a supervisor allows


class Question(Protocol):
    """A prompt, which is put into a form only when that is wanted."""

    match_id: str
    seq: int
    action_count: int
    time_left_ms: int
    has_bank: bool

    def message(self) -> play_pb2.Prompt: ...

    def json_line(self) -> str: ...


class Engine(ABC):
    """The exchange with one such process. Its methods raise EngineError if that cannot go on."""

    WHO = "the engine"  # as errors name it

    hello: play_pb2.Hello  # once it is greeted

    def __init__(self, pipes: Pipes) -> None:
        self.pipes = pipes
        self.ended_for: asyncio.Future[str] = asyncio.Future()  # set if it is killed for a fault

    async def greeted(self, name: str) -> Self:
        """Wait until it is ready to play. If it never is, it is killed."""
        try:
            self.hello = await self._greet(name)
        except BaseException:
            self.kill()
            raise
        return self

    @abstractmethod
    async def _greet(self, name: str) -> play_pb2.Hello:
        """What it asks for."""

    @abstractmethod
    def tell(self, event: event_pb2.Event) -> None:
        """Give it at least the first and the last event of each match."""

    @abstractmethod
    async def ask(self, prompt: Question) -> play_pb2.Answer:
        """Its choice, however long that takes."""

    async def finish(self) -> bool:
        """Tell it to exit, and say whether it did."""
        self.pipes.close_input()
        return await self.pipes.exits_within(_EXIT_SECONDS)

    def kill(self) -> None:
        self.pipes.kill()


async def start_engine(
    kind: type[Engine],
    command: Command,
    name: str,
    log: Log,
    stderr: File = None,
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> Engine:
    """A greeted engine, with the host's rights."""
    environment = {**engine_environment(name), **(variables or {})}
    child = Child(command, folder=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=stderr)
    return await kind(await Pipes.open(child, log, kind.WHO)).greeted(name)


def say(log: Log, text: str) -> None:
    """Tell an engine's author."""
    log(f"barpoint: {text}\n".encode(errors="backslashreplace"))
