"""MatchService: listing and watching."""

from collections.abc import AsyncIterator, Iterable

from barpoint.v1 import event_pb2, match_pb2, match_pb2_grpc
from barpoint_referee.match.results import crashed_seat, make_public
from barpoint_server.rpc.access import Access, bearer_token
from barpoint_server.rpc.errors import Context
from barpoint_server.store.log_follower import LogFollower
from barpoint_server.store.reader import Selection, not_a_cursor, read_cursor
from barpoint_server.store.standings_cache import StandingsCache

_DEFAULT_PAGE_SIZE = 50
_LARGEST_PAGE_SIZE = 1000


class MatchService(match_pb2_grpc.MatchServiceServicer):
    """The service with which anyone reads matches and standings."""

    def __init__(self, follower: LogFollower, standings: StandingsCache, access: Access) -> None:
        self._access = access
        self._standings = standings
        self._follower = follower
        self._reader = follower.reader

    async def ListMatches(
        self, request: match_pb2.ListMatchesRequest, context: Context
    ) -> match_pb2.ListMatchesResponse:
        ending = 0 if request.unfinished else None
        page = await self._follower.read(
            self._reader.page,
            Selection(
                self._access.spelling(request.bot), request.variant, request.tournament, ending
            ),
            min(request.page_size or _DEFAULT_PAGE_SIZE, _LARGEST_PAGE_SIZE),
            read_cursor(request.page_token, "page token") or None,
        )
        self._withhold(page.matches, bearer_token(context))
        token = str(page.next_before or "")
        return match_pb2.ListMatchesResponse(matches=page.matches, next_page_token=token)

    async def GetMatch(
        self, request: match_pb2.GetMatchRequest, context: Context
    ) -> match_pb2.GetMatchResponse:
        brief = await self._follower.read(self._reader.brief, request.match_id)
        self._withhold([brief], bearer_token(context))
        return match_pb2.GetMatchResponse(match=brief)

    async def GetStandings(
        self, request: match_pb2.GetStandingsRequest, context: Context
    ) -> match_pb2.GetStandingsResponse:
        document = await self._follower.read(self._standings.standings, request.tournament)
        return match_pb2.GetStandingsResponse(json=document)

    async def WatchMatch(
        self, request: match_pb2.WatchMatchRequest, context: Context
    ) -> AsyncIterator[match_pb2.WatchMatchResponse]:
        token = bearer_token(context)
        batches = self._follower.match(request.match_id, request.after_seq, request.so_far)
        async for events in self._access.while_allowed(token, batches):
            response = match_pb2.WatchMatchResponse(events=events)  # a copy: watchers share them
            await self._withhold_in([response.events[-1]], token)
            yield response

    async def WatchMatches(
        self, request: match_pb2.WatchMatchesRequest, context: Context
    ) -> AsyncIterator[match_pb2.WatchMatchesResponse]:
        token = bearer_token(context)
        after = read_cursor(request.cursor, "cursor")
        end = await self._follower.read(self._reader.feed_end)
        if after > end:  # it is from another database, and would skip matches in silence
            raise not_a_cursor(request.cursor, "cursor")
        if request.from_now and not request.cursor:
            after = end
            yield match_pb2.WatchMatchesResponse(cursor=str(after))
        async for events, position in self._access.while_allowed(token, self._follower.feed(after)):
            response = match_pb2.WatchMatchesResponse(events=events, cursor=str(position))
            await self._withhold_in(response.events, token)
            yield response

    def _withhold(self, matches: Iterable[match_pb2.Match], token: str) -> None:
        """Cut out the private text that is not for the holder of this token."""
        if self._access.is_admin(token):
            return
        reader = self._access.holder(token)
        for match in matches:
            seat = crashed_seat(match.ended)
            if seat is None or match.started.bots[seat] != reader:
                make_public(match.ended)

    async def _withhold_in(self, events: Iterable[event_pb2.Event], token: str) -> None:
        """The same for events. A match's end does not name its bots, so they are looked up."""
        if self._access.is_admin(token):
            return
        reader = self._access.holder(token)
        for event in events:
            seat = crashed_seat(event.match_ended)
            if seat is not None and reader:
                brief = await self._follower.shared(self._reader.brief, event.match_id)
                if brief.started.bots[seat] == reader:
                    continue
            make_public(event.match_ended)
