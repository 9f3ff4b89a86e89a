"""Where unpacked and built bots are kept between runs."""

import os
from pathlib import Path

from barpoint_server.bots.hosts_error import HostsError


def cache_folder() -> Path:
    """It is made if need be, for its owner alone, since it holds the teams' code."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "barpoint")
    folder = Path(os.environ.get("BARPOINT_CACHE") or usual).expanduser().absolute()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HostsError(
            f"cannot make the cache {folder}: {error.strerror}; name another in BARPOINT_CACHE"
        ) from None
    return folder
