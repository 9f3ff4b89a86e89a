"""A tournament that a running server referees, while its started bots run here."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, match_pb2, match_pb2_grpc
from barpoint_client.channel import WORTH_RETRYING, Endpoint
from barpoint_client.specs import BotSpec
from barpoint_referee.tournament.plan import Plan
from barpoint_server.runs.remote_desk import RemoteDesk
from barpoint_server.runs.started_bots import StartedBots
from barpoint_server.tasks import first_of

_CALL_SECONDS = 60
_LOOK_AGAIN_SECONDS = 0.5


def withdrawn_in(standings: dict[str, Any]) -> set[str]:
    return {bot["name"] for bot in standings["bots"] if bot["withdrawn"]}


@dataclass
class HandedOver:
    plan: Plan
    specs: Sequence[BotSpec]
    log_dir: Path
    admin: Endpoint
    standings: dict[str, Any] | None = None  # the latest, once it has begun
    seconds: float = 0.0
    _offline: frozenset[str] = frozenset()

    async def play(self, stop: asyncio.Event) -> None:
        """Follow it until it is over or `stop` is set. The server plays on without us."""
        async with self.admin.aio_channel() as channel:
            desk = RemoteDesk(self.admin, channel)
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

    def absent(self) -> list[str]:
        """The remote bots that have a match due, and no stream."""
        rounds = self.standings["rounds"] if self.standings else []
        ties = (tie for each in rounds for tie in each["ties"] if tie["remaining"])
        awaited = self._offline.intersection(bot for tie in ties for bot in tie["bots"])
        return [bot for bot in self.plan.bots if bot in awaited]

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
        began_at = time.monotonic()
        while not self.standings or self.standings["status"] != "finished":
            await asyncio.sleep(_LOOK_AGAIN_SECONDS)
            try:
                standings = await self._fetch_standings(channel)
                self._offline = await self._find_offline(channel)
            except grpc.RpcError as error:  # the server may be restarting
                if error.code() not in WORTH_RETRYING:
                    raise
            else:
                self.standings, self.seconds = standings, time.monotonic() - began_at

    async def _fetch_standings(self, channel: grpc.aio.Channel) -> dict[str, Any]:
        stub = match_pb2_grpc.MatchServiceStub(channel)
        request = match_pb2.GetStandingsRequest(tournament=self.plan.name)
        reply = await stub.GetStandings(request, metadata=self.admin.metadata)
        return dict(json.loads(reply.json))

    async def _withdrawn(self, channel: grpc.aio.Channel) -> set[str]:
        return withdrawn_in(await self._fetch_standings(channel))

    async def _find_offline(self, channel: grpc.aio.Channel) -> frozenset[str]:
        stub = admin_pb2_grpc.AdminServiceStub(channel)
        reply = await stub.ListBots(admin_pb2.ListBotsRequest(), metadata=self.admin.metadata)
        return self.plan.remote.difference(bot.name for bot in reply.bots if bot.streams)
