"""The calls of AdminService that concern tournaments."""

import asyncio
from collections.abc import AsyncIterator, Iterable

import grpc

from barpoint.v1 import admin_pb2
from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_server.live.referee import Referee
from barpoint_server.live.tickets import News, Ticket
from barpoint_server.services.access import Access
from barpoint_server.services.errors import CallError, Context, statuses
from barpoint_server.store.tournaments import already_running
from barpoint_server.tasks import background
from barpoint_server.tournaments.office import Office


class TournamentCalls:
    _referee: Referee
    _access: Access
    _office: Office | None

    async def CreateTournament(
        self, request: admin_pb2.CreateTournamentRequest, context: Context
    ) -> admin_pb2.CreateTournamentResponse:
        async with statuses(context):
            office = self._admit(context)
            limits.check_name(request.plan.name, "a tournament")
            plan = read_plan(request.plan)
            _check_names(plan, office.reserved_names())
            await asyncio.to_thread(self._access.entrants.check_entry, plan)
            existed = await asyncio.to_thread(office.store.check, plan)
            if request.validate_only:  # the caller has not started its own bots yet
                _check_not_running(plan, self._access.tickets.values())
            else:
                await asyncio.shield(office.accept(plan))
        return admin_pb2.CreateTournamentResponse(existed=existed)

    async def AddRuling(
        self, request: admin_pb2.AddRulingRequest, context: Context
    ) -> admin_pb2.AddRulingResponse:
        async with statuses(context):
            await asyncio.shield(self._admit(context).rule(request.tournament, request.ruling))
        return admin_pb2.AddRulingResponse(ruling=request.ruling)

    async def Supervise(
        self, requests: AsyncIterator[admin_pb2.SuperviseRequest], context: Context
    ) -> None:
        async with statuses(context):
            office = self._admit(context)
            first = await anext(requests, admin_pb2.SuperviseRequest())
            news: asyncio.Queue[News] = asyncio.Queue()
            ticket = Ticket(limits.check_name(first.bot), first.variant, news.put_nowait)
        self._access.tickets[ticket.token] = ticket
        crash = None
        try:
            await context.write(admin_pb2.SuperviseResponse(token=ticket.token))
            async with background(_relay(news, context)):
                crash = (await anext(requests, admin_pb2.SuperviseRequest())).crash or None
        finally:
            del self._access.tickets[ticket.token]
            orphans = [] if crash or self._referee.lobby.closed else list(ticket.seats)
            self._referee.withdraw_ticket(ticket, crash)
            for seat in orphans:
                office.call_off_soon(seat.live, f"the host stopped running {seat.bot}")

    def _admit(self, context: Context) -> Office:
        self._access.check_admin(context)
        if self._office is None:
            raise CallError(grpc.StatusCode.FAILED_PRECONDITION, "only `serve` takes tournaments")
        return self._office


async def _relay(news: asyncio.Queue[News], context: Context) -> None:
    while True:
        item = admin_pb2.ProcessNews.ValueType((await news.get()).value)
        try:
            await context.write(admin_pb2.SuperviseResponse(news=item))
        except grpc.aio.BaseError:
            return


def _check_not_running(plan: Plan, tickets: Iterable[Ticket]) -> None:
    """Two runners could start different programs under one name."""
    running = {ticket.bot for ticket in tickets}.intersection(plan.bots).difference(BUILT_IN_NAMES)
    if running:
        raise already_running(min(running))


def _check_names(plan: Plan, reserved: set[str]) -> None:
    for bot in plan.message.bots:
        if bot.name in BUILT_IN_NAMES and bot.spec != bot.name:
            raise InputError(f"{quoted(bot.name)} is the name of a built-in bot: choose another")
    if taken := plan.remote & reserved:
        raise InputError(
            f"{quoted(min(taken))} is a started bot in an unfinished tournament: "
            "finish that, withdraw the bot from it, or choose another name"
        )
