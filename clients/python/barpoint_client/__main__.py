"""The process of a bot that Barpoint starts: SPEC CAPACITY [VARIANT OPPONENT MATCHES].

It finds its referee, name and token in the BARPOINT_* variables.
"""

import logging
import os
import sys
import traceback

from barpoint_client.bot_file import BotFileError
from barpoint_client.channel import Endpoint, RefereeError
from barpoint_client.connection import make_seek, play
from barpoint_client.specs import read_spec
from barpoint_referee.errors import InputError


def main(spec: str, capacity: str, *seek: str) -> int:
    level = logging.INFO if seek else logging.WARNING
    logging.basicConfig(format="%(message)s", level=level)
    try:
        play(
            read_spec(spec).load(),
            Endpoint.find(),
            os.environ.get("BARPOINT_NAME", ""),
            int(capacity),
            make_seek(seek[0], seek[1], int(seek[2])) if seek else None,
        )
    except (InputError, RefereeError) as error:
        if isinstance(error, BotFileError):
            traceback.print_exception(error.__cause__)
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
