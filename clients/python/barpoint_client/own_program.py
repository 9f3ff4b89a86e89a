"""`run`, for a bot that is a program of its own.

gRPC is loaded only when that is called, so that a bot can import it in an environment with none.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from barpoint_client.program import BotSource, PythonProgram
from barpoint_referee import limits
from barpoint_referee.errors import InputError


def run(
    bot: BotSource,
    *,
    name: str | None = None,
    server: str | None = None,
    token: str | None = None,
    ca: str | None = None,
    seek: str | None = None,
    against: str = "",
    matches: int = 1,
    random_opening: int = 0,
    capacity: int = 1,
    variants: Sequence[str] = (),
    detail: str = "outcomes",
    version: str = "",
) -> None:
    """Connect a function `choose(prompt)`, or a class with such a method, to a referee.

    With `seek`, a variant, it plays that many `matches` and returns. The referee picks the first
    `random_opening` actions of each. Without `seek` it plays whatever the host assigns, until it
    is interrupted. `name`, `server`, `token` and `ca` default to the BARPOINT_* variables. Raises
    InputError for a bad argument, and RefereeError if the referee refuses the bot or cannot be
    reached at the start.
    """
    from barpoint_client.channel import Endpoint
    from barpoint_client.connection import make_seek, play

    if not seek and (against or matches != 1):
        raise InputError("against and matches go with seek=VARIANT")
    if not seek and random_opening:
        raise InputError("random_opening goes with seek=VARIANT")
    endpoint = Endpoint.find(server, token, ca)
    script = "" if endpoint.token else Path(sys.argv[0]).stem[: limits.NAME_CHARACTERS] or "bot"
    play(
        PythonProgram(bot, version=version, variants=variants, detail=detail),
        endpoint,
        name or os.environ.get("BARPOINT_NAME") or script,
        capacity,
        make_seek(seek, against, matches, random_opening) if seek else None,
    )
