"""AdminService: the host's controls."""

import asyncio

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, game_pb2, match_pb2
from barpoint_referee import limits
from barpoint_referee.chance import seeded_secret
from barpoint_referee.clock import Clock, read_clock
from barpoint_referee.errors import InputError
from barpoint_referee.terms import DEFAULT_ILLEGAL_LIMIT, Pairing, Terms
from barpoint_referee.variants import make_variant
from barpoint_server.live.referee import Referee
from barpoint_server.services.access import Access
from barpoint_server.services.errors import CallError, Context, statuses


class AdminService(admin_pb2_grpc.AdminServiceServicer):
    def __init__(self, referee: Referee, access: Access, clock: Clock) -> None:
        self._referee = referee
        self._archive = referee.archive
        self._access = access
        self._clock = clock

    async def CreateMatch(
        self, request: admin_pb2.CreateMatchRequest, context: Context
    ) -> admin_pb2.CreateMatchResponse:
        async with statuses(context):
            self._access.check_admin(context)
            brief = await self._create(request)
        return admin_pb2.CreateMatchResponse(match=brief)

    async def AbortMatch(
        self, request: admin_pb2.AbortMatchRequest, context: Context
    ) -> admin_pb2.AbortMatchResponse:
        async with statuses(context):
            self._access.check_admin(context)
            if limits.exceeds(request.reason, limits.COMMENT_BYTES):
                raise InputError(f"the reason is over {limits.COMMENT_BYTES} bytes long")
            if live := self._referee.matches.get(request.match_id):
                self._referee.abort(live, request.reason)
                await live.stored()
            brief = await asyncio.to_thread(self._archive.brief, request.match_id)
            if brief.ended.ending != game_pb2.ENDING_ABORTED:
                state = "has ended" if brief.HasField("ended") else "is not running on this server"
                raise CallError(grpc.StatusCode.FAILED_PRECONDITION, f"that match {state}")
        return admin_pb2.AbortMatchResponse(match=brief)

    async def _create(self, request: admin_pb2.CreateMatchRequest) -> match_pb2.Match:
        label = limits.check_label(request.request_id, "the request id")
        if len(request.bots) != 2:
            raise InputError(f"a match has two bots, not {len(request.bots)}")
        pairing = Pairing((request.bots[0], request.bots[1]))
        terms = Terms(
            make_variant(request.variant, request.rules),
            request.points,
            read_clock(request.clock) if request.clock else self._clock,
            request.illegal_limit or DEFAULT_ILLEGAL_LIMIT,
            request.random_opening,
        )
        if label and (made := await asyncio.to_thread(self._archive.made_for, label)):
            return made
        secret = seeded_secret(request.seed, "created") if request.seed else None
        live = self._referee.create(terms, pairing, secret, label)
        live.when_stored(lambda: self._referee.seat_when_ready(live))
        await live.stored()
        # Of two calls that overlap with one label, the store keeps the first.
        if label and (made := await asyncio.to_thread(self._archive.made_for, label)):
            return made
        return await asyncio.to_thread(self._archive.brief, live.match.id)
