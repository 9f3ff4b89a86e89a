"""How long things take to start, and how much memory a connected bot takes."""

import asyncio
import queue
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

from barpoint.v1 import play_pb2, play_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_client.specs import read_spec
from barpoint_server.bots.builds import prepare_alone
from tests.benchmarks.matches import seconds_of
from tests.support.commands import PATIENCE

_WARM_BOTS, _MEASURED_BOTS = 100, 800


def import_seconds(_):
    began_at = time.monotonic()
    subprocess.run([sys.executable, "-c", "import grpc"], check=True)
    return time.monotonic() - began_at


def help_seconds(shell):
    return seconds_of(shell, "--help")


def hello_seconds(shell):
    """From starting a bot's file, as `match` does, until its hello arrives."""
    heard_at = queue.SimpleQueue()

    class Listener(play_pb2_grpc.PlayServiceServicer):
        def Play(self, frames, _):
            next(frames)
            heard_at.put(time.monotonic())
            return iter(())

    bot_file = shell.write("mybot.py", "def choose(prompt):\n    return 0\n")
    server = grpc.server(ThreadPoolExecutor(2))
    play_pb2_grpc.add_PlayServiceServicer_to_server(Listener(), server)
    endpoint = Endpoint(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    began_at = time.monotonic()
    bot = shell.start_program(*read_spec(str(bot_file)).command(1), env=endpoint.variables("mybot"))
    seconds = heard_at.get(timeout=PATIENCE) - began_at
    bot.close()
    server.stop(0).wait()
    return seconds


def starter(bot, limits):
    """A measure of the milliseconds from starting a bot on pipes until it is ready to play."""
    spec = prepare_alone(read_spec(str(bot)), limits)

    async def start():
        began_at = time.monotonic()
        engine = await spec.start_engine("mine", print)
        seconds = time.monotonic() - began_at
        engine.kill()
        await engine.pipes.exited
        return 1000 * seconds

    return lambda: asyncio.run(start())


def idle_kb(shell):
    """The growth in resident memory for each bot, each on a connection of its own."""
    server = shell.serve()

    def resident_kb():
        status = Path(f"/proc/{server.popen.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1])

    async def measure():
        held = []
        for number in range(_WARM_BOTS + _MEASURED_BOTS):
            if number == _WARM_BOTS:
                before = resident_kb()
            channel = Endpoint(server.address).aio_channel()
            call = play_pb2_grpc.PlayServiceStub(channel).Play()
            await call.write(play_pb2.PlayRequest(hello=play_pb2.Hello(name=f"idle-{number}")))
            assert (await call.read()).HasField("welcome")
            held.append((channel, call))
        grown = resident_kb() - before
        for channel, _ in held:
            await channel.close()
        return grown / _MEASURED_BOTS

    try:
        return asyncio.run(measure())
    finally:
        server.popen.terminate()
        server.wait()
