"""What twelve streams of the largest messages do to the clocks and the memory of `serve`."""

import contextlib
import itertools
import re
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import grpc

from barpoint.v1 import admin_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee.limits import FRAME_BYTES
from barpoint_server.rpc.call import SMALL_BYTES
from barpoint_server.rpc.server import FRAMES
from tests.support.commands import PATIENCE, Shell
from tests.support.host import Host, new_name
from tests.support.raw_bot import RawBot
from tests.support.raw_fields import field

STREAMS = 12
_TIMED_MOVES = 3
_LONGEST_CALL_SECONDS = 5
_PLAY = "/barpoint.v1.PlayService/Play"
_UNKNOWN = 15  # a field of no request
_HELLO = field(1, field(1, b"NAME"))
_EMPTY_ANSWER, _EMPTY_VARIANT = field(2, b""), field(4, b"")
_names = map(b"%04x".__mod__, itertools.cycle(range(0x10000)))


class Shape(NamedTuple):
    path: str
    first: bytes
    later: bytes | None = None  # sent again and again, until the call ends
    token: str = "none"  # or "wrong", "admin", or "own" for an entrant's on each stream


def filled(start, size=FRAME_BYTES):
    """A message of about that size, made up with one long field."""
    return start + field(_UNKNOWN, bytes(size - len(start) - 8))


def shapes():
    variants = field(1, _EMPTY_VARIANT * 520_000)
    answers = _EMPTY_ANSWER * 520_000
    most_answers = filled(_EMPTY_ANSWER * (FRAMES.entries - 1))
    long_answer = field(2, field(1, "é".encode() * 520_000))
    groups = bytes([_UNKNOWN << 3 | 3, _UNKNOWN << 3 | 4]) * 520_000
    reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
    describe = filled(field(4, b"barpoint.v1.AdminService"), SMALL_BYTES)
    return {
        "nothing": None,
        "hellos of 520,000 variants": Shape(_PLAY, variants, token="own"),
        "520,000 answers, wrong token": Shape(_PLAY, answers, token="wrong"),
        "520,000 unknown groups, no token": Shape(_PLAY, groups),
        "the most answers allowed, no token": Shape(_PLAY, _HELLO, most_answers),
        "the most answers allowed": Shape(_PLAY, _HELLO, most_answers, "own"),
        "small frames of answers": Shape(_PLAY, _HELLO, answers[:SMALL_BYTES]),
        "answers of 1 MiB": Shape(_PLAY, _HELLO, long_answer, "own"),
        "plans of 520,000 bots, admin token": Shape(
            "/barpoint.v1.AdminService/CreateTournament",
            field(1, field(5, b"") * 520_000),
            token="admin",
        ),
        "`AddBots` of 1 MiB, no token": Shape("/barpoint.v1.AdminService/AddBots", answers),
        "`ListMatches` of 1 MiB": Shape("/barpoint.v1.MatchService/ListMatches", answers),
        "health checks of 1 MiB": Shape("/grpc.health.v1.Health/Check", groups),
        "reflection": Shape(reflection, describe, describe),
        "an unknown method": Shape("/barpoint.v1.PlayService/Other", answers, answers),
    }


def measure(shape):
    """The longest that `move=1s` lasted, and the MiB by which the server's peak memory grew."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Shell(Path(folder))) as shell,
        contextlib.closing(Host(shell)) as host,
    ):
        try:
            before = _mib(host, "VmRSS")
            with _flooding(host, shape) if shape else contextlib.nullcontext():
                longest = max(_move_seconds(host) for _ in range(_TIMED_MOVES))
            return longest, _mib(host, "VmHWM") - before
        finally:
            host.process.popen.terminate()
            host.process.wait()


@contextlib.contextmanager
def _flooding(host, shape):
    over = threading.Event()
    endpoints = [Endpoint(host.address, token) for token in _tokens(host, shape.token)]

    def messages():
        """A guest takes a new name for each call, and so escapes any penalty."""
        yield shape.first.replace(b"NAME", next(_names))
        while shape.later and not over.is_set():
            yield shape.later

    def send(endpoint):
        with endpoint.channel() as channel:
            method = channel.stream_stream(shape.path)
            while not over.is_set():
                with contextlib.suppress(grpc.RpcError):
                    deque(method(messages(), _LONGEST_CALL_SECONDS, endpoint.metadata), maxlen=0)

    with ThreadPoolExecutor(STREAMS) as threads:
        senders = threads.map(send, endpoints)
        try:
            yield
        finally:
            over.set()
        list(senders)


def _tokens(host, kind):
    if kind != "own":
        return [{"none": "", "wrong": "wrong", "admin": host.token}[kind]] * STREAMS
    request = admin_pb2.AddBotsRequest(names=[f"team-{number}" for number in range(STREAMS)])
    return [bot.token for bot in host.admin.AddBots(request, PATIENCE, **host.as_admin).bots]


def _move_seconds(host):
    """From a prompt that gets no answer to the end of its match, as its bot sees them."""
    bots = [RawBot(host.address, new_name()) for _ in range(2)]

    def wait_out(bot):
        with contextlib.closing(bot):
            prompt, prompted_at = bot.next_prompt(), time.monotonic()
            bot.wait_for(lambda: bot.endings)
            return time.monotonic() - prompted_at if prompt else 0

    with ThreadPoolExecutor(len(bots)) as threads:
        waits = threads.map(wait_out, bots)
        host.create([bot.welcome.name for bot in bots], clock="move=1s")
        return max(waits)


def _mib(host, figure):
    status = Path(f"/proc/{host.process.popen.pid}/status").read_text()
    return int(re.search(rf"{figure}:\s+(\d+)", status)[1]) / 1024
