"""The ladder and the challenges of a contest whose teams connect their own bots."""

import asyncio
import time
import weakref
from collections.abc import Coroutine

from barpoint_referee.errors import InputError
from barpoint_referee.match.terms import Lineup
from barpoint_referee.tournament.matchmaking import Pick
from barpoint_server.contest.context import ContestContext
from barpoint_server.contest.view import POLL_SECONDS
from barpoint_server.live.stream import Stream
from barpoint_server.store.challenges import Challenge
from barpoint_server.support.tasks import background, every, first_of, until

_RETRY_SECONDS = 5
_ABSENT_SECONDS = 60  # after which a challenge is given up


class OnlineLadder:
    """What gives each bot that is online one match at a time, on the live referee.

    A team plays through its newest stream, and the version in that hello names its version.
    """

    def __init__(self, context: ContestContext) -> None:
        self._context = context
        self._playing: set[str] = set()
        self._last_opponent: dict[str, str] = {}
        self._seen_at: dict[int, float] = {}  # when both bots of a challenge were last there
        self._refused: dict[tuple[str, str], str] = {}  # why, by team and version, for a while
        self._told = weakref.WeakSet[Stream]()
        self._matches = asyncio.TaskGroup()
        self._changed = asyncio.Event()

    def available(self) -> set[str]:
        """The bots that are in a match of ours, or have room for one."""
        return self._playing | self._free().keys()

    async def run(self) -> None:
        """Until cancelled, which aborts its matches."""
        async with background(every(_RETRY_SECONDS, self._refused.clear)) as self._matches:
            while True:
                await self._note_versions()
                self._start_rated_matches(await self._start_challenges())
                await first_of(self._changed.wait(), seconds=POLL_SECONDS)
                self._changed.clear()

    async def _note_versions(self) -> None:
        view, note_connected = self._context.view, self._context.api.submissions.note_connected
        for team in view.state.teams:
            stream, active = self._newest_stream(team), view.state.active.get(team)
            if not stream or (active and active.message == stream.version):
                continue
            if (team, stream.version) not in self._refused:
                try:
                    await asyncio.to_thread(note_connected, team, stream.version)
                    await view.refresh()
                except InputError as error:
                    self._refused[team, stream.version] = str(error)
            if stream not in self._told and (why := self._refused.get((team, stream.version))):
                self._told.add(stream)
                stream.notify(f"the ladder cannot take this version yet: {why}")

    async def _start_challenges(self) -> set[str]:
        """Returns the bots that are kept for one, or both might never be free at once."""
        challenges, kept = self._context.api.challenges, set[str]()
        for challenge in await asyncio.to_thread(challenges.waiting):
            obstacle = self._obstacle(challenge)
            if not (kept | self._playing).isdisjoint(challenge.bots):
                kept.update(challenge.bots)
            elif not (
                lineup := await asyncio.to_thread(challenges.next_match, challenge, obstacle)
            ):
                del self._seen_at[challenge.number]
            elif (free := self._free()).keys() >= set(lineup.bots) and not self._obstacle(
                challenge
            ):
                self._start(lineup.bots, self._play(lineup, free))
        return kept

    def _obstacle(self, challenge: Challenge) -> str:
        """Why it is to be given up, if it is."""
        now, absent = time.monotonic(), set(challenge.bots) - self.available()
        if not absent or challenge.number not in self._seen_at:
            self._seen_at[challenge.number] = now
        if now - self._seen_at[challenge.number] > _ABSENT_SECONDS:
            return f"{min(absent)} was not online, with room for a match, for {_ABSENT_SECONDS} s"
        return challenge.obstacle(self._context.view.state)

    def _start_rated_matches(self, kept: set[str]) -> None:
        free = {bot: stream for bot, stream in self._free().items() if bot not in kept}
        while not self._would_only_repeat(list(free)):
            if not (pick := self._context.ladder.pick(free, 1)):
                return
            self._start(pick.bots, self._play_pick(pick, dict(free)))
            for bot in pick.bots:
                del free[bot]

    def _would_only_repeat(self, free: list[str]) -> bool:
        """Two bots that end a match are free together, and would else never meet the others."""
        return (
            len(free) == 2 and self._last_opponent.get(free[0]) == free[1] and bool(self._playing)
        )

    def _start(self, bots: tuple[str, str], play: Coroutine[None, None, None]) -> None:
        def end(_: object) -> None:
            self._playing.difference_update(bots)
            self._changed.set()

        self._playing.update(bots)
        self._last_opponent |= dict([bots, bots[::-1]])
        self._matches.create_task(play).add_done_callback(end)

    async def _play_pick(self, pick: Pick, streams: dict[str, Stream]) -> None:
        with self._context.ladder.playing(pick) as (lineup,):
            await self._play(lineup, streams)

    async def _play(self, lineup: Lineup, streams: dict[str, Stream]) -> None:
        referee, seats = self._context.referee, [streams[bot] for bot in lineup.bots]
        if referee.lobby.closed or not all(s in referee.lobby and s.room > 0 for s in seats):
            return  # one has gone since this task was made
        live = referee.create(self._context.view.state.plan.terms, lineup)
        referee.seats.fill(live, *seats)
        try:
            await until(lambda: live.is_over)
        finally:
            referee.abort(live, "the contest has no more use for it")

    def _free(self) -> dict[str, Stream]:
        """The players that could start a match now, each with its stream."""
        free = {}
        for bot, version in self._context.view.state.players.items():
            stream = None if bot in self._playing else self._newest_stream(bot)
            if stream and stream.room > 0 and (stream.process or stream.version == version.message):
                free[bot] = stream
        return free

    def _newest_stream(self, bot: str) -> Stream | None:
        variant = self._context.view.state.plan.terms.variant.name
        every = self._context.referee.lobby.streams(bot)
        streams = (each for each in every if not (each.process and each.process.is_private))
        return next(reversed([each for each in streams if variant in each.variants]), None)
