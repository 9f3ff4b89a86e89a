"""`barpoint bot`: putting a bot on a referee that runs elsewhere."""

import contextlib
import os
import time
from dataclasses import replace

from barpoint.v1 import play_pb2
from barpoint_client.channel import Endpoint
from barpoint_client.connection import INSTANCE_PREFIX
from barpoint_client.in_process import play_here
from barpoint_client.processes import Child, describe_exit
from barpoint_client.session import log
from barpoint_client.specs import BUILT_IN_NAMES, BotSpec, Kind
from barpoint_referee import limits
from barpoint_referee.errors import InputError
from barpoint_server.bots.launcher import launch

_POLL_SECONDS = 0.05


def connect_bot(
    spec: BotSpec, endpoint: Endpoint, name: str | None, capacity: int, seek: play_pb2.Seek | None
) -> int:
    """Play until the seek is played out, or for ever. Returns the exit status."""
    limits.check_range(capacity, "the capacity", 1, limits.CAPACITY)
    if seek:
        spec.check_variant(seek.variant)
    name = name or _default_name(spec, endpoint)
    processes = min(capacity, seek.matches if seek else capacity) if spec.thinks else 1
    if spec.kind is Kind.GRPC and seek:
        raise InputError("a grpc: bot sends its own seeks, so it cannot take --seek")
    if processes == 1 and spec.kind is not Kind.GRPC:
        play_here(spec, endpoint, name, 1 if spec.thinks else capacity, seek)
        return 0
    if spec.kind is Kind.HUMAN:
        raise InputError("a human plays one match at a time")
    spec, variables = replace(spec, name=name), {INSTANCE_PREFIX: os.urandom(4).hex()}
    with contextlib.ExitStack() as stack:
        children = []
        for number in range(processes):
            flags = ["--alone"]
            if seek:
                share = len(range(number, seek.matches, processes))
                flags += [seek.variant, seek.opponent, str(share), str(seek.random_opening)]
            children.append(launch(spec, endpoint, arguments=flags, variables=variables))
            stack.callback(children[-1].kill)
        return _wait_for_all(children)


def _default_name(spec: BotSpec, endpoint: Endpoint) -> str:
    if spec.named:
        return spec.name
    if name := os.environ.get("BARPOINT_NAME"):
        return name
    if endpoint.token:
        return ""  # the token names it
    if spec.name in BUILT_IN_NAMES:
        return f"{spec.name}-{os.urandom(2).hex()}"  # the plain name is the server's own bot's
    return spec.name


def _wait_for_all(children: list[Child]) -> int:
    """Returns 2 as soon as one fails, or 0 once all are done."""
    while True:
        statuses = [child.process.poll() for child in children]
        if failed := next(filter(None, statuses), None):
            log.error("one of the bot's processes %s", describe_exit(failed))
            return 2
        if None not in statuses:
            return 0
        time.sleep(_POLL_SECONDS)
