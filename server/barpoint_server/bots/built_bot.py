"""A bot whose folder is ready to run."""

import base64
import pickle
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from barpoint.v1 import tournament_pb2
from barpoint_client.engines.command import CommandEngine
from barpoint_client.engines.engine import Engine, start_engine
from barpoint_client.engines.pipes import Log
from barpoint_client.engines.python_engine import PythonEngine
from barpoint_client.processes import Command, File
from barpoint_client.specs import BotSpec, Kind
from barpoint_server.bots.sandbox.bubblewrap import Layout
from barpoint_server.bots.sandbox.engine import start_in_sandbox

_MODULE = "barpoint_server.bots.folder_bridge"


@dataclass(frozen=True)
class BuiltBot(BotSpec):
    """Its `kind` is that of what it runs: FILE, COMMAND or GRPC."""

    run: Command = ""
    digest: str = ""
    layout: Layout | None = None  # of its sandbox
    variables: Mapping[str, str] = field(default_factory=dict)  # outside one
    code: tuple[Path, ...] = ()  # the files that its author can still change

    @property
    def is_engine(self) -> bool:
        return self.kind is not Kind.GRPC

    @property
    def sandboxed(self) -> bool:
        return self.layout is not None

    @property
    def entrant(self) -> tournament_pb2.Entrant:
        return tournament_pb2.Entrant(name=self.name, spec=self.text, digest=self.digest)

    def files(self) -> list[Path]:
        return list(self.code)

    def command(self, capacity: int, *flags: str) -> Command:
        if self.kind is Kind.GRPC:
            return self.run
        whole = base64.b64encode(pickle.dumps(self)).decode()
        return [sys.executable, "-P", "-m", _MODULE, whole, str(capacity), *flags]

    async def start_engine(self, name: str, log: Log, stderr: File = None) -> Engine:
        kind = PythonEngine if self.kind is Kind.FILE else CommandEngine
        if self.layout:
            return await start_in_sandbox(kind, self.layout, self.run, name, log)
        return await start_engine(kind, self.run, name, log, stderr, self.folder, self.variables)
