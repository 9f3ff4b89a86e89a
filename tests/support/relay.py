"""A loopback relay that a test can cut, as a bad network would."""

import contextlib
import socket
import threading

from barpoint_client.channel import split_address
from tests.support.commands import PATIENCE


class Relay:
    """Passes each connection to `address` on to `target`. Use it in a `with` block."""

    def __init__(self, target):
        self.refusing = False  # while set, a new connection is closed at once
        self.connections = 0  # accepted so far, refused ones too
        self.chunks_from_clients = 0
        self._target = split_address(target)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._lock = threading.Lock()
        self._sockets, self._pumps = [], []
        self._closing = False
        self._acceptor = _start(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def cut(self):
        """Break every open connection. Nothing sent on one after this arrives."""
        with self._lock:
            _shut_down(*self._sockets)
            for pump in self._pumps:
                pump.join(PATIENCE)
            for end in self._sockets:
                end.close()
            self._sockets, self._pumps = [], []

    def close(self):
        self._closing = True
        socket.create_connection(self._listener.getsockname()).close()  # wakes the acceptor
        self._acceptor.join(PATIENCE)
        self._listener.close()
        self.cut()

    def _accept(self):
        while not self._closing:
            client, _ = self._listener.accept()
            self.connections += 1
            if self._closing or self.refusing or not self._pass_on(client):
                client.close()

    def _pass_on(self, client):
        try:
            server = socket.create_connection(self._target)
        except OSError:
            return False
        with self._lock:
            self._sockets += client, server
            for source, sink in ((client, server), (server, client)):
                sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._pumps.append(_start(self._pump, source, sink, source is client))
        return True

    def _pump(self, source, sink, from_client):
        with contextlib.suppress(OSError):
            while chunk := source.recv(65536):
                if from_client:
                    self.chunks_from_clients += 1
                sink.sendall(chunk)
        _shut_down(source, sink)


def _start(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _shut_down(*sockets):
    for end in sockets:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
