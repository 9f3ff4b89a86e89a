"""Keeping a bot connected.

The bot thinks on the caller's thread. gRPC's own threads send its answers and keep the
connection alive meanwhile.
"""

import contextlib
import math
import os
import queue
import random
import time
from collections.abc import Callable, Iterator

import grpc

from barpoint.v1 import play_pb2, play_pb2_grpc
from barpoint_client.channel import Endpoint, worth_retrying
from barpoint_client.program import Program
from barpoint_client.session import Session, log
from barpoint_client.sigterm import DeferredSigterm
from barpoint_referee import limits
from barpoint_referee.rules.variants import make_variant

INSTANCE_PREFIX = "BARPOINT_INSTANCE_PREFIX"
"""The variable by which the processes of one `barpoint bot` know each other's streams."""

_FIRST_CONNECTION_SECONDS = 10.0
_SHORTEST_WAIT_SECONDS = 0.05
_LONGEST_WAIT_SECONDS = 2.0
_ANSWERS_PER_FRAME = 256  # far below the frame limit, even if each has the longest comment


def make_seek(variant: str, against: str, matches: int, random_opening: int = 0) -> play_pb2.Seek:
    """A seek with a label of its own."""
    return play_pb2.Seek(
        request_id=os.urandom(6).hex(),
        variant=make_variant(variant).name,
        opponent=against and limits.check_name(against),
        matches=limits.check_range(matches, "the number of matches", 1, 10**9),
        random_opening=limits.check_range(
            random_opening, "the random opening", 0, limits.RANDOM_OPENING
        ),
    )


def play(
    program: Program,
    endpoint: Endpoint,
    name: str,
    capacity: int,
    seek: play_pb2.Seek | None,
    *,
    supervised: bool = False,
) -> None:
    """Play until the seek is played out, opening a new stream whenever one is cut.

    A program that fails is restarted between streams, unless this process is `supervised` and so
    about to be replaced. A supervised bot also hears the referee out before SIGTERM ends it.
    """
    limits.check_range(capacity, "the capacity", 1, limits.CAPACITY)
    if name:  # a token may stand in for it
        limits.check_name(name)
    prefix = os.environ.get(INSTANCE_PREFIX) or os.urandom(4).hex()
    identity = play_pb2.Hello(name=name, instance=prefix + os.urandom(4).hex(), capacity=capacity)
    session = Session(program, seek, prefix)
    program.prepare()
    give_up_at = time.monotonic() + _FIRST_CONNECTION_SECONDS
    failures = 0
    while True:
        stream = _Stream(endpoint, session, lambda: not (supervised or program.prepared))
        try:
            with DeferredSigterm(stream.finish_early) if supervised else contextlib.nullcontext():
                stream.play(program.hello, identity)
        except grpc.RpcError as error:
            too_late = not stream.welcomed and time.monotonic() > give_up_at
            if too_late or not worth_retrying(error):
                raise endpoint.explain(error) from None
        if session.finished:
            return
        if stream.welcomed:
            give_up_at, failures = math.inf, 0
        if not (supervised or program.prepared):
            log.warning("restarting the bot")
            program.prepare()
            session.warm_up.restarted()
            continue
        if not failures:
            log.warning("no connection to the referee at %s: trying again", endpoint.server)
        _back_off(failures)
        failures += 1


def _back_off(failures: int) -> None:
    """Wait twice as long after each failure, up to a limit."""
    longest = min(_SHORTEST_WAIT_SECONDS * 2 ** min(failures, 16), _LONGEST_WAIT_SECONDS)
    # Spread out, so that a restarted referee is not met by every bot at once.
    time.sleep(random.uniform(longest / 2, longest))


class _Stream:
    """One call of Play."""

    def __init__(
        self, endpoint: Endpoint, session: Session, must_leave: Callable[[], bool]
    ) -> None:
        self.welcomed = False
        self._endpoint = endpoint
        self._session = session
        self._must_leave = must_leave
        self._outbox = queue.SimpleQueue[play_pb2.Answer | play_pb2.Seek | None]()
        self._thinking = False
        self._finishing = False

    def play(self, *hello_parts: play_pb2.Hello) -> None:
        hello = play_pb2.Hello()
        for part in hello_parts:
            hello.MergeFrom(part)
        self._session.warm_up.add_to(hello)
        with self._endpoint.channel() as channel:
            stub = play_pb2_grpc.PlayServiceStub(channel)
            try:
                for frame in stub.Play(self._frames(hello), metadata=self._endpoint.metadata):
                    self.welcomed = True
                    self._reply_to(frame)
                    if self._session.finished:
                        return
                    if self._must_leave():
                        self._outbox.put(None)  # the referee ends the stream once it has read all
            finally:
                self._outbox.put(None)

    def finish_early(self) -> bool:
        """Ask for what the bot has yet to hear, and then the end. False if it cannot listen."""
        self._finishing = True
        self._outbox.put(None)
        return self.welcomed and not self._thinking

    def _reply_to(self, frame: play_pb2.PlayResponse) -> None:
        if seek := self._session.read(frame):
            self._outbox.put(seek)
        for prompt in frame.prompts:
            self._thinking = True
            answer = None if self._finishing else self._session.answer(prompt)
            self._thinking = False
            if answer:
                self._outbox.put(answer)

    def _frames(self, hello: play_pb2.Hello) -> Iterator[play_pb2.PlayRequest]:
        """Whatever is ready goes out together, and nothing waits to fill a frame."""
        yield play_pb2.PlayRequest(hello=hello)
        frame = play_pb2.PlayRequest()
        while (item := self._outbox.get()) is not None:
            if isinstance(item, play_pb2.Answer):
                frame.answers.append(item)
            else:
                frame.seeks.append(item)
            if self._outbox.empty() or len(frame.answers) == _ANSWERS_PER_FRAME:
                yield frame
                frame = play_pb2.PlayRequest()
        if frame.answers:
            yield frame
