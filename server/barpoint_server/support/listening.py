"""Where a referee listens, and on what terms: its address, TLS and who may come in."""

import codecs
import contextlib
import errno
import ipaddress
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from barpoint_client.channel import split_address
from barpoint_referee.errors import InputError


class Address(NamedTuple):
    """An address to listen on."""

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


_BAD_DATES = {9: "is not valid yet", 10: "has expired"}  # by OpenSSL's verification code


def read_key_pair(cert: str, key: str) -> tuple[bytes, bytes]:
    """The key and the certificate chain, as gRPC takes them. Raises InputError.

    gRPC would not say what is wrong with them, so `ssl` does.
    """
    chain, secret = _read(cert, "certificate"), _read(key, "key")
    client, server = (
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER),
    )
    try:
        client.load_verify_locations(cert)
    except ssl.SSLError:
        raise InputError(f"{cert} is not a certificate in PEM form") from None

    def ask_password() -> NoReturn:
        raise InputError(f"the key {key} has a password: save a copy without, with openssl pkey")

    try:
        server.load_cert_chain(cert, key, ask_password)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise InputError(f"{key} is not the key of the certificate {cert}") from None
        if error.reason == "EE_KEY_TOO_SMALL":
            raise InputError(f"the key {key} is too short to be safe: make another") from None
        raise InputError(f"{key} is not a private key in PEM form") from None
    if fault := _bad_dates(client, server):
        raise InputError(f"the certificate {cert} {fault}: make another")
    return secret, chain


def _read(path: str, what: str) -> bytes:
    try:
        return Path(path).read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise InputError(f"cannot read the {what} {path}: {error.strerror}") from None


def _bad_dates(client: ssl.SSLContext, server: ssl.SSLContext) -> str | None:
    """Shake hands in memory, which is the only way that `ssl` shows a certificate's dates."""
    client.check_hostname = False
    client.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    caller, callee = client.wrap_bio(down, up), server.wrap_bio(up, down, server_side=True)
    try:
        for side in (caller, callee, caller):
            with contextlib.suppress(ssl.SSLWantReadError):
                side.do_handshake()
    except ssl.SSLCertVerificationError as error:
        return _BAD_DATES.get(error.verify_code)  # all else is for each bot to judge
    return None


@dataclass(frozen=True)
class ListenConfig:
    """A referee's address, its TLS, and whom it lets in."""

    address: Address = ANY_LOOPBACK_PORT
    tls_cert: str = ""
    tls_key: str = ""
    insecure: bool = False
    private: bool = False  # watchers need a token too
    streams_per_bot: int = 0  # 0 for limits.STREAMS_PER_BOT

    @property
    def admits_guests(self) -> bool:
        """Whether a bot may play without a token."""
        return self.address.is_loopback

    def check(self) -> None:
        """Raise InputError unless a referee may listen so, and can."""
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InputError("TLS needs both --tls-cert and --tls-key")
        if self.tls_cert and self.insecure:
            raise InputError("--insecure means no TLS: give it or --tls-cert, not both")
        if self.tls_cert:
            read_key_pair(self.tls_cert, self.tls_key)
        elif not (self.address.is_loopback or self.insecure):
            raise InputError(
                f"{self.address} is not a loopback address: give --tls-cert and --tls-key, "
                "or --insecure to let tokens travel in clear"
            )
        self.address.bind("--listen").close()  # gRPC would not say why it fails
