"""MatchService: listing and watching."""

import contextlib
from collections.abc import AsyncIterator

import grpc

from barpoint.v1 import match_pb2, match_pb2_grpc
from barpoint_referee import limits
from barpoint_server.cursors import not_a_cursor, read_cursor
from barpoint_server.services.access import Access, bearer_token
from barpoint_server.services.errors import CallError, Context, statuses
from barpoint_server.store.archive import Selection
from barpoint_server.store.scoreboard import Scoreboard
from barpoint_server.store.watch import Watch

_DEFAULT_PAGE_SIZE = 50
_LARGEST_PAGE_SIZE = 1000


class MatchService(match_pb2_grpc.MatchServiceServicer):
    def __init__(self, watch: Watch, scoreboard: Scoreboard, access: Access) -> None:
        self._access = access
        self._scoreboard = scoreboard
        self._watch = watch
        self._archive = watch.archive
        self._watches = 0

    async def ListMatches(
        self, request: match_pb2.ListMatchesRequest, context: Context
    ) -> match_pb2.ListMatchesResponse:
        async with self._admitted(context):
            ending = 0 if request.unfinished else None
            page = await self._watch.read(
                self._archive.page,
                Selection(request.bot, request.variant, request.tournament, ending),
                min(request.page_size or _DEFAULT_PAGE_SIZE, _LARGEST_PAGE_SIZE),
                read_cursor(request.page_token, "page token") or None,
            )
        token = str(page.next_before or "")
        return match_pb2.ListMatchesResponse(matches=page.matches, next_page_token=token)

    async def GetMatch(
        self, request: match_pb2.GetMatchRequest, context: Context
    ) -> match_pb2.GetMatchResponse:
        async with self._admitted(context):
            brief = await self._watch.read(self._archive.brief, request.match_id)
        return match_pb2.GetMatchResponse(match=brief)

    async def GetStandings(
        self, request: match_pb2.GetStandingsRequest, context: Context
    ) -> match_pb2.GetStandingsResponse:
        async with self._admitted(context):
            document = await self._watch.read(self._scoreboard.standings, request.tournament)
        return match_pb2.GetStandingsResponse(json=document)

    async def WatchMatch(
        self, request: match_pb2.WatchMatchRequest, context: Context
    ) -> AsyncIterator[match_pb2.WatchMatchResponse]:
        async with self._admitted(context) as token:
            self._count_watch(context, token)
            batches = self._watch.match(request.match_id, request.after_seq)
            async for events in self._access.while_allowed(token, batches):
                yield match_pb2.WatchMatchResponse(events=events)

    async def WatchMatches(
        self, request: match_pb2.WatchMatchesRequest, context: Context
    ) -> AsyncIterator[match_pb2.WatchMatchesResponse]:
        async with self._admitted(context) as token:
            self._count_watch(context, token)
            after = read_cursor(request.cursor, "cursor")
            end = await self._watch.read(self._archive.feed_end)
            if after > end:  # it is from another database, and would skip matches in silence
                raise not_a_cursor(request.cursor, "cursor")
            if request.from_now and not request.cursor:
                after = end
                yield match_pb2.WatchMatchesResponse(cursor=str(after))
            async for events, position in self._access.while_allowed(
                token, self._watch.feed(after)
            ):
                yield match_pb2.WatchMatchesResponse(events=events, cursor=str(position))

    def _count_watch(self, context: Context, token: str) -> None:
        """Hold a place for as long as the call lasts. The host can always watch."""
        if self._watches >= limits.WATCHES and not self._access.is_admin(token):
            details = f"{limits.WATCHES:,} watches are open, which is the limit: try again later"
            raise CallError(grpc.StatusCode.RESOURCE_EXHAUSTED, details)
        self._watches += 1
        context.add_done_callback(self._end_watch)  # type: ignore[arg-type]

    def _end_watch(self, _: Context) -> None:
        self._watches -= 1

    @contextlib.asynccontextmanager
    async def _admitted(self, context: Context) -> AsyncIterator[str]:
        """The block of a call that only a watcher may make. Gives the watcher's token."""
        async with statuses(context):
            token = bearer_token(context)
            await self._access.check_watcher(token)
            yield token
