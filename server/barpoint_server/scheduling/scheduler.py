"""Which of a tournament's matches are due, wherever they are played."""

import asyncio
import contextlib
import itertools
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import structlog

from barpoint_referee.match.chance import SECRET_BYTES
from barpoint_referee.match.results import MatchResult
from barpoint_referee.match.terms import Lineup, Terms
from barpoint_referee.tournament.ledger import Ledger
from barpoint_referee.tournament.pairing import next_rounds
from barpoint_referee.tournament.plan import Plan
from barpoint_referee.tournament.rulings import forfeit_ruling
from barpoint_referee.tournament.schedule import Format
from barpoint_server.scheduling.due import DueMatches, Place, TieKey
from barpoint_server.scheduling.judging import Judging, Log
from barpoint_server.scheduling.turns import Turns
from barpoint_server.store.analysis import Analyses
from barpoint_server.store.committer import Committer
from barpoint_server.store.database import StoreError
from barpoint_server.store.reader import MatchReader
from barpoint_server.store.tournaments import StoredTournament, Tournaments
from barpoint_server.support.tasks import first_of

log = structlog.get_logger()

FORFEITS_AT_ONCE = 500
_UPDATE_SECONDS = 0.2
_FAILURES_BEFORE_LOGGING = 25  # the committer reports a short outage
_RESULTS_BETWEEN_SUBTOTALS = 500
_RESULTS_BETWEEN_SUBTOTALS_FOR_A_TIE = 8

Running = TypeVar("Running")


async def claim(
    committer: Committer, name: str, taken_from: str = "", *, live: bool = True
) -> StoredTournament:
    """Become the owner of a stored tournament and its unfinished matches. Raises TakenError."""
    await committer.renew_lease()  # and no commit is under way from a time when it was ours
    await asyncio.to_thread(committer.claims.claim_tournament, name, taken_from, live=live)
    return await asyncio.to_thread(Tournaments(committer.database).load, name)


async def add_and_claim(committer: Committer, plan: Plan) -> StoredTournament:
    """The same, for a plan that may be new. One with no name is not stored, so it has no owner."""
    if not plan.name:
        return StoredTournament(plan)
    store = Tournaments(committer.database)
    if await asyncio.to_thread(store.check, plan):  # or a run elsewhere would get its new bots
        await claim(committer, plan.name)
    await asyncio.to_thread(store.add, plan)
    return await claim(committer, plan.name)


class NextMatch(NamedTuple):
    """All that a match needs to start."""

    terms: Terms
    lineup: Lineup
    secret: bytes | None  # None for fresh dice
    seed_secret: bytes


class Scheduler(ABC, Generic[Running]):
    """What keeps one claimed tournament going. A subclass says where its matches are played.

    The ledger of results and rulings says what is due, so a restart loses nothing that is here.
    A subclass takes each match with `_next_match`, holds it in `_running`, and `_count`s it.
    """

    def __init__(
        self,
        tournament: StoredTournament,
        committer: Committer,
        turns: Turns,
        judging: Judging | None,
    ) -> None:
        """A plan with a judge needs its `judging`. A match then counts once it is judged."""
        assert bool(judging) == bool(tournament.plan.judge)
        self._judging = judging
        self._turns = turns
        self.begun = asyncio.Event()  # its first update is done
        self.finished = asyncio.Event()
        self.seconds = 0.0  # from its first start to its last result, in this process
        self._tournament = tournament
        self._committer = committer
        self._owner = committer.lease.owner
        self._store = Tournaments(committer.database) if tournament.plan.name else None
        self._results: dict[str, MatchResult] = {}
        self._running: dict[Place, Running] = {}
        self._ledger = Ledger(tournament.plan, [], [], tournament.rulings)  # until the first update
        self._due = DueMatches(self._ledger, self._turns)
        self._behind = self._store is not None  # the store may have matches that are not here
        self._planning = False  # no match may start, since `_due` is being made again
        self._outdated = asyncio.Event()
        self._outdated.set()
        self._updating = asyncio.Lock()
        self._failures = 0  # of the store, in a row
        self._began_at = 0.0
        self._in_subtotals = 0  # how many results

    @property
    def plan(self) -> Plan:
        """With what rulings have added."""
        return self._ledger.plan

    @property
    def no_show_ms(self) -> int | None:
        return self._ledger.no_show_ms

    def ledger(self) -> Ledger:
        """As things stand. A large one takes time, so any thread may call this."""
        return self._tournament.ledger(list(self._results.values()))

    async def run(self) -> None:
        """Schedule until cancelled. Raises TakenError if another process claims the tournament."""
        while True:
            await self.update()
            self.begun.set()
            with contextlib.suppress(StoreError):  # it only saves time, and is tried again
                await self._save_subtotals_if_due()
            await first_of(self._outdated.wait(), seconds=_UPDATE_SECONDS)

    async def update(self) -> None:
        """Take in new rulings, pair any round that is ready, and start what is due."""
        async with self._updating:
            try:
                await self._read_rulings()
                while self._outdated.is_set():
                    await self._plan_again()
                    await self._read_rulings()
            except StoreError as error:
                self._failures += 1
                if self._failures == _FAILURES_BEFORE_LOGGING:
                    name, cause = self.plan.name, str(error)
                    log.error("a tournament waits for the database", tournament=name, cause=cause)
                await asyncio.sleep(_UPDATE_SECONDS)
                self._outdated.set()
                return
            self._failures = 0
            self._start_due_matches()

    async def forfeit(self, bot: str, reason: str) -> None:
        """Rule that a started bot cannot play. Raises TakenError unless the tournament is ours."""
        ruling = forfeit_ruling(bot, reason)
        if self._store:
            await asyncio.to_thread(self._store.add_own_ruling, self.plan.name, ruling, self._owner)
        else:
            ruling.at.GetCurrentTime()
            self._tournament.rulings.append(ruling)
        self._outdated.set()

    # What a subclass provides

    @abstractmethod
    def absent(self) -> list[str]:
        """What the matches that are due are waiting for."""

    @abstractmethod
    async def _resume_matches(self) -> None:
        """Deal with the tournament's unfinished matches in the store, and set `_running`."""

    @abstractmethod
    def _ledger_changed(self, newly_due: set[TieKey]) -> None:
        """Stop any match that is no longer wanted, such as a withdrawn bot's."""

    @abstractmethod
    def _start_due_matches(self) -> None:
        """`_due` is up to date."""

    # What a subclass uses

    def _next_match(self, key: TieKey) -> NextMatch:
        """A tie's next match, which is then no longer due."""
        fixture = self._due.take(key)
        self._began_at = self._began_at or time.monotonic()
        place = fixture.round, fixture.slot, fixture.pair
        rematch_of = self._due.rematch_of(fixture)
        plan, same_dice = self.plan, self.plan.message.same_dice
        lineup = Lineup(fixture.bots, plan.name, *place, rematch_of=rematch_of, same_dice=same_dice)
        terms = plan.with_clocks_of(fixture.bots, self._ledger.terms)
        if opening := self._tournament.opening(fixture):
            terms = replace(terms, opening=opening)
        # The first match to end publishes a secret that is shared.
        own_seeds = (fixture.pair or same_dice) and not plan.message.HasField("seed")
        seed_secret = secrets.token_bytes(SECRET_BYTES) if own_seeds else b""
        return NextMatch(terms, lineup, self._tournament.dice_secret(fixture), seed_secret)

    def _count(self, result: MatchResult) -> None:
        """A running match has ended, and is stored."""
        del self._running[result.round, result.slot]
        self._results[result.match_id] = result
        self.seconds = time.monotonic() - (self._began_at or time.monotonic())
        if not self._planning:
            self._note_effect_of(result)

    async def _judge_stored(self, matches: Sequence[tuple[MatchResult, Log]]) -> list[MatchResult]:
        """Their results with their luck, which is stored. Raises StoreError."""
        assert self._judging is not None
        results = await self._judging.with_luck(matches)
        await asyncio.to_thread(Analyses(self._committer.database).save_luck, results)
        return results

    # Keeping `_due` up to date

    async def _read_rulings(self) -> None:
        if self._store:
            seen = len(self._tournament.rulings)
            read = self._store.new_rulings
            if rulings := await asyncio.to_thread(read, self.plan.name, seen, self._owner):
                self._tournament.rulings += rulings
                self._outdated.set()

    async def _plan_again(self) -> None:
        awaited = set() if self._ledger.paused else set(self._due)
        self._outdated.clear()
        self._planning = True  # and stays so if this fails, until it is tried again
        await self._read_matches_if_behind()
        await self._read_rulings()
        results, running = list(self._results.values()), set(self._running)
        self._ledger, self._due = await asyncio.to_thread(self._work_out, results, running)
        self._planning = False
        for result in itertools.islice(self._results.values(), len(results), None):
            self._note_effect_of(result)  # it came in meanwhile
        self._ledger_changed(set(self._due) - awaited)
        self.finished.clear()
        is_idle = not (self._due or self._running)
        if self._outdated.is_set() or (self.plan.format.goes_by_results and not is_idle):
            return
        if is_idle and self._ledger.finished:
            await self._finish()
        elif not self._ledger.paused:
            await self._pair_rounds()

    async def _read_matches_if_behind(self) -> None:
        while self._behind:
            self._behind = False
            try:
                await self._resume_matches()
                read = MatchReader(self._committer.database).results
                stored = await asyncio.to_thread(read, self.plan.name)
                if self._judging:
                    stored = [await self._judged(result) for result in stored]
            except BaseException:
                self._behind = True
                raise
            self._results = {result.match_id: result for result in stored} | self._results

    async def _judged(self, result: MatchResult) -> MatchResult:
        """A process may have stopped between storing a match and storing its luck."""
        if not result.lacks_luck:
            return result
        match = await asyncio.to_thread(MatchReader(self._committer.database).load, result.match_id)
        log = [event.SerializeToString() for event in match.events]
        return (await self._judge_stored([(result, log)]))[0]

    def _work_out(
        self, results: list[MatchResult], running: set[Place]
    ) -> tuple[Ledger, DueMatches]:
        ledger = self._tournament.ledger(results)
        return ledger, DueMatches(ledger, self._turns, results, running)

    def _note_effect_of(self, result: MatchResult) -> None:
        """Plan again if a result can change what is due."""
        if test := self._ledger.sprt:
            test.add(result)
            if test.verdict:
                self._due.clear()
        bot = result.seats[0].bot
        may_need_deciders = self.plan.format is Format.KNOCKOUT and not self._due.of(bot)
        idle = not (self._due or self._running)
        if idle or may_need_deciders or result.match_id in self._ledger.set_aside:
            self._outdated.set()

    async def _pair_rounds(self) -> None:
        rounds = await asyncio.to_thread(next_rounds, self._ledger)
        if not rounds:
            return
        store, name, seen = self._store, self.plan.name, len(self._tournament.rulings)
        if not store or await asyncio.to_thread(store.add_rounds, name, rounds, seen, self._owner):
            self._tournament.rounds += rounds
            log.info("round paired", tournament=name, round=rounds[0].number)
        self._outdated.set()

    async def _finish(self) -> None:
        store, seen = self._store, len(self._tournament.rulings)
        if store:  # `verify` can then tell a match that was deleted from one still to be played
            await asyncio.to_thread(store.save_subtotals, self.plan.name)
        if not store or await asyncio.to_thread(store.finish, self.plan.name, seen, self._owner):
            self.finished.set()

    async def _save_subtotals_if_due(self) -> None:
        """So that standings read a number of matches that is bounded by the size of their table."""
        for_its_ties = _RESULTS_BETWEEN_SUBTOTALS_FOR_A_TIE * len(self._ledger.ties)
        due_at = self._in_subtotals + max(_RESULTS_BETWEEN_SUBTOTALS, for_its_ties)
        if self._store and (count := len(self._results)) >= due_at:
            await asyncio.to_thread(self._store.save_subtotals, self.plan.name)
            self._in_subtotals = count
