"""Where the referee is, and a gRPC channel to it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

import grpc

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.errors import RefereeError as RefereeError

DEFAULT_SERVER = "127.0.0.1:50051"
SYSTEM_CA = "system"
"""In place of a certificate's path: trust the authorities that gRPC trusts by default."""

OWN_STATUS = ("barpoint-status", "own")
"""Trailing metadata that tells the referee's own refusal from gRPC's, or a proxy's."""

_ALWAYS_RETRIED = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,  # how the calls of a referee that is shutting down can end
    grpc.StatusCode.DEADLINE_EXCEEDED,
)
# What gRPC makes of a stream that a proxy resets, and of its error pages, such as 413 and 404.
_FROM_A_PROXY = (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN, grpc.StatusCode.UNIMPLEMENTED)
# With these the referee says that it could not, and not that the caller asked for something wrong.
_FAILURES = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.INTERNAL, grpc.StatusCode.DATA_LOSS)
_OPTIONS = (
    # The standings of 256 bots are past gRPC's 4 MiB, and the referee bounds what it sends.
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2000),
    # Notice a dead referee or network within 20 s, also while no match is running.
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.use_local_subchannel_pool", 1),
)


def is_referees_own(error: grpc.RpcError) -> bool:
    """Whether the referee itself ended a call with this status."""
    return any(entry == OWN_STATUS for entry in cast(Any, error).trailing_metadata() or ())


def worth_retrying(error: grpc.RpcError) -> bool:
    """Whether a call that failed so may work later. The caller bounds the tries at its start."""
    if error.code() in _FROM_A_PROXY:
        return not is_referees_own(error)
    return error.code() in _ALWAYS_RETRIED


def split_address(address: str) -> tuple[str, int]:
    """The host and the port of HOST:PORT."""
    found = re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:.]+\]):([0-9]{1,5})", address.strip())
    if not found or int(found[2]) > 65535:
        raise InputError(
            f"cannot read the address {quoted(address)}: write HOST:PORT, as in {DEFAULT_SERVER}"
        )
    return found[1], int(found[2])


@dataclass(frozen=True)
class Endpoint:
    """A referee's address, and what it takes to be let in."""

    server: str
    token: str = field(default="", repr=False)
    ca: str = ""  # the path of the certificate to trust, or SYSTEM_CA; empty for no TLS

    def __post_init__(self) -> None:
        split_address(self.server)
        if not (self.token.isascii() and self.token.isprintable()):
            raise InputError("the token holds a character that no token has: copy it again")

    @classmethod
    def find(
        cls, server: str | None = None, token: str | None = None, ca: str | None = None
    ) -> "Endpoint":
        """Take each part from its argument, or else from its BARPOINT_* variable."""
        return cls(
            (server or os.environ.get("BARPOINT_SERVER") or DEFAULT_SERVER).strip(),
            (token or os.environ.get("BARPOINT_TOKEN", "")).strip(),
            ca or os.environ.get("BARPOINT_CA", ""),
        )

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """What each call must carry."""
        return (("authorization", f"Bearer {self.token}"),) if self.token else ()

    def variables(self, name: str) -> dict[str, str]:
        """The environment that tells a bot's process where to play, and as whom."""
        values = {"SERVER": self.server, "TOKEN": self.token, "CA": self.ca, "NAME": name}
        return {f"BARPOINT_{key}": value for key, value in values.items()}

    @property
    def _trusts_public_authorities(self) -> bool:
        return self.ca == SYSTEM_CA and not Path(self.ca).is_file()

    def channel(self) -> grpc.Channel:
        """A new channel, which connects when it is first used."""
        if not self.ca:
            return grpc.insecure_channel(self.server, _OPTIONS)
        return grpc.secure_channel(self.server, self._credentials(), _OPTIONS)

    def aio_channel(self) -> "grpc.aio.Channel":
        """The same, for asyncio."""
        if not self.ca:
            return grpc.aio.insecure_channel(self.server, _OPTIONS)
        return grpc.aio.secure_channel(self.server, self._credentials(), _OPTIONS)

    def _credentials(self) -> grpc.ChannelCredentials:
        if self._trusts_public_authorities:
            return grpc.ssl_channel_credentials()
        try:
            roots = Path(self.ca).read_bytes()
        except OSError as error:
            raise InputError(f"cannot read the certificate {self.ca}: {error.strerror}") from None
        if b"-----BEGIN CERTIFICATE-----" not in roots:
            raise InputError(f"{self.ca} is not a certificate in PEM form")
        return grpc.ssl_channel_credentials(roots)

    def explain(self, error: grpc.RpcError) -> RefereeError:
        """A failed call, in words."""
        code, cause = error.code(), error.details() or "no reply"
        if is_referees_own(error) and code in _FAILURES:
            return RefereeError(f"{cause} (from the referee at {self.server})")
        if code == grpc.StatusCode.UNAVAILABLE:
            return RefereeError(
                f"cannot reach a referee at {self.server}: {self._advice} (gRPC says: {cause})"
            )
        if worth_retrying(error):  # so it was no refusal
            return RefereeError(f"the call to {self.server} failed ({code.name}): {cause}")
        return RefereeError(f"the referee refused ({code.name}): {cause}")

    @property
    def _advice(self) -> str:
        if not self.ca:
            return "is `barpoint serve` running there? If it uses TLS, set BARPOINT_CA"
        trusted = "a public authority" if self._trusts_public_authorities else self.ca
        return f"is `barpoint serve` running there with TLS, and does {trusted} vouch for it?"
