"""What anyone may know of the contest. A crowd shares each reading, so it costs the referee one."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from barpoint.v1 import contest_pb2 as pb
from barpoint_referee import limits
from barpoint_referee.text.json_form import to_line
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database
from barpoint_server.web.calls import RefereeCalls
from barpoint_server.web.contest_documents import front_page

if TYPE_CHECKING:  # it is slow to import
    from barpoint_server.contest.api import ContestApi

_FRESH_SECONDS = 1


class PublicContest:
    """It asks the server that runs the contest, which has the ratings, or else the database."""

    def __init__(self, database: Database, calls: RefereeCalls | None) -> None:
        self._database = database
        self._calls = calls
        self._recent: dict[str, asyncio.Task[str]] = {}
        self._read_at: dict[str, float] = {}

    async def outline(self) -> tuple[str, str]:
        """Its name, and how teams sign up. Both are empty if there is no contest."""
        plan = await asyncio.to_thread(ContestStore(self._database).plan)
        return plan.name, plan.sign_up

    async def front(self) -> str:
        return await self._shared("", self._read_front)

    async def team(self, name: str) -> str:
        key = f"team {limits.folded(limits.check_label(name, 'the name'))}"
        return await self._shared(key, partial(self._read_team, name))

    async def _shared(self, key: str, read: Callable[[], Awaitable[str]]) -> str:
        async def timed() -> str:
            try:
                return await read()
            finally:
                self._read_at[key] = time.monotonic()

        oldest = time.monotonic() - _FRESH_SECONDS
        for stale in [each for each, at in self._read_at.items() if at < oldest]:
            del self._read_at[stale], self._recent[stale]
        if key not in self._recent:
            self._recent[key] = asyncio.create_task(timed())
        return await asyncio.shield(self._recent[key])

    async def _read_front(self) -> str:
        if not self._calls:
            ladder = await self._from_database(self._api.ladder)
            return to_line(front_page(await asyncio.to_thread(self._api.describe), ladder))
        described = await self._calls.ask("GetContest", pb.GetContestRequest())
        ladder = json.loads((await self._calls.ask("GetLadder", pb.GetLadderRequest())).json)
        return to_line(front_page(described, ladder))

    async def _read_team(self, name: str) -> str:
        if not self._calls:
            return to_line(await self._from_database(partial(self._api.team, name)))
        return str((await self._calls.ask("GetTeam", pb.GetTeamRequest(team=name))).json)

    async def _from_database(self, query: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        await asyncio.to_thread(self._api.cache.refit)
        return await asyncio.to_thread(query)

    @cached_property
    def _api(self) -> "ContestApi":
        from barpoint_server.contest.api import ContestApi

        return ContestApi(self._database)
