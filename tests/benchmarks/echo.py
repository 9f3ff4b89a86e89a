"""The baseline: grpc.aio with nothing behind it, one message a round trip, in two processes."""

import asyncio
import subprocess
import sys
import time

import grpc

_SECONDS = 3
_MESSAGE = bytes(200)  # about the size of a prompt


def rate(streams):
    """Round trips a second."""
    command = [sys.executable, "-m", __name__]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        return asyncio.run(_drive(int(server.stdout.readline()), streams))


async def _drive(port, streams):
    async def bounce(call, seconds):
        trips, until = 0, time.monotonic() + seconds
        while time.monotonic() < until:
            await call.write(_MESSAGE)
            await call.read()
            trips += 1
        return trips

    options = [("grpc.enable_http_proxy", 0)]
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}", options) as channel:
        calls = [channel.stream_stream("/bench.Echo/Echo")() for _ in range(streams)]
        await asyncio.gather(*(bounce(call, 0.2) for call in calls))  # to warm up
        began_at = time.monotonic()
        trips = await asyncio.gather(*(bounce(call, _SECONDS) for call in calls))
        return sum(trips) / (time.monotonic() - began_at)


async def _serve():
    async def echo(_, context):
        while (message := await context.read()) is not grpc.aio.EOF:
            await context.write(message)

    handlers = {"Echo": grpc.stream_stream_rpc_method_handler(echo)}
    server = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("bench.Echo", handlers)]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(port, flush=True)
    await asyncio.to_thread(sys.stdin.read)
    await server.stop(0)


if __name__ == "__main__":
    asyncio.run(_serve())
