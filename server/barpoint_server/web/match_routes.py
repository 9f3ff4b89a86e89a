"""The routes of matches and tournaments, which only read."""

import contextlib
import time
from collections.abc import AsyncIterator

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from barpoint_referee.errors import InputError, QuotaError, unknown
from barpoint_referee.match.replay import LogError
from barpoint_referee.text.json_form import to_line
from barpoint_server.files.jsonl import write_log
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.match_counts import MatchCounts
from barpoint_server.store.reader import (
    FINISHED,
    RESULTS,
    MatchReader,
    Selection,
    brief_of,
    read_cursor,
)
from barpoint_server.store.standings_cache import StandingsCache
from barpoint_server.web import documents
from barpoint_server.web.exchange import Handler, download, json_response
from barpoint_server.web.feeds import Feeds
from barpoint_server.web.ruled import StoredRulings
from barpoint_server.web.visitors import Visitors

_PAGE_SIZE = 25
_RUNNING_NAMED = 256  # which is a match for every bot of the largest tournament, and more
_HEARTBEAT_SECONDS = 2


class MatchRoutes:
    """The handlers of those routes."""

    def __init__(self, database: Database, visitors: Visitors) -> None:
        self._reader = MatchReader(database)
        self._counts = MatchCounts(database)
        self._rulings = StoredRulings(database)
        self._standings_cache = StandingsCache(database)
        self._feeds = Feeds(self._reader, self._counts)
        self._shared = self._feeds.follower.shared
        self._visitors = visitors

    def handlers(self) -> list[Handler]:
        answers = {
            "/api/index": self._index,
            "/api/live": self._live,
            "/api/matches": self._matches,
            "/api/matches/{id}": self._match,
            "/api/matches/{id}/events": self._events,
            "/api/matches/{id}/log": self._log,
            "/api/standings": self._standings,
            "/api/progress": self._progress,
        }
        return [Handler("GET", path, answer) for path, answer in answers.items()]

    def close(self) -> None:
        self._feeds.follower.close()

    async def _index(self, _: Request) -> Response:
        names = await self._shared(self._standings_cache.tournaments.names)
        return json_response(documents.index(names))

    async def _matches(self, request: Request) -> Response:
        query = request.query_params
        endings = {"": None, "finished": FINISHED, "unfinished": 0, **documents.ENDINGS}
        if (ending := query.get("ending", "")) not in endings:
            raise unknown("ending", ending, filter(None, endings))
        if (result := query.get("result", "")) not in ("", *RESULTS):
            raise unknown("result", result, RESULTS)
        if result and not query.get("bot", "").strip():
            raise InputError("a result is one bot's: name the bot too")
        selection = Selection(
            **{key: query.get(key, "") for key in ("bot", "variant", "tournament", "opponent")},
            ending=endings[ending],
            round=min(read_cursor(query.get("round", ""), "round"), 2**31 - 1),
            result=result,
            official=bool(query.get("official")),
        )
        before = read_cursor(query.get("before", ""), "page") or None
        return json_response(await self._shared(self._page, selection, before))

    async def _progress(self, request: Request) -> Response:
        name = request.query_params.get("tournament", "")
        return json_response(await self._shared(self._progress_of, name))

    async def _match(self, request: Request) -> Response:
        return json_response(await self._shared(self._whole_match, request.path_params["id"]))

    async def _log(self, request: Request) -> Response:
        match_id = await self._shared(self._reader.find, request.path_params["id"])
        text = await self._shared(self._log_text, match_id)
        return download(text, f"{match_id}.jsonl", "application/jsonl")

    async def _events(self, request: Request) -> Response:
        match_id = await self._shared(self._reader.find, request.path_params["id"])
        after = request.headers.get("last-event-id") or request.query_params.get("after", "")
        return self._stream(request, self._feeds.match(match_id, read_cursor(after, "seq")))

    async def _live(self, request: Request) -> Response:
        return self._stream(request, self._feeds.live())

    async def _standings(self, request: Request) -> Response:
        name, cache = request.query_params.get("tournament", ""), self._standings_cache
        read = cache.without_waiting if request.query_params.get("may_be_old") else cache.standings
        document = await self._shared(read, name)
        if "text/event-stream" in request.headers.get("accept", ""):
            return self._stream(request, self._feeds.standings(read, name))
        return json_response(document)

    def _stream(self, request: Request, messages: AsyncIterator[str]) -> Response:
        async def body() -> AsyncIterator[str]:
            heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
            with contextlib.suppress(StoreError, LogError, QuotaError):  # it connects again
                async for message in messages:
                    if time.monotonic() > heartbeat_at:
                        if not await self._visitors.may_watch(request):
                            return
                        message += ": still here\n\n"
                        heartbeat_at = time.monotonic() + _HEARTBEAT_SECONDS
                    if message:
                        yield message

        return StreamingResponse(body(), 200, {"x-accel-buffering": "no"}, "text/event-stream")

    def _page(self, selection: Selection, before: int | None) -> str:
        names = (name if name.strip() else "" for name in (selection.bot, selection.opponent))
        bot, opponent = map(self._counts.spelling, names)
        selection = selection._replace(bot=bot, opponent=opponent)
        page = self._reader.page(selection, _PAGE_SIZE, before)
        results = {key: selection._replace(result=key) for key in RESULTS if bot}
        return to_line(
            {
                "matches": list(
                    map(documents.summary, page.matches, self._rulings.on(page.matches))
                ),
                "next_before": page.next_before,
                "bot": bot,
                "total": self._counts.total(selection),
                "results": {key: self._counts.total(each) for key, each in results.items()},
            }
        )

    def _progress_of(self, name: str) -> str:
        """What the standings do not say: what is being played, and who is not there."""
        tournaments = self._standings_cache.tournaments
        owner, plan = tournaments.ownership(name).owner, tournaments.amended_plan(name).plan
        running = self._reader.page(Selection(tournament=name, ending=0), _RUNNING_NAMED).matches
        return to_line(
            {
                "refereed": bool(owner),
                "absent": sorted(set(plan.remote) - self._counts.present(owner)),
                "running": [
                    {"match_id": m.match_id, "round": m.started.round, "bots": m.started.bots[:]}
                    for m in reversed(running)
                ],
            }
        )

    def _whole_match(self, match: str) -> str:
        events, _ = documents.events_for_anyone(self._reader, self._reader.find(match))
        brief = brief_of(events[0], events[-1])
        (rulings,) = self._rulings.on([brief])
        ruled = {"rulings": rulings, "rematch": self._rulings.rematch(brief) if rulings else None}
        return to_line(documents.whole_match(events) | ruled)

    def _log_text(self, match_id: str) -> str:
        events, _ = documents.events_for_anyone(self._reader, match_id)
        return "".join(f"{line}\n" for line in write_log(events))
