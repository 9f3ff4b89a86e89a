"""A tournament that a running server referees, while its started bots run here."""

import asyncio
import contextlib
import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint, worth_retrying
from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.rulings import forfeit_ruling
from barpoint_server.bots.output import BotError
from barpoint_server.bots.registry import RemoteRegistry
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.runs.run import Progress, Run, Standings, unless_stopped
from barpoint_server.support.process import raise_open_file_limit
from barpoint_server.support.tasks import first_of

_CALL_SECONDS = 60
_POLL_SECONDS = 0.5
_REST_FOR_WORK = 10  # large standings take at most a tenth of the time


def left_out_of(standings: Standings) -> set[str]:
    """The bots that are withdrawn, or have failed. An older server knows of no failures."""
    return {bot["name"] for bot in standings["bots"] if bot["withdrawn"] or bot.get("failure")}


class ServerRun(Run):
    """A run that is handed to a server. If it is stopped, the server plays on without us."""

    def __init__(
        self, plan: Plan, specs: Sequence[BotSpec], log_dir: Path, admin: Endpoint
    ) -> None:
        super().__init__(plan, specs, log_dir)
        self._admin = admin
        self._standings: Standings | None = None  # the latest
        self._seconds = 0.0
        self._absent: Sequence[str] = ()

    async def progress(self) -> Progress | None:
        return Progress(self._standings, self._absent, self._seconds) if self._standings else None

    def how_to_go_on(self, progress: Progress | None) -> list[str]:
        advice = (
            "The server plays on with the remote bots. Run this again to bring back the others."
        )
        return [advice] if progress else []

    async def play(self, stop: asyncio.Event) -> None:
        raise_open_file_limit()
        async with self._admin.aio_channel() as channel:
            registry = RemoteRegistry(self._admin, channel)
            try:
                existed = await self._create(channel, validate_only=True)
                so_far = await self._fetch_standings(channel) if existed else {"bots": []}
                left_out = left_out_of(so_far)
                wanted = [spec for spec in self.specs if spec.name not in left_out]
                preparing = self.faults.prepare(wanted, self.log_dir, self._played_as_is(so_far))
                specs = await unless_stopped(preparing, stop)
                if specs is None:
                    return
                bots = StartedBots(self.plan, specs, registry, self.log_dir)
                async with bots.running():
                    await first_of(self._play_to_the_end(channel, bots, left_out), stop.wait())
            except grpc.RpcError as error:
                raise self._admin.explain(error) from None
            finally:
                await registry.close()

    def _played_as_is(self, standings: Standings) -> set[str]:
        played = {(bot["name"], bot["digest"]) for bot in standings["bots"] if bot["decisions"]}
        return {bot for bot, _ in self.plan.digests.items() & played}

    async def _play_to_the_end(
        self, channel: grpc.aio.Channel, bots: StartedBots, left_out: set[str]
    ) -> None:
        await bots.start(self.faults.note)
        self.faults.check_some_can_play(left_out)
        await self._create(channel, validate_only=False)
        for error in self.faults.by_bot.values():
            await self._forfeit(channel, error)

        async def on_failure(error: BotError, bot: str) -> None:
            if bot not in await self._left_out(channel) and self.faults.note(error):
                await self._forfeit(channel, error)

        await bots.play_until(self._follow(channel), on_failure)

    async def _forfeit(self, channel: grpc.aio.Channel, error: BotError) -> None:
        ruling = forfeit_ruling(error.to_mend, error.what)
        request = admin_pb2.AddRulingRequest(tournament=self.plan.name, ruling=ruling)
        stub = admin_pb2_grpc.AdminServiceStub(channel)
        await stub.AddRuling(request, metadata=self._admin.metadata, wait_for_ready=True)

    async def _create(self, channel: grpc.aio.Channel, *, validate_only: bool) -> bool:
        """Returns whether the server already had it."""
        request = admin_pb2.CreateTournamentRequest(
            plan=self.plan.message, validate_only=validate_only
        )
        stub = admin_pb2_grpc.AdminServiceStub(channel)
        reply = await stub.CreateTournament(
            request, timeout=_CALL_SECONDS, metadata=self._admin.metadata
        )
        plan = self.plan
        if not reply.referee_version and (plan.book or plan.clocks or plan.message.same_dice):
            raise InputError(
                "that server is too old for openings, clock_for and same_dice: upgrade it"
            )
        return reply.existed

    async def _follow(self, channel: grpc.aio.Channel) -> None:
        began_at = fetch_at = time.monotonic()
        while not self._standings or self._standings["status"] != "finished":
            await asyncio.sleep(_POLL_SECONDS)
            with _waiting_out_restarts():
                progress = await self._fetch_progress(channel)
                self._absent = [bot for bot in progress.absent if bot in self.plan.remote]
                fetch_at = 0 if progress.finished else fetch_at
            if (asked_at := time.monotonic()) >= fetch_at:
                with _waiting_out_restarts():
                    self._standings = await self._fetch_standings(channel)
                    self._seconds = time.monotonic() - began_at
                    fetch_at = asked_at + _REST_FOR_WORK * (time.monotonic() - asked_at)

    async def _fetch_standings(self, channel: grpc.aio.Channel) -> Standings:
        stub = match_pb2_grpc.MatchServiceStub(channel)
        request = match_pb2.GetStandingsRequest(tournament=self.plan.name)
        reply = await stub.GetStandings(request, metadata=self._admin.metadata)
        return dict(json.loads(reply.json))

    async def _left_out(self, channel: grpc.aio.Channel) -> set[str]:
        return left_out_of(await self._fetch_standings(channel))

    async def _fetch_progress(self, channel: grpc.aio.Channel) -> admin_pb2.GetProgressResponse:
        stub = admin_pb2_grpc.AdminServiceStub(channel)
        request = admin_pb2.GetProgressRequest(tournament=self.plan.name)
        return await stub.GetProgress(request, metadata=self._admin.metadata)


@contextlib.contextmanager
def _waiting_out_restarts() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        if not worth_retrying(error):
            raise
