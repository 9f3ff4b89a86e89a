"""The page's socket and its process, which is its own so that no crowd can slow the referee.

This is quick to import: the page itself is not.
"""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

import structlog

from barpoint_client.processes import CAN_PASS_SOCKETS, Child, describe_exit, exit_of
from barpoint_referee.errors import InputError
from barpoint_server.support.listening import ANY_LOOPBACK_PORT, Address, ListenConfig
from barpoint_server.web.hosts import read_host

USUAL_ADDRESS = Address("127.0.0.1", 8080)


@dataclass(frozen=True)
class RefereeLink:
    """How the page reaches the referee that has started it."""

    inner_address: str
    key: str = field(repr=False)  # with which it vouches for its visitors
    address: str  # at which bots reach it
    runs_a_contest: bool


@dataclass(frozen=True)
class WebConfig:
    """All that the page's process needs, beside its socket."""

    database: str = field(repr=False)  # where it is
    private: bool = False
    admin_token: str = field(default="", repr=False)
    tls_cert: str = ""
    tls_key: str = ""
    on_loopback: bool = True
    hosts: Sequence[str] = ()  # of the proxies in front of it
    referee: RefereeLink | None = None
    takes_tokens: bool = True  # over its own socket, and not only through a proxy's HTTPS

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"referee": fields["referee"] and RefereeLink(**fields["referee"])})

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True)
class PageSocket:
    """A socket that listens for the page's visitors."""

    socket: socket.socket
    address: Address
    tls: bool
    hosts: Sequence[str] = ()

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.address}/"


def listen_for_page(
    web: str | None, listening: ListenConfig, hosts: Sequence[str] = ()
) -> PageSocket:
    """With no address given, any free port will do if the usual one is taken.

    On loopback the page has no TLS, since a browser would refuse the certificate there.
    """
    address = Address.read(web) if web else USUAL_ADDRESS
    hosts = list(map(read_host, hosts))
    tls = bool(listening.tls_cert) and not address.is_loopback
    if listening.private and not (address.is_loopback or tls or listening.insecure):
        raise InputError(
            f"a private page on {address} takes tokens: give --tls-cert and --tls-key, "
            "or --insecure to let them travel in clear"
        )
    bound = None
    with contextlib.suppress(*() if web else (InputError,)):
        bound = address.bind("--web")
    bound = bound or ANY_LOOPBACK_PORT.bind("--web")
    return PageSocket(bound, address._replace(port=bound.getsockname()[1]), tls, hosts)


def web_config(
    database: str,
    listening: ListenConfig,
    listener: PageSocket,
    admin_token: str,
    referee: RefereeLink | None = None,
) -> WebConfig:
    tls = (listening.tls_cert, listening.tls_key) if listener.tls else ("", "")
    on_loopback = listener.address.is_loopback
    return WebConfig(
        database,
        listening.private,
        admin_token,
        *tls,
        on_loopback=on_loopback,
        hosts=listener.hosts,
        referee=referee,
        takes_tokens=on_loopback or listener.tls or listening.insecure,
    )


log = structlog.get_logger()

_RESTART_SECONDS = 1


async def keep_page_running(config: WebConfig, listener: PageSocket) -> None:
    """Start the process when the first visitor comes, and again if it dies."""
    if not CAN_PASS_SOCKETS:
        log.warning("on this system, run `barpoint view` for the web page")
        return
    descriptor = listener.socket.fileno()
    command = [sys.executable, "-P", "-m", "barpoint_server.web", str(descriptor)]
    while True:
        await _readable(descriptor)
        child = Child(command, stdin=subprocess.PIPE, pass_fds=[descriptor])
        try:
            assert child.process.stdin is not None
            with child.process.stdin as pipe:  # where no other process can read its secrets
                pipe.write(config.to_json().encode())
            status = await asyncio.shield(exit_of(child.process))
        finally:
            child.kill()
        log.error("the web page stopped", cause=describe_exit(status))
        await asyncio.sleep(_RESTART_SECONDS)


async def _readable(descriptor: int) -> None:
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(descriptor)
