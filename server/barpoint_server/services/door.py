"""Where a referee listens, and on what terms."""

from dataclasses import dataclass

from barpoint_referee.errors import InputError
from barpoint_server.services.address import ANY_LOOPBACK_PORT, Address
from barpoint_server.services.tls import read_key_pair


@dataclass(frozen=True)
class Door:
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
