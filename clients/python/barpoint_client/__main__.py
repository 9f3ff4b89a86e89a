"""The process of a bot that Barpoint starts: SPEC CAPACITY [--alone [VARIANT OPPONENT MATCHES]].

It finds its referee, name and token in the BARPOINT_* variables. `--alone` says that no supervisor
will replace it.
"""

import os
import sys

from barpoint_client.channel import Endpoint, RefereeError
from barpoint_client.connection import make_seek
from barpoint_client.launcher import play_here
from barpoint_client.specs import read_spec
from barpoint_referee.errors import InputError


def main(spec: str, capacity: str, alone: str = "", *seek: str) -> int:
    try:
        play_here(
            read_spec(spec),
            Endpoint.find(),
            os.environ.get("BARPOINT_NAME", ""),
            int(capacity),
            make_seek(seek[0], seek[1], int(seek[2])) if seek else None,
            supervised=not alone,
        )
    except (InputError, RefereeError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
