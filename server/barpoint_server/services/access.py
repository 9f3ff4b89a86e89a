"""Who gets in."""

import hmac
import secrets
from collections.abc import Collection
from pathlib import Path

import grpc

from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_server.live.tickets import Ticket
from barpoint_server.services.errors import CallError, Context
from barpoint_server.store.entrants import Entrants

_UNAUTHENTICATED = grpc.StatusCode.UNAUTHENTICATED


class Access:
    def __init__(
        self, entrants: Entrants, admin_token: str, reserved: Collection[str] = ()
    ) -> None:
        """Only a started bot may play under a `reserved` name."""
        self.entrants = entrants
        self.tickets: dict[str, Ticket] = {}
        self._admin_token = admin_token
        self._reserved = reserved

    def identify(self, context: Context, name: str) -> tuple[str, Ticket | None]:
        """The name that a stream plays under, and its ticket if it is a started bot's."""
        if token := bearer_token(context):
            ticket = self.tickets.get(token)
            if ticket is None:
                raise CallError(_UNAUTHENTICATED, "that token is not valid: ask the host for one")
            return ticket.bot, ticket
        limits.check_name(name)
        if name in self._reserved:
            raise CallError(_UNAUTHENTICATED, f"the name {quoted(name)} is taken: choose another")
        return name, None

    def check_admin(self, context: Context) -> None:
        token = bearer_token(context)
        if not (token and hmac.compare_digest(token.encode(), self._admin_token.encode())):
            details = "this call needs the admin token, which is in a file beside the database"
            raise CallError(_UNAUTHENTICATED, details)


def bearer_token(context: Context) -> str:
    """The token that a call carries, or an empty string."""
    for key, value in context.invocation_metadata() or ():
        if key == "authorization" and isinstance(value, str):
            scheme, _, token = value.strip().partition(" ")
            if scheme.lower() != "bearer":
                raise CallError(_UNAUTHENTICATED, "write the authorization as: Bearer TOKEN")
            return token.strip()
    return ""


def admin_token_path(database: Path) -> Path:
    return database.with_name(database.name + ".admin-token")


def load_admin_token(path: Path) -> str:
    """Read the admin token. The first start writes it, for its owner's eyes only."""
    try:
        if path.exists() and (token := path.read_text("utf-8-sig", "replace").strip()):
            return token
        token = secrets.token_urlsafe(32)
        path.touch(0o600)
        path.chmod(0o600)  # in case it was there, empty
        path.write_text(token + "\n", "utf-8")
        return token
    except OSError as error:
        raise InputError(f"cannot keep the admin token in {path}: {error.strerror}") from None
