"""The routes of a contest, its teams and its host."""

import asyncio
import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from typing import Any

from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from barpoint.v1 import admin_pb2
from barpoint.v1 import contest_pb2 as pb
from barpoint_referee import limits
from barpoint_referee.errors import quoted
from barpoint_referee.text.json_form import to_dict
from barpoint_server.bots.folders.members import MOST_BYTES
from barpoint_server.files.results_csv import write_marks
from barpoint_server.files.starter_bots import LANGUAGES, pack_starter
from barpoint_server.store.database import Database
from barpoint_server.store.match_counts import MatchCounts
from barpoint_server.store.reader import Selection, read_cursor
from barpoint_server.support.process import usable_cpus
from barpoint_server.support.tasks import first_of
from barpoint_server.web.calls import RefereeCalls, parsed, request_for
from barpoint_server.web.contest_documents import for_the_host, starter_name
from barpoint_server.web.exchange import Handler, download, json_body, json_response
from barpoint_server.web.public_contest import PublicContest
from barpoint_server.web.visitors import Visitor, Visitors

CALLS = (
    *("GetContest", "ListSubmissions", "Activate", "GetLogs", "CreateChallenge", "GetChallenge"),
    *("AddContestRuling", "GetMarks", "AddRuling", "AbortMatch", "AddBots", "RevokeBots"),
)
"""Those that the page passes on as they are, for a visitor who is signed in."""

_DRAIN_SECONDS = 60


class ContestRoutes:
    """The handlers of those routes."""

    def __init__(
        self,
        database: Database,
        visitors: Visitors,
        calls: RefereeCalls,
        contest: PublicContest,
        *,
        runs_a_contest: bool,
    ) -> None:
        self._database = database
        self._counts = MatchCounts(database)
        self._visitors = visitors
        self._calls = calls
        self._contest = contest
        self._runs_a_contest = runs_a_contest

    def handlers(self) -> list[Handler]:
        return [
            Handler("GET", "/api/contest", self._front),
            Handler("GET", "/api/team", self._team),
            Handler("GET", "/api/starters/{name}.zip", self._starter),
            Handler("POST", "/api/upload", self._upload),
            Handler("POST", "/api/call/{method}", self._call),
            Handler("GET", "/api/host", self._host),
            Handler("GET", "/api/host/marks.csv", self._marks),
            Handler("GET", "/api/host/code/{digest}.zip", self._code),
        ]

    # For anyone

    async def _front(self, _: Request) -> Response:
        return json_response(await self._contest.front())

    async def _team(self, request: Request) -> Response:
        return json_response(await self._contest.team(request.query_params.get("name", "")))

    async def _starter(self, request: Request) -> Response:
        name, languages = request.path_params["name"], {starter_name(n): n for n in LANGUAGES}
        if name not in languages:
            raise HTTPException(404, f"there is no starter {quoted(name)}")
        return download(pack_starter(languages[name], name), f"{name}.zip", "application/zip")

    # For a team

    async def _call(self, request: Request) -> Response:
        visitor, method = await self._visitors.signed_in(request), request.path_params["method"]
        if method not in CALLS:
            raise HTTPException(404, f"there is no call {quoted(method)}")
        asked = request_for(method, await json_body(request))
        return json_response(to_dict(await self._calls.ask(method, asked, visitor)))

    async def _upload(self, request: Request) -> Response:
        """The body is the file. It is passed on as it comes, so its last byte decides the time."""
        visitor, query = await self._visitors.signed_in(request), request.query_params
        if "content-length" not in request.headers:
            raise HTTPException(411, "an upload must say its length")
        size = read_cursor(request.headers["content-length"], "length")
        private = QueryParams(request.headers.get("barpoint-private", ""))
        fields = {"file_name": query.get("name", ""), "message": private.get("message", "")}
        first = parsed({**fields, "size": min(size, 2**32 - 1)}, pb.SubmitRequest())
        with contextlib.closing(self._calls.upload(first, visitor)) as upload:
            sending = asyncio.create_task(upload.send(_parts(request)))
            await asyncio.wait([sending, upload.answered], return_when=asyncio.FIRST_COMPLETED)
            # A browser that is refused while it still sends shows a lost connection, not the cause.
            await first_of(sending, seconds=_DRAIN_SECONDS if size <= MOST_BYTES else 0)
            await asyncio.wait([upload.answered])
            return json_response(to_dict(upload.call.result().submission))

    # For the host

    async def _host(self, request: Request) -> Response:
        visitor = await self._visitors.host(request)
        listed = await self._calls.ask("ListBots", admin_pb2.ListBotsRequest(), visitor)
        return json_response(
            {
                "bots": to_dict(listed)["bots"],
                "health": await self._health(),
                "contest": await self._hosts_contest(visitor) if self._runs_a_contest else None,
            }
        )

    async def _hosts_contest(self, visitor: Visitor) -> dict[str, Any]:
        described, listed, forfeits = await asyncio.gather(
            self._calls.ask("GetContest", pb.GetContestRequest(), visitor),
            self._calls.ask("ListSubmissions", pb.ListSubmissionsRequest(), visitor),
            asyncio.to_thread(self._counts.forfeits),
        )
        return for_the_host(described, listed.submissions, forfeits)

    async def _health(self) -> dict[str, Any]:
        """The page is on the referee's machine."""

        async def is_serving(service: str) -> bool:
            reply = await self._calls.ask("Check", HealthCheckRequest(service=service))
            return bool(reply.status == HealthCheckResponse.SERVING)

        path = self._database.path
        return {
            "commits": await is_serving(""),
            "clocks": await is_serving("clocks"),
            "running": await asyncio.to_thread(self._counts.total, Selection(ending=0)),
            "cores": usable_cpus(),
            "load": os.getloadavg()[0],
            "free_bytes": shutil.disk_usage(path.parent if path else tempfile.gettempdir()).free,
        }

    async def _marks(self, request: Request) -> Response:
        visitor = await self._visitors.host(request)
        marks = json.loads((await self._calls.ask("GetMarks", pb.GetMarksRequest(), visitor)).json)
        return download(write_marks(marks), "marks.csv", "text/csv")

    async def _code(self, request: Request) -> Response:
        visitor, digest = await self._visitors.host(request), request.path_params["digest"]
        archive = await self._calls.code(digest, visitor)
        return Response(archive, media_type="application/zip")  # the page's link names the file


async def _parts(request: Request) -> AsyncIterator[bytes]:
    async for chunk in request.stream():
        for start in range(0, len(chunk), limits.UPLOAD_PART_BYTES):
            yield chunk[start : start + limits.UPLOAD_PART_BYTES]
