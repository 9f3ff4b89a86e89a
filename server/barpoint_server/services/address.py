"""The address that a server listens on."""

import errno
import ipaddress
import socket
from typing import NamedTuple

from barpoint_client.channel import split_address
from barpoint_referee.errors import InputError


class Address(NamedTuple):
    host: str  # an IPv6 address is in brackets
    port: int  # 0 lets the system choose

    @classmethod
    def read(cls, text: str) -> "Address":
        return cls(*split_address(text))

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        """Whether only this machine can reach it. No name but localhost is trusted to be so."""
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    def bind(self, flag: str) -> socket.socket:
        """A listening socket, or an InputError that says why not and which flag to change."""
        family = socket.AF_INET6 if self.host.startswith("[") else socket.AF_INET
        try:
            return socket.create_server((self.host.strip("[]"), self.port), family=family)
        except OSError as error:
            in_use = error.errno == errno.EADDRINUSE
            cause = "the port is in use" if in_use else str(error.strerror).partition(" (")[0]
            raise InputError(
                f"cannot listen on {self}: {cause}; choose another address with {flag}"
            ) from None


ANY_LOOPBACK_PORT = Address("127.0.0.1", 0)
