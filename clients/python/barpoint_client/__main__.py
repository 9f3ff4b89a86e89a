"""The process of a bot that Barpoint starts.

    SPEC CAPACITY
    SPEC CAPACITY --alone [VARIANT OPPONENT MATCHES RANDOM_OPENING]
    SPEC CAPACITY --think FROM_PARENT TO_PARENT

It finds its referee, name and token in the BARPOINT_* variables. `--alone` says that no supervisor
will replace it. With `--think` it has no stream, and answers its parent on those descriptors.
"""

import os
import sys

from barpoint_client.channel import Endpoint, RefereeError
from barpoint_client.connection import make_seek
from barpoint_client.file_process import THINK
from barpoint_client.in_process import answer_parent, play_here
from barpoint_client.specs import read_spec
from barpoint_referee.errors import InputError


def main(spec: str, capacity: str, mode: str = "", *rest: str) -> int:
    try:
        if mode == THINK:
            answer_parent(read_spec(spec), *map(int, rest))
        else:
            play_here(
                read_spec(spec),
                Endpoint.find(),
                os.environ.get("BARPOINT_NAME", ""),
                int(capacity),
                make_seek(rest[0], rest[1], *map(int, rest[2:])) if rest else None,
                supervised=not mode,
            )
    except (InputError, RefereeError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
