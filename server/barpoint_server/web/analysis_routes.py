"""The route of a match's errors and luck. What `analyse` has not stored is judged on request."""

import asyncio
import pickle
import sys
from asyncio.subprocess import PIPE
from collections.abc import Sequence

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from barpoint.v1 import event_pb2
from barpoint_client.builtin import expert
from barpoint_referee.errors import NotNowError, QuotaError
from barpoint_referee.match.replay import replay
from barpoint_referee.version import __version__
from barpoint_server.store.analysis import Analyses, Judged
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader
from barpoint_server.web.analysis_document import analysis_document
from barpoint_server.web.exchange import Handler, address_of, json_response
from barpoint_server.web.visitors import Visitors

_MOST_EVENTS = 3000  # about 20 games of backgammon
_MOST_WAITING = 8
_MOST_FROM_ONE_ADDRESS = 2
_KEPT = 32
_LONGEST_SECONDS = 300


class AnalysisRoutes:
    """One match is judged at a time, by a process that gives way to every other."""

    def __init__(self, database: Database, visitors: Visitors) -> None:
        self._database = database
        self._reader = MatchReader(database)
        self._visitors = visitors
        self._judged: dict[str, Judged] = {}  # oldest first
        self._waiting: dict[str, tuple[str, asyncio.Task[Judged]]] = {}  # with who asked
        self._turn = asyncio.Lock()

    def handlers(self) -> list[Handler]:
        return [Handler("GET", "/api/matches/{id}/analysis", self._analysis)]

    async def _analysis(self, request: Request) -> Response:
        match_id = await asyncio.to_thread(self._reader.find, request.path_params["id"])
        wants_it_now = bool(request.query_params.get("now"))
        if obstacle := await self._obstacle(request, match_id):
            if wants_it_now:
                raise obstacle
            return json_response({"analysis": None, "can_judge": False})
        judged = await asyncio.to_thread(Analyses(self._database).of_any_judge, match_id)
        judged = judged or self._judged.get(match_id)
        if not (judged or wants_it_now):
            (end,) = await asyncio.to_thread(self._reader.latest_events, match_id, 1)
            return json_response({"analysis": None, "can_judge": end.seq <= _MOST_EVENTS})
        events = (await asyncio.to_thread(self._reader.load, match_id)).events
        judged = judged or await self._judge_once(events, address_of(request))
        document = await asyncio.to_thread(analysis_document, events, judged)
        return json_response({"analysis": document, "can_judge": False})

    async def _obstacle(self, request: Request, match_id: str) -> Exception | None:
        contest = await asyncio.to_thread(ContestStore(self._database).plan)
        if contest.name and not (contest.analysis or (await self._visitors.of(request)).is_host):
            return HTTPException(403, "in this contest, only the host sees errors and luck")
        if not (await asyncio.to_thread(self._reader.brief, match_id)).HasField("ended"):
            return NotNowError("a match is judged only once it has ended")
        return None

    async def _judge_once(self, events: Sequence[event_pb2.Event], address: str) -> Judged:
        match_id = events[0].match_id
        expert.check_variant(events[0].match_started.variant)
        if len(events) > _MOST_EVENTS:
            raise NotNowError(
                f"the match is too long to judge here: run barpoint analyse {match_id}"
            )
        if match_id not in self._waiting:
            askers = [asker for asker, _ in self._waiting.values()]
            if len(askers) == _MOST_WAITING or askers.count(address) == _MOST_FROM_ONE_ADDRESS:
                raise QuotaError("other matches are waiting for the judge: try again in a minute")
            self._waiting[match_id] = address, asyncio.create_task(self._judge_and_keep(events))
        return await asyncio.shield(self._waiting[match_id][1])

    async def _judge_and_keep(self, events: Sequence[event_pb2.Event]) -> Judged:
        match_id = events[0].match_id
        try:
            async with self._turn:
                judged = self._judged[match_id] = await _judge(events)
        finally:
            del self._waiting[match_id]
        if len(self._judged) > _KEPT:
            del self._judged[next(iter(self._judged))]
        return judged


async def _judge(events: Sequence[event_pb2.Event]) -> Judged:
    await asyncio.to_thread(replay, events)  # so that a damaged log is named
    log = pickle.dumps([event.SerializeToString() for event in events])
    command = sys.executable, "-P", "-m", "barpoint_server.analysis"
    process = await asyncio.create_subprocess_exec(*command, stdin=PIPE, stdout=PIPE)
    try:
        found, _ = await asyncio.wait_for(process.communicate(log), _LONGEST_SECONDS)
    except TimeoutError:
        found = b""
    finally:
        if process.returncode is None:
            process.kill()
    if not found or process.returncode:
        raise NotNowError("the judge did not finish: try again when the server is less busy")
    return Judged(f"{expert.NAME} {__version__}", pickle.loads(found))
