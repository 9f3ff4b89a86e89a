"""What the jobs of a running contest share."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.contest.state import Version
from barpoint_referee.match.terms import Lineup
from barpoint_referee.tournament.plan import Plan
from barpoint_server.bots.builds import prepare_or_raise
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.contest.api import ContestApi
from barpoint_server.contest.code import Code
from barpoint_server.contest.ladder import Ladder
from barpoint_server.contest.trial_queue import TrialQueue
from barpoint_server.contest.view import ContestView
from barpoint_server.contest.warnings import Warnings
from barpoint_server.live.referee import Referee


@dataclass
class ContestContext:
    """It is made anew whenever the terms or the baselines change."""

    api: ContestApi
    view: ContestView
    warnings: Warnings
    registry: LocalRegistry
    baselines: Sequence[BotSpec]
    log_dir: Path

    def __post_init__(self) -> None:
        self.code = Code(self.api.submissions, self.baselines)
        self.ladder = Ladder(self.view)
        self.trials = TrialQueue(self.view, self.api.submissions, self.warnings)

    @property
    def referee(self) -> Referee:
        return self.registry.referee

    def versions_in(self, lineup: Lineup) -> list[Version]:
        """In the order of their ids, so that a worker knows the same two bots again."""
        seats = zip(lineup.bots, lineup.versions, strict=True)
        return sorted(self.view.state.numbered[seat] for seat in seats)

    def plan_for(self, versions: Sequence[Version]) -> Plan:
        """For one match at a time. A bot that does not start has lost none."""
        state = self.view.state
        entrants = list(map(state.entrant, versions))
        return state.plan.between(entrants, concurrency=1, on_failure="stop")

    async def prepare(
        self, versions: Sequence[Version], log_dir: Path
    ) -> tuple[Plan, list[BotSpec]]:
        """Their plan, and themselves as they can be started here. Raises BotError."""
        plan = self.plan_for(versions)
        if plan.sandbox:
            specs = list(map(self.code.spec, versions))
            await asyncio.to_thread(self.code.fetch, specs, plan.digests)
        else:  # teams connect, so no code is stored, and only a baseline can be started
            specs = [spec for spec in self.baselines if any(spec.name == v.bot for v in versions)]
        return plan, await prepare_or_raise(specs, plan.sandbox, plan.digests, log_dir)

    def note_started(self, versions: Sequence[Version]) -> None:
        for version in versions:
            self.ladder.not_starting.worked(version.id)

    async def note_not_started(self, versions: Sequence[Version], bot: str, cause: str) -> None:
        """The machine may be the cause, so it only waits. With no `bot` to blame, both do."""
        for version in versions:
            if bot in ("", version.bot):
                self.ladder.not_starting.failed(version.id, its_fault=bool(bot))
                about = f"{version.bot} waits to be started again"
                await self.warnings.add(about, cause, partial(self._is_not_starting, version))

    def _is_not_starting(self, version: Version) -> bool:
        state = self.view.state
        plays = not state.closing and state.players.get(version.bot) == version
        return plays and self.ladder.not_starting.has_failed(version.id)
