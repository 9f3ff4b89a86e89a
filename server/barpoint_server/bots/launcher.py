"""Starting one process of a bot that reaches its referee over gRPC."""

import asyncio
import sys
from collections.abc import Mapping, Sequence

from barpoint_client.channel import Endpoint
from barpoint_client.processes import Child, File, bot_environment, describe_exit, exit_of
from barpoint_client.specs import BotSpec, Kind

_EXIT_SECONDS = 3.0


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
    folder = spec.folder if spec.kind is Kind.GRPC else None  # a bridge stays here
    return Child(command, folder=folder, env=environment, stdout=output, stderr=output)


class GrpcProcess:
    """Such a process, as its supervisor holds it."""

    def __init__(self, child: Child) -> None:
        self._child = child
        self._exited = exit_of(child.process)
        self.ended = asyncio.create_task(self._how_it_ended())

    async def ask_to_exit(self) -> None:
        self._child.terminate()
        await asyncio.wait([self._exited], timeout=_EXIT_SECONDS)

    def kill(self) -> None:
        self.ended.cancel()
        self._child.kill()

    async def _how_it_ended(self) -> str | None:
        return f"its process {describe_exit(await asyncio.shield(self._exited))}"
