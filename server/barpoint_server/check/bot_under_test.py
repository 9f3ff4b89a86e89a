"""One process of the bot under test, as the scripted referee talks to it."""

import contextlib
import os
import queue
import secrets
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from google.protobuf.message import DecodeError

from barpoint.v1 import event_pb2, play_pb2
from barpoint_client.channel import Endpoint
from barpoint_client.processes import describe_exit
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.version import __version__
from barpoint_server.bots.launcher import launch
from barpoint_server.bots.output import TAIL_BYTES, last_lines
from barpoint_server.check.listener import Call, Listener
from barpoint_server.live.stream import check_hello, variants_of

T = TypeVar("T")
Rewrite = Callable[[play_pb2.PlayResponse], None]

_POLL_SECONDS = 0.05
_DYING_SECONDS = 1  # between the end of a crashed bot's stream and of its process


class FaultError(Exception):
    """The bot did something wrong. Without `advice`, the step's own applies."""

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__(what)
        self.advice = advice


class SlowStartError(FaultError):
    """The bot's process ran out of time before it had made a move."""


class SkipError(Exception):
    """The step cannot run, or does not apply to this bot."""


class BotUnderTest:
    """A started bot with a port of its own. Its methods raise FaultError if it misbehaves."""

    def __init__(self, spec: BotSpec, rewrite: Rewrite | None = None) -> None:
        """`rewrite` changes each frame before it is sent."""
        self.name = spec.name
        self.hello = play_pb2.Hello()
        self.has_moved = False
        self._rewrite = rewrite
        self._start_up = spec.start_up_seconds
        self._token = secrets.token_hex(16)
        self._call: Call | None = None
        self._answers: deque[play_pb2.Answer] = deque()
        self._prompted: set[tuple[str, int]] = set()
        self._listener = Listener()
        endpoint = Endpoint(self._listener.address, self._token)
        try:
            self.process = BotProcess(spec, endpoint)
        except BaseException:
            self._listener.close()
            raise

    def close(self) -> None:
        self.process.kill()
        self._listener.close()

    @property
    def variants(self) -> list[str]:
        """Those in its hello that this referee knows."""
        return variants_of(self.hello)

    def greet(self) -> None:
        """Wait for its first hello, and welcome it."""
        seconds = self._start_up
        if not self._accept(seconds, ()):
            raise FaultError(f"it did not say hello within {seconds:g} s (BARPOINT_START_UP)")

    def cut(self, seconds: float, match_ids: Sequence[str]) -> None:
        """Cut its stream, with any answers not yet read, and welcome it back."""
        assert self._call is not None
        self._call.cut()
        self._answers.clear()
        if not self._accept(seconds, match_ids):
            raise FaultError(f"it did not say hello again within {seconds:g} s")

    def send(
        self,
        events: Iterable[event_pb2.Event],
        prompt: play_pb2.Prompt | None = None,
        rejections: Iterable[play_pb2.Rejection] = (),
    ) -> None:
        """Send one frame, with those of the events that the bot asked for."""
        wanted = [
            event
            for event in events
            if self.hello.events or event.WhichOneof("kind") in ("match_started", "match_ended")
        ]
        frame = play_pb2.PlayResponse(events=wanted, rejections=rejections)
        if prompt:
            frame.prompts.append(prompt)
            self._prompted.add((prompt.match_id, prompt.seq))
        if frame.ByteSize():
            self._write(frame)

    def answer_to(self, prompt: play_pb2.Prompt, seconds: float) -> play_pb2.Answer | None:
        """Its answer, if one comes in time. It may repeat earlier answers, as any bot may."""
        give_up_at = time.monotonic() + seconds
        while True:
            while self._answers:
                answer = self._answers.popleft()
                if (answer.match_id, answer.seq) == (prompt.match_id, prompt.seq):
                    return answer
                if (answer.match_id, answer.seq) not in self._prompted:
                    raise FaultError(
                        f"it answered match {quoted(answer.match_id)} seq {answer.seq}, "
                        f"and the prompt was match {quoted(prompt.match_id)} seq {prompt.seq}",
                        "Copy match_id and seq from the prompt into the answer.",
                    )
            if (frame := self._read(give_up_at)) is None:
                return None
            if frame.HasField("hello"):
                raise FaultError("it sent a second hello", "Send one hello on each stream.")
            self._answers.extend(frame.answers)

    def _accept(self, seconds: float, match_ids: Sequence[str]) -> bool:
        give_up_at = time.monotonic() + seconds
        try:
            self._call = self._take(self._listener.calls, give_up_at)
        except TimeoutError:
            return False
        if (frame := self._read(give_up_at)) is None:
            return False
        if self._call.authorization.lower().split() != ["bearer", self._token]:
            raise FaultError(
                "it did not send its token",
                'Send the metadata "authorization: Bearer TOKEN", with BARPOINT_TOKEN as TOKEN.',
            )
        if not frame.HasField("hello"):
            raise FaultError("its first frame has no hello")
        self.hello = frame.hello
        self._check_hello()
        self._answers.extend(frame.answers)
        welcome = play_pb2.Welcome(
            name=self.name, referee_version=__version__, variants=VARIANTS, match_ids=match_ids
        )
        self._write(play_pb2.PlayResponse(welcome=welcome))
        return True

    def _check_hello(self) -> None:
        try:
            check_hello(self.hello)
        except InputError as error:
            advice = "Keep to the limits that play.proto gives for Hello."
            raise FaultError(f"its hello is refused: {error}", advice) from None

    def _write(self, frame: play_pb2.PlayResponse) -> None:
        assert self._call is not None
        if self._rewrite:
            self._rewrite(frame)
        self._call.send(frame)

    def _read(self, give_up_at: float) -> play_pb2.PlayRequest | None:
        assert self._call is not None
        try:
            data = self._take(self._call.received, give_up_at)
        except TimeoutError:
            return None
        if data is None:
            self._check_alive(_DYING_SECONDS)
            raise FaultError("it closed its stream")
        try:
            return play_pb2.PlayRequest.FromString(data)
        except DecodeError:
            advice = "Generate the stubs again from proto/."
            raise FaultError("it sent a frame that is not a PlayRequest", advice) from None

    def _take(self, source: queue.SimpleQueue[T], give_up_at: float) -> T:
        """The next item, while the process lives. Raises TimeoutError."""
        while time.monotonic() <= give_up_at:
            with contextlib.suppress(queue.Empty):
                return source.get(timeout=_POLL_SECONDS)
            self._check_alive()
        raise TimeoutError

    def _check_alive(self, seconds: float = 0) -> None:
        if (status := self.process.status(seconds)) is not None:
            raise FaultError(f"its process {describe_exit(status)}")


_LAST_OUTPUT_SECONDS = 1


class BotProcess:
    """A launched bot, with the end of what it writes."""

    def __init__(self, spec: BotSpec, endpoint: Endpoint) -> None:
        self._output, writing = os.pipe()
        try:
            self._child = launch(spec, endpoint, output=writing)
        except BaseException:
            os.close(self._output)
            raise
        finally:
            os.close(writing)
        self._tail = b""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def status(self, seconds: float = 0) -> int | None:
        """Its exit status, if it has one within that time."""
        try:
            return self._child.process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def stops_within(self, seconds: float) -> bool:
        """Ask it to exit, and say whether it and all that it started did."""
        give_up_at = time.monotonic() + seconds
        self._child.terminate()
        self._reader.join(seconds)  # the output ends when the last process that shares it does
        time_left = max(0, give_up_at - time.monotonic())
        return not self._reader.is_alive() and self.status(time_left) is not None

    def kill(self) -> None:
        self._child.kill()
        self._reader.join(_LAST_OUTPUT_SECONDS)

    def output(self) -> list[str]:
        return last_lines(self._tail)

    def _read(self) -> None:
        with os.fdopen(self._output, "rb", buffering=0) as pipe:
            while data := pipe.read(65536):
                self._tail = (self._tail + data)[-TAIL_BYTES:]
