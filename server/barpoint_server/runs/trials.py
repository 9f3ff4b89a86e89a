"""Trial matches, which are never stored: each bot against `greedy`, and `greedy` against itself."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from barpoint.v1 import game_pb2
from barpoint.v1.tournament_pb2 import Entrant, TournamentPlan
from barpoint_client.specs import BotSpec, read_spec, with_distinct_names
from barpoint_referee.match.chance import seeded_secret
from barpoint_referee.match.results import FAULTS, MatchResult
from barpoint_referee.match.terms import Lineup
from barpoint_referee.tournament.plan import Plan, read_plan
from barpoint_server.bots.output import BotError, NewOutput, last_lines, log_path
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.bots.started_bots import StartedBots
from barpoint_server.live.live_match import LiveMatch
from barpoint_server.live.observer import Observer
from barpoint_server.live.referee import Referee
from barpoint_server.runs.faults import Faults
from barpoint_server.runs.refereeing import refereeing, scratch_referee, server_for
from barpoint_server.store.database import Database
from barpoint_server.support.tasks import first_of

_SEED = "rehearsal"  # so that one file always gets one forecast


class Trials(Observer):
    """What plays them, on one referee that has all the bots."""

    def __init__(self, referee: Referee, plan: Plan, greedy: Sequence[str], logs: Path) -> None:
        self.referee = referee
        self._plan = plan
        self._opponent, self._other_greedy = greedy
        self._log_dir = logs
        self._ends: dict[LiveMatch, asyncio.Event] = {}
        referee.observers.append(self)

    async def sample(self, matches: int, seconds: float) -> list[MatchResult]:
        """Matches of the usual length."""
        return await self.play(self._other_greedy, matches, seconds)

    async def play(self, bot: str, matches: int, seconds: float) -> list[MatchResult]:
        """The last is aborted if the time runs out. Raises BotError if the bot forfeits one."""
        loop, results = asyncio.get_running_loop(), []
        give_up_at = loop.time() + seconds
        new_output = NewOutput(self._log_dir)
        new_output.read([bot])  # what its file holds so far is not from these matches
        for slot in range(1, matches + 1):
            bots = (bot, self._opponent) if slot % 2 else (self._opponent, bot)
            live = await self._play_one(bots, slot, give_up_at - loop.time())
            assert live.result is not None
            assert live.match.ended is not None
            if live.result.ending in FAULTS and live.result.winner == bots.index(self._opponent):
                what = f"in a trial match, {live.match.ended.detail}"
                output = last_lines(new_output.read([bot]).get(bot, b""))
                raise BotError(what, output, log_path(self._log_dir, bot), bot)
            results.append(live.result)
            if live.result.ending == game_pb2.ENDING_ABORTED:
                break
        return results

    def match_ended(self, live: LiveMatch) -> None:
        self._ends.pop(live).set()

    async def _play_one(self, bots: tuple[str, str], slot: int, seconds: float) -> LiveMatch:
        terms, book = self._plan.with_clocks_of(bots, self._plan.terms), self._plan.book
        terms = replace(terms, opening=book.position((slot - 1) % len(book)) if book else None)
        live = self.referee.create(terms, Lineup(bots), seeded_secret(_SEED, f"1:{slot}"))
        self._ends[live] = ended = asyncio.Event()
        self.referee.seats.fill_when_ready(live)
        await first_of(ended.wait(), seconds=seconds)
        self.referee.abort(live, "the trial is over")
        await ended.wait()
        return live


@contextlib.asynccontextmanager
async def trials_of(
    plan: Plan, specs: Sequence[BotSpec], faults: Faults, log_dir: Path
) -> AsyncIterator[Trials]:
    """Build and start these bots, and note the faults of those that cannot be."""
    ready = await faults.prepare(specs, log_dir)
    greedy = with_distinct_names([*specs, read_spec("greedy"), read_spec("greedy")])[-2:]
    with (
        TemporaryDirectory() as folder,
        Database(f"{folder}/dry-run.db", create=True, durable=False) as database,
    ):
        referee = scratch_referee(database)
        trials = Trials(referee, plan, [spec.name for spec in greedy], log_dir)
        server = server_for(referee, plan)
        registry = LocalRegistry(referee, server.endpoint)
        own = trial_plan(plan, plan.message.bots)
        theirs = trial_plan(plan, [spec.entrant for spec in greedy])
        opponents = StartedBots(theirs, greedy, registry, log_dir)
        async with refereeing(referee, server, own, ready, log_dir) as bots, opponents.running():
            await opponents.start()
            await bots.start(faults.note)
            yield trials


def trial_plan(plan: Plan, bots: Iterable[Entrant]) -> Plan:
    """As much of a plan as says how to start these bots, each once, whichever of them fail."""
    message = TournamentPlan(
        variant=plan.terms.variant.name,
        bots=bots,
        sandbox=plan.message.sandbox,
        limits=plan.message.limits,
        on_failure="forfeit",
    )
    return read_plan(message)
