"""Write a Barpoint bot in Python. These names are the whole public API."""

import os

# gRPC reads this when it is first imported. Its fork handlers can crash a child process that is
# only on its way to exec, and its own log lines would bury ours.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

from barpoint.v1.event_pb2 import Event
from barpoint.v1.play_pb2 import Prompt
from barpoint_client.learning import env
from barpoint_client.own_program import run
from barpoint_client.program import Choice
from barpoint_referee.errors import (
    ActionError,
    AmbiguousActionError,
    IllegalActionError,
    InputError,
    RefereeError,
    UnreadableActionError,
)
from barpoint_referee.state import State
from barpoint_referee.version import __version__

__all__ = [
    "ActionError",
    "AmbiguousActionError",
    "Choice",
    "Event",
    "IllegalActionError",
    "InputError",
    "Prompt",
    "RefereeError",
    "State",
    "UnreadableActionError",
    "__version__",
    "env",
    "run",
]
