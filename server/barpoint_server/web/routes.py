"""The routes under /api, which the page reads."""

import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from barpoint.v1 import game_pb2
from barpoint_referee.errors import unknown
from barpoint_referee.match import wire
from barpoint_referee.match.replay import LogError
from barpoint_referee.rules.variants import VARIANTS
from barpoint_referee.text.json_form import to_line
from barpoint_server.files.jsonl import write_log
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.reader import FINISHED, MatchReader, Selection, read_cursor
from barpoint_server.store.standings_cache import StandingsCache
from barpoint_server.web import documents
from barpoint_server.web.feeds import Feeds

MayWatch = Callable[[str], bool]
"""Whether a token opens a private page. It may block."""

_PAGE_SIZE = 25
_HEARTBEAT_SECONDS = 2
_ENDINGS = {wire.ending_name(e): e for e in game_pb2.Ending.values() if e}


class Api:
    """The handlers of the routes."""

    def __init__(self, database: Database, may_watch: MayWatch | None) -> None:
        self._reader = MatchReader(database)
        self._standings_cache = StandingsCache(database)
        self._feeds = Feeds(self._reader, self._standings_cache)
        self._shared = self._feeds.follower.shared
        self._may_watch = may_watch

    def routes(self) -> list[Route]:
        handlers = {
            "/api/index": self._index,
            "/api/live": self._live,
            "/api/matches": self._matches,
            "/api/matches/{id}": self._match,
            "/api/matches/{id}/events": self._events,
            "/api/matches/{id}/log": self._log,
            "/api/standings": self._standings,
        }
        return [Route(path, self._guarded(handler)) for path, handler in handlers.items()]

    def close(self) -> None:
        self._feeds.follower.close()

    def _guarded(
        self, handler: Callable[[Request], Awaitable[Response]]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def guarded(request: Request) -> Response:
            if not await self._is_admitted(request):
                raise HTTPException(401, "this page is private: it needs a token")
            return await handler(request)

        return guarded

    async def _is_admitted(self, request: Request) -> bool:
        if self._may_watch is None:
            return True
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        token = (bearer or unquote(request.cookies.get("barpoint_token", ""))).strip()
        return bool(token) and await self._shared(self._may_watch, token)

    async def _index(self, _: Request) -> Response:
        names = await self._shared(self._standings_cache.tournaments.names)
        variants = {name: variant.title for name, variant in VARIANTS.items()}
        return _json(to_line({"variants": variants, "endings": [*_ENDINGS], "tournaments": names}))

    async def _matches(self, request: Request) -> Response:
        query = request.query_params
        endings = {"": None, "finished": FINISHED, "unfinished": 0, **_ENDINGS}
        if (ending := query.get("ending", "")) not in endings:
            raise unknown("ending", ending, filter(None, endings))
        selection = Selection(
            **{key: query.get(key, "") for key in ("bot", "variant", "tournament", "opponent")},
            ending=endings[ending],
            round=min(read_cursor(query.get("round", ""), "round"), 2**31 - 1),
        )
        before = read_cursor(query.get("before", ""), "page") or None
        return _json(await self._shared(self._page, selection, before))

    async def _match(self, request: Request) -> Response:
        return _json(await self._shared(self._whole_match, request.path_params["id"]))

    async def _log(self, request: Request) -> Response:
        match_id = await self._shared(self._reader.find, request.path_params["id"])
        headers = {"content-disposition": f'attachment; filename="{match_id}.jsonl"'}
        return Response(
            await self._shared(self._log_text, match_id), 200, headers, "application/jsonl"
        )

    async def _events(self, request: Request) -> Response:
        match_id = await self._shared(self._reader.find, request.path_params["id"])
        after = request.headers.get("last-event-id") or request.query_params.get("after", "")
        return self._stream(request, self._feeds.match(match_id, read_cursor(after, "seq")))

    async def _live(self, request: Request) -> Response:
        return self._stream(request, self._feeds.live())

    async def _standings(self, request: Request) -> Response:
        name = request.query_params.get("tournament", "")
        document = await self._shared(self._standings_cache.standings, name)
        if "text/event-stream" in request.headers.get("accept", ""):
            return self._stream(request, self._feeds.standings(name))
        return _json(document)

    def _stream(self, request: Request, messages: AsyncIterator[str]) -> Response:
        async def body() -> AsyncIterator[str]:
            heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
            with contextlib.suppress(StoreError, LogError):  # the page then connects again
                async for message in messages:
                    if time.monotonic() > heartbeat_at:
                        if not await self._is_admitted(request):
                            return
                        message += ": still here\n\n"
                        heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
                    if message:
                        yield message

        return StreamingResponse(body(), 200, {"x-accel-buffering": "no"}, "text/event-stream")

    def _page(self, selection: Selection, before: int | None) -> str:
        page = self._reader.page(selection, _PAGE_SIZE, before)
        matches = [documents.summary(match) for match in page.matches]
        return to_line({"matches": matches, "next_before": page.next_before})

    def _whole_match(self, match: str) -> str:
        events, _ = documents.events_for_anyone(self._reader, self._reader.find(match))
        return to_line(documents.whole_match(events))

    def _log_text(self, match_id: str) -> str:
        events, _ = documents.events_for_anyone(self._reader, match_id)
        return "".join(f"{line}\n" for line in write_log(events))


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")
