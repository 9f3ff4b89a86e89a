"""A server's search for work that has no living owner, at its start and for as long as it runs."""

import asyncio
import contextlib

import structlog

from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.scheduling.served import ServedTournaments
from barpoint_server.store.claims import Work
from barpoint_server.store.database import StoreError
from barpoint_server.store.leases import RENEW_SECONDS

log = structlog.get_logger()

_SEARCH_SECONDS = 1.5 * RENEW_SECONDS  # so that an owner that lives has renewed in between


class Claimer(Observer):
    """What claims and resumes the served work of owners that have gone.

    It also claims work from a living server if the bots have come here instead of there, since
    that one would forfeit them all. Two searches in a row must agree, as one could be stale.
    """

    def __init__(self, referee: Referee, tournaments: ServedTournaments) -> None:
        self._referee = referee
        self._claims = referee.committer.claims
        self._lease = referee.committer.lease
        self._tournaments = tournaments
        self._beats: dict[str, int] | None = None  # of the other owners, at the last search
        self._misplaced_tournaments: set[str] = set()  # at the last search
        self._misplaced_matches: set[str] = set()
        self._behind = False  # a loose match may be ours, and not running here
        referee.observers.append(self)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_SEARCH_SECONDS)
            with contextlib.suppress(StoreError):  # the committer reports that
                await self.search()

    async def search(self) -> None:
        works = await asyncio.to_thread(self._claims.served_work)
        living = await self._living(works)
        await self._claim_tournaments([work for work in works if work.tournament], living)
        owners = {work.owner for work in works if not work.tournament}
        await self._drop_lost_matches()
        await self._claim_loose_matches(owners - {self._lease.owner}, living)

    async def _living(self, works: list[Work]) -> set[str]:
        """The other owners that live. One that seems silent is watched, which takes seconds."""
        lease = self._lease
        beats = {w.owner: w.beat for w in works if w.beat is not None and w.owner != lease.owner}
        before, self._beats = beats if self._beats is None else self._beats, beats
        silent = [owner for owner, beat in beats.items() if before.get(owner) == beat]
        return beats.keys() - (await asyncio.to_thread(lease.dead_among, silent) if silent else ())

    async def _claim_tournaments(self, works: list[Work], living: set[str]) -> None:
        seen, self._misplaced_tournaments = self._misplaced_tournaments, set()
        for name, owner, _ in works:
            if not self._tournaments.wants(name):
                continue
            if owner not in living:
                await self._tournaments.claim(name)
            elif await self._has_its_bots(name, owner):
                self._misplaced_tournaments.add(name)
                if name in seen:
                    log.warning("a tournament moves here, to its bots", tournament=name)
                    await self._tournaments.claim(name, taken_from=owner)

    async def _has_its_bots(self, tournament: str, owner: str) -> bool:
        if not self._referee.lobby.stream_count:
            return False
        amended = await asyncio.to_thread(self._tournaments.store.amended_plan, tournament)
        return await asyncio.to_thread(self._claims.has_more_bots, amended.plan.bots, than=owner)

    async def _drop_lost_matches(self) -> None:
        """One with no clock might never be written to again, which is how the rest are found."""
        if stored := [live for live in self._referee.matches_of("") if live.stored_seq]:
            ours = set(await asyncio.to_thread(self._claims.unfinished, ""))
            for live in stored:
                if not (live.match.id in ours or live.match.ended or live.abandoned):
                    self._referee.lose(live)

    async def _claim_loose_matches(self, owners: set[str], living: set[str]) -> None:
        seen, self._misplaced_matches = self._misplaced_matches, set()
        if owners & living:
            bots = {stream.bot for stream in self._referee.lobby.streams() if not stream.process}
            if bots:
                waiting = await asyncio.to_thread(self._claims.waiting_elsewhere, bots)
                self._misplaced_matches = waiting
        moving = seen & self._misplaced_matches
        if not (owners - living or moving or self._behind):
            return
        self._behind = False
        try:
            await self._referee.committer.renew_lease()
            await asyncio.to_thread(self._claims.claim_loose_matches, moving)
            await self._referee.resume("")
        except StoreError:
            self._behind = True
            raise

    def match_lost(self, live: LiveMatch) -> None:
        self._behind |= not live.match.lineup.tournament
