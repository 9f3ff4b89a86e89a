"""A server's web page runs in a process of its own, so that no crowd can slow the referee."""

import asyncio
import subprocess
import sys

import structlog

from barpoint_client.processes import CAN_PASS_SOCKETS, Child, describe_exit
from barpoint_server.tasks import exit_of
from barpoint_server.web.site import PageSocket, Site

log = structlog.get_logger()

_RESTART_SECONDS = 1


async def keep_page(site: Site, listener: PageSocket) -> None:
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
                pipe.write(site.to_json().encode())
            status = await asyncio.shield(exit_of(child.process))
        finally:
            child.kill()
        log.error("the web page stopped", cause=describe_exit(status))
        await asyncio.sleep(_RESTART_SECONDS)


async def _readable(descriptor: int) -> None:
    loop, knocked = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, knocked.set)
    try:
        await knocked.wait()
    finally:
        loop.remove_reader(descriptor)
