"""The teams' public records, which anyone may ask for, and which are slow to work out."""

import asyncio
import time

from barpoint_referee import limits
from barpoint_referee.text.json_form import to_line
from barpoint_server.contest.api import ContestApi
from barpoint_server.contest.view import ContestView


class TeamRecords:
    """Each is kept until the ratings change. They take at most half of one thread's time."""

    def __init__(self, api: ContestApi, view: ContestView) -> None:
        self._api = api
        self._view = view
        self._made_of: object = None
        self._texts: dict[str, str] = {}  # by folded name
        self._working = asyncio.Lock()
        self._rests_until = 0.0

    async def json_of(self, name: str) -> str:
        await self._view.rated()
        if (made_of := (self._view.state.revision, self._view.ratings)) != self._made_of:
            self._made_of, self._texts = made_of, {}
        texts, key = self._texts, limits.folded(name)
        if key not in texts:
            async with self._working:
                texts[key] = texts.get(key) or await self._work_out(name)
        return texts[key]

    async def _work_out(self, name: str) -> str:
        await asyncio.sleep(self._rests_until - time.monotonic())
        began_at = time.monotonic()
        text = to_line(await asyncio.to_thread(self._api.team, name))
        self._rests_until = 2 * time.monotonic() - began_at
        return text
