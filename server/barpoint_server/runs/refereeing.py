"""A referee with the bots that it starts, for the length of a block."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from barpoint_client.channel import Endpoint
from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.server import Server
from barpoint_server.store.committer import DiscardingCommitter
from barpoint_server.store.database import Database
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.process import raise_open_file_limit

_NO_ENDPOINT = Endpoint("unused.invalid:1")  # for a registry whose bots are all on pipes


def scratch_referee(database: Database) -> Referee:
    """One that stores no match."""
    return Referee(database, served=False, committer=DiscardingCommitter)


def server_for(referee: Referee, plan: Plan, listening: ListenConfig | None = None) -> Server:
    """With no `listening`, it takes any free port on loopback."""
    return Server(referee, listening or ListenConfig(), reserved=lambda: plan.started)


@contextlib.asynccontextmanager
async def refereeing(
    referee: Referee,
    server: Server | None,
    plan: Plan,
    specs: Sequence[BotSpec],
    log_dir: Path,
    *,
    marks_decisions: bool = False,
) -> AsyncIterator[StartedBots]:
    """The bots to start, which must have been prepared. Those on pipes need no server.

    A plan with a name leaves its unfinished matches to be resumed. Any other aborts them.
    """
    raise_open_file_limit()
    registry = LocalRegistry(referee, server.endpoint if server else _NO_ENDPOINT)
    bots = StartedBots(plan, specs, registry, log_dir, marks_decisions=marks_decisions)
    serving = server.running() if server else contextlib.nullcontext()
    async with referee.running(), serving, bots.running():
        try:
            yield bots
        finally:
            for live in [] if plan.name else referee.matches.values():
                referee.abort(live, "the run was stopped")
            await referee.stop_play()
            await referee.lobby.wait_for_last_frames()
