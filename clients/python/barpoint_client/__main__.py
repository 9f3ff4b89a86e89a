"""The process of a bot that Barpoint starts.

    SPEC CAPACITY
    SPEC CAPACITY --alone [VARIANT OPPONENT MATCHES RANDOM_OPENING]
    SPEC CAPACITY --think FROM_PARENT TO_PARENT

It finds its referee, name and token in the BARPOINT_* variables. `--alone` says that no supervisor
will replace it. With `--think` it has no stream, and answers its parent on those descriptors.
"""

import sys
from functools import partial

from barpoint_client.in_process import run_process
from barpoint_client.specs import read_spec

if __name__ == "__main__":
    sys.exit(run_process(partial(read_spec, sys.argv[1]), *sys.argv[2:]))
