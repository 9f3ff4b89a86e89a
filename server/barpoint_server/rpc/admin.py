"""AdminService: the host's controls. The interceptor lets in only calls with the admin token."""

import asyncio
import weakref
from collections.abc import AsyncIterator, Iterable, Mapping

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, game_pb2, match_pb2
from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.chance import seeded_secret
from barpoint_referee.match.clock import Clock, read_clock
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.rules.variants import make_variant
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_referee.version import __version__
from barpoint_server.live.processes import ProcessEvent, StartedProcess
from barpoint_server.live.referee import Referee
from barpoint_server.rpc.access import Access
from barpoint_server.rpc.errors import CallError, Context
from barpoint_server.scheduling.served import ServedTournaments, StoppedError, check_judge
from barpoint_server.store.tokens import listing
from barpoint_server.store.tournaments import TakenError
from barpoint_server.support.tasks import background


class AdminService(admin_pb2_grpc.AdminServiceServicer):
    """The service with which the host runs matches, tokens and tournaments."""

    def __init__(
        self, referee: Referee, access: Access, clock: Clock, tournaments: ServedTournaments | None
    ) -> None:
        self._referee = referee
        self._reader = referee.reader
        self._access = access
        self._clock = clock
        self._tournaments = tournaments
        self._turns = weakref.WeakValueDictionary[str, asyncio.Lock]()  # by request id

    # Matches

    async def CreateMatch(
        self, request: admin_pb2.CreateMatchRequest, context: Context
    ) -> admin_pb2.CreateMatchResponse:
        return admin_pb2.CreateMatchResponse(match=await self._create(request))

    async def AbortMatch(
        self, request: admin_pb2.AbortMatchRequest, context: Context
    ) -> admin_pb2.AbortMatchResponse:
        limits.check_reason(request.reason)
        if live := self._referee.matches.get(request.match_id):
            self._referee.abort(live, request.reason)
            await live.stored()
        brief = await asyncio.to_thread(self._reader.brief, request.match_id)
        if brief.ended.ending != game_pb2.ENDING_ABORTED:
            state = "has ended" if brief.HasField("ended") else "is not running on this server"
            raise CallError(grpc.StatusCode.FAILED_PRECONDITION, f"that match {state}")
        return admin_pb2.AbortMatchResponse(match=brief)

    async def _create(self, request: admin_pb2.CreateMatchRequest) -> match_pb2.Match:
        label = limits.check_label(request.request_id, "the request id")
        if len(request.bots) != 2:
            raise InputError(f"a match has two bots, not {len(request.bots)}")
        lineup = Lineup((request.bots[0], request.bots[1]))
        if limits.find_name(request.bots[0], request.bots[1:]):
            raise InputError(f"{quoted(request.bots[0])} cannot play itself")
        terms = Terms(
            make_variant(request.variant, request.rules),
            request.points,
            read_clock(request.clock) if request.clock else self._clock,
            request.illegal_limit or limits.DEFAULT_ILLEGAL_LIMIT,
            request.random_opening,
            request.max_decisions if request.HasField("max_decisions") else Terms.max_decisions,
        )
        secret = seeded_secret(request.seed, "created") if request.seed else None
        if not label:
            match_id = await self._announce(terms, lineup, secret)
            return await asyncio.to_thread(self._reader.brief, match_id)
        async with self._turns.setdefault(label, asyncio.Lock()):
            # Read back by label: if another referee had the same call, the store keeps the first.
            while not (made := await asyncio.to_thread(self._reader.made_for, label)):
                await self._announce(terms, lineup, secret, label)
        return made

    async def _announce(
        self, terms: Terms, lineup: Lineup, secret: bytes | None, label: str = ""
    ) -> str:
        live = self._referee.create(terms, lineup, secret, label)
        # A callback, so that the match is played even if the caller hangs up now.
        live.when_stored(lambda: self._referee.seats.fill_when_ready(live))
        await live.stored()
        return live.match.id

    # Tokens

    async def AddBots(
        self, request: admin_pb2.AddBotsRequest, _: Context
    ) -> admin_pb2.AddBotsResponse:
        tokens = await asyncio.to_thread(self._access.tokens.add, list(request.names))
        await self._access.refresh()
        return admin_pb2.AddBotsResponse(bots=tokens)

    async def ListBots(
        self, request: admin_pb2.ListBotsRequest, _: Context
    ) -> admin_pb2.ListBotsResponse:
        await self._access.refresh()
        return admin_pb2.ListBotsResponse(bots=listing(self._access.hashes, self._access.streams()))

    async def RevokeBots(
        self, request: admin_pb2.RevokeBotsRequest, _: Context
    ) -> admin_pb2.RevokeBotsResponse:
        await asyncio.to_thread(self._access.tokens.revoke, list(request.names))
        await self._access.refresh()
        return admin_pb2.RevokeBotsResponse()

    # Tournaments

    async def CreateTournament(
        self, request: admin_pb2.CreateTournamentRequest, _: Context
    ) -> admin_pb2.CreateTournamentResponse:
        served = self._served()
        limits.check_name(request.plan.name, "a tournament")
        plan = read_plan(request.plan)
        check_judge(plan)
        _check_names(plan, served.reserved_names())
        _check_code(plan, served.started_bots())
        await asyncio.to_thread(self._access.tokens.check_plan, plan)
        existed = await asyncio.to_thread(served.store.check, plan)
        if request.validate_only:  # the caller has not started its own bots yet
            _check_not_running(plan, self._referee.processes.values())
        else:
            await asyncio.shield(served.add(plan))
        return admin_pb2.CreateTournamentResponse(existed=existed, referee_version=__version__)

    async def AddRuling(
        self, request: admin_pb2.AddRulingRequest, _: Context
    ) -> admin_pb2.AddRulingResponse:
        await asyncio.shield(self._served().rule(request.tournament, request.ruling))
        return admin_pb2.AddRulingResponse(ruling=request.ruling)

    async def GetProgress(
        self, request: admin_pb2.GetProgressRequest, _: Context
    ) -> admin_pb2.GetProgressResponse:
        try:
            return await self._served().progress(request.tournament)
        except StoppedError as error:
            raise CallError(grpc.StatusCode.FAILED_PRECONDITION, str(error)) from None

    async def Supervise(  # type: ignore[override]  # it writes its own responses
        self, requests: AsyncIterator[admin_pb2.SuperviseRequest], context: Context
    ) -> None:
        served = self._served()
        first = await anext(requests, admin_pb2.SuperviseRequest())
        events = asyncio.Queue[ProcessEvent]()
        bot, digest = limits.check_name(first.bot), limits.check_label(first.digest, "the digest")
        process = StartedProcess(
            bot, first.variant, events.put_nowait, digest, sandboxed=first.sandboxed
        )
        self._referee.add_process(process)
        crash = None
        try:
            await context.write(admin_pb2.SuperviseResponse(token=process.token))
            async with background(_relay(events, context)):
                crash = (await anext(requests, admin_pb2.SuperviseRequest())).crash or None
        finally:
            unfinished = [] if crash or self._referee.lobby.closed else list(process.matches)
            self._referee.remove_process(process.token, crash)
            for live in unfinished:
                served.abort_and_rematch(live, f"the host stopped running {bot}")

    def _served(self) -> ServedTournaments:
        if self._tournaments is None:
            raise CallError(grpc.StatusCode.FAILED_PRECONDITION, "only `serve` takes tournaments")
        return self._tournaments


async def _relay(events: asyncio.Queue[ProcessEvent], context: Context) -> None:
    while True:
        item = admin_pb2.ProcessNews.ValueType((await events.get()).value)
        try:
            await context.write(admin_pb2.SuperviseResponse(news=item))
        except grpc.aio.BaseError:
            return


def _check_not_running(plan: Plan, processes: Iterable[StartedProcess]) -> None:
    """Two runners could start different programs under one name."""
    running = {process.bot for process in processes}.intersection(plan.bots)
    running.difference_update(BUILT_IN_NAMES)
    if running:
        raise TakenError(min(running))


def _check_names(plan: Plan, reserved: set[str]) -> None:
    started = {limits.folded(name) for name in reserved}
    for bot in plan.message.bots:
        if limits.folded(bot.name) in BUILT_IN_NAMES and bot.spec != limits.folded(bot.name):
            raise InputError(f"{quoted(bot.name)} is the name of a built-in bot: choose another")
        if bot.name in plan.remote and limits.folded(bot.name) in started:
            raise InputError(
                f"{quoted(bot.name)} is a started bot in an unfinished tournament: "
                "finish that, withdraw the bot from it, or choose another name"
            )


def _check_code(plan: Plan, started_bots: Mapping[str, Mapping[str, str]]) -> None:
    """A bot's processes play in every tournament that has its name."""
    for tournament, digests in started_bots.items():
        for bot, digest in plan.digests.items():
            if tournament != plan.name and digests.get(bot) not in (None, "", digest):
                raise InputError(
                    f"{quoted(bot)} has other code in {quoted(tournament)}, which is unfinished: "
                    "finish that, withdraw the bot from it, or choose another name"
                )
