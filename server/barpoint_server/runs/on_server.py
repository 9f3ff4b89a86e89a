"""A tournament that a running server referees, while its started bots run here."""

import asyncio
import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint, worth_retrying
from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.registry import RemoteRegistry
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.support.process import raise_open_file_limit
from barpoint_server.support.tasks import first_of

_CALL_SECONDS = 60
_LOOK_AGAIN_SECONDS = 0.5
_REST_FOR_WORK = 10  # large standings take at most a tenth of the time


def withdrawn_in(standings: dict[str, Any]) -> set[str]:
    return {bot["name"] for bot in standings["bots"] if bot["withdrawn"]}


@dataclass
class ServerRun:
    plan: Plan
    specs: Sequence[BotSpec]
    log_dir: Path
    admin: Endpoint
    standings: dict[str, Any] | None = None  # the latest, once it has begun
    seconds: float = 0.0
    absent: Sequence[str] = ()  # the bots that have a match due, and no stream with room for it

    async def play(self, stop: asyncio.Event) -> None:
        """Follow it until it is over or `stop` is set. The server plays on without us."""
        raise_open_file_limit()
        async with self.admin.aio_channel() as channel:
            desk = RemoteRegistry(self.admin, channel)
            bots = StartedBots(self.plan, self.specs, desk, self.log_dir)
            try:
                existed = await self._create(channel, validate_only=True)
                withdrawn = await self._withdrawn(channel) if existed else set()
                async with bots.running():
                    await first_of(self._direct(channel, bots, withdrawn), stop.wait())
            except grpc.RpcError as error:
                raise self.admin.explain(error) from None
            finally:
                await desk.close()

    async def _direct(
        self, channel: grpc.aio.Channel, bots: StartedBots, withdrawn: set[str]
    ) -> None:
        await bots.start(withdrawn)
        await self._create(channel, validate_only=False)
        await bots.play_until(self._follow(channel), partial(self._withdrawn, channel))

    async def _create(self, channel: grpc.aio.Channel, *, validate_only: bool) -> bool:
        """Returns whether the server already had it."""
        request = admin_pb2.CreateTournamentRequest(
            plan=self.plan.message, validate_only=validate_only
        )
        stub = admin_pb2_grpc.AdminServiceStub(channel)
        reply = await stub.CreateTournament(
            request, timeout=_CALL_SECONDS, metadata=self.admin.metadata
        )
        return reply.existed

    async def _follow(self, channel: grpc.aio.Channel) -> None:
        began_at = fetch_at = time.monotonic()
        while not self.standings or self.standings["status"] != "finished":
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            with _waiting_out_restarts():
                progress = await self._fetch_progress(channel)
                self.absent = [bot for bot in progress.absent if bot in self.plan.remote]
                fetch_at = 0 if progress.finished else fetch_at
            if (asked_at := time.monotonic()) >= fetch_at:
                with _waiting_out_restarts():
                    self.standings = await self._fetch_standings(channel)
                    self.seconds = time.monotonic() - began_at
                    fetch_at = asked_at + _REST_FOR_WORK * (time.monotonic() - asked_at)

    async def _fetch_standings(self, channel: grpc.aio.Channel) -> dict[str, Any]:
        stub = match_pb2_grpc.MatchServiceStub(channel)
        request = match_pb2.GetStandingsRequest(tournament=self.plan.name)
        reply = await stub.GetStandings(request, metadata=self.admin.metadata)
        return dict(json.loads(reply.json))

    async def _withdrawn(self, channel: grpc.aio.Channel) -> set[str]:
        return withdrawn_in(await self._fetch_standings(channel))

    async def _fetch_progress(self, channel: grpc.aio.Channel) -> admin_pb2.GetProgressResponse:
        stub = admin_pb2_grpc.AdminServiceStub(channel)
        request = admin_pb2.GetProgressRequest(tournament=self.plan.name)
        return await stub.GetProgress(request, metadata=self.admin.metadata)


@contextlib.contextmanager
def _waiting_out_restarts() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if not worth_retrying(error):
            raise
