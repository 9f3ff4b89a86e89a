"""Where the admin token comes from."""

import os
import secrets
from pathlib import Path

from barpoint_referee.errors import InputError
from barpoint_server.store.database import file_of


def admin_token_for(location: str) -> str:
    """The token that a server of this database asks for."""
    token = os.environ.get("BARPOINT_ADMIN_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("BARPOINT_ADMIN_TOKEN must be printable ASCII, or no call can carry it")
    return token or load_admin_token(admin_token_path(location))


def admin_token_path(location: str) -> Path:
    """Beside the database's file, or in the current folder if it has none."""
    return Path(f"{file_of(location) or 'barpoint'}.admin-token")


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
