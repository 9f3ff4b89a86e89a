"""A PlayService on a loopback port, whose streams a script reads and writes."""

import contextlib
import queue
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc

from barpoint.v1 import play_pb2

_MOST_STREAMS = 64


class Call:
    """One stream of a bot."""

    def __init__(self, authorization: str) -> None:
        self.authorization = authorization
        self.received: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()  # None at its end
        self.hung_up = False
        self._to_send: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def send(self, frame: play_pb2.PlayResponse) -> None:
        self._to_send.put(frame.SerializeToString())

    def cut(self) -> None:
        """End it with UNAVAILABLE, once all that was sent has gone out."""
        self._to_send.put(None)

    def serve(self, requests: Iterator[bytes]) -> Iterator[bytes]:
        threading.Thread(target=self._read, args=(requests,), daemon=True).start()
        while (frame := self._to_send.get()) is not None:
            yield frame

    def _read(self, requests: Iterator[bytes]) -> None:
        with contextlib.suppress(grpc.RpcError):
            for request in requests:
                self.received.put(request)
            self.hung_up = True
        self.received.put(None)
        self._to_send.put(None)


class Listener:
    """A gRPC server that puts every stream that is opened in `calls`."""

    def __init__(self) -> None:
        self.calls: queue.SimpleQueue[Call] = queue.SimpleQueue()
        # Frames stay bytes, so that one that cannot be parsed is the script's to report.
        play: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_stream_rpc_method_handler(
            self._play
        )
        self._server = grpc.server(
            ThreadPoolExecutor(_MOST_STREAMS),
            [grpc.method_handlers_generic_handler("barpoint.v1.PlayService", {"Play": play})],
            options=[("grpc.so_reuseport", 0), ("grpc.http2.max_ping_strikes", 0)],
        )
        self.address = f"127.0.0.1:{self._server.add_insecure_port('127.0.0.1:0')}"
        self._server.start()

    def close(self) -> None:
        self._server.stop(0).wait()

    def _play(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
        call = Call(str(dict(context.invocation_metadata()).get("authorization", "")))
        if context.add_callback(call.cut):  # frees this thread when the bot goes
            self.calls.put(call)
            yield from call.serve(requests)
        if not call.hung_up:  # which a referee answers with OK
            context.set_code(grpc.StatusCode.UNAVAILABLE)
            context.set_details("barpoint check cut the stream on purpose")
