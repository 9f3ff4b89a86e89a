"""Where the page is offered, and to whom. It is quick to import: the page itself is not."""

import contextlib
import json
import socket
from dataclasses import asdict, dataclass, field

from barpoint_referee.errors import InputError
from barpoint_server.services.address import ANY_LOOPBACK_PORT, Address
from barpoint_server.services.door import Door

USUAL_ADDRESS = Address("127.0.0.1", 8080)


@dataclass(frozen=True)
class Site:
    """All that the page's process needs, beside its socket."""

    database: str = field(repr=False)  # where it is
    private: bool = False
    admin_token: str = field(default="", repr=False)
    tls_cert: str = ""
    tls_key: str = ""

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True)
class PageSocket:
    socket: socket.socket
    address: Address
    tls: bool

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://{self.address}/"


def listen_for_page(web: str | None, door: Door) -> PageSocket:
    """With no address given, any free port will do if the usual one is taken.

    On loopback the page has no TLS, since a browser would refuse the certificate there.
    """
    address = Address.read(web) if web else USUAL_ADDRESS
    tls = bool(door.tls_cert) and not address.is_loopback
    if door.private and not (address.is_loopback or tls or door.insecure):
        raise InputError(
            f"a private page on {address} takes tokens: give --tls-cert and --tls-key, "
            "or --insecure to let them travel in clear"
        )
    bound = None
    with contextlib.suppress(*() if web else (InputError,)):
        bound = address.bind("--web")
    bound = bound or ANY_LOOPBACK_PORT.bind("--web")
    return PageSocket(bound, address._replace(port=bound.getsockname()[1]), tls)


def site_for(database: str, door: Door, listener: PageSocket, admin_token: str) -> Site:
    tls = (door.tls_cert, door.tls_key) if listener.tls else ("", "")
    return Site(database, door.private, admin_token, *tls)
