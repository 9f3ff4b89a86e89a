"""Starting one process of a bot. Every bot that Barpoint starts is started here."""

import sys
from collections.abc import Mapping, Sequence

from barpoint_client.channel import Endpoint
from barpoint_client.processes import Child, File, bot_environment
from barpoint_client.specs import BotSpec, Kind


def launch(
    spec: BotSpec,
    endpoint: Endpoint,
    *,
    capacity: int = 1,
    output: File = None,
    arguments: Sequence[str] = (),
    variables: Mapping[str, str] | None = None,
) -> Child:
    """Start a process that plays at `endpoint`, under the spec's name. Raises OSError.

    All that it prints goes to `output`, or else to our own stdout and stderr. `arguments` are for
    the SDK's process, so a `grpc:` command gets none.
    """
    command = spec.command(capacity, *arguments)
    environment = bot_environment({**endpoint.variables(spec.name), **(variables or {})})
    if spec.kind is Kind.HUMAN:  # our stdout is kept for the result
        terminal = sys.stderr.fileno()
        return Child(command, env=environment, stdin=None, stdout=terminal, needs_terminal=True)
    return Child(command, env=environment, stdout=output, stderr=output)
