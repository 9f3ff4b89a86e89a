"""Where a referee listens, and on what terms."""

from dataclasses import dataclass

from barpoint_server.services.address import ANY_LOOPBACK_PORT, Address


@dataclass(frozen=True)
class Door:
    address: Address = ANY_LOOPBACK_PORT
    tls_cert: str = ""
    tls_key: str = ""
    insecure: bool = False
    private: bool = False  # watchers need a token too
    streams_per_bot: int = 0  # 0 for no limit

    def check(self) -> None:
        """Raise InputError unless a referee may listen so, and can."""
        self.address.check_servable()
