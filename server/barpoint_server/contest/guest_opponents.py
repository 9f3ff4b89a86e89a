"""The baselines and the teams' bots, as opponents for guests."""

import asyncio
import contextlib
from functools import partial
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.contest.state import Version
from barpoint_referee.tournament.matchmaking import is_settled
from barpoint_referee.tournament.plan import Plan
from barpoint_server.contest.context import ContestContext
from barpoint_server.contest.live_core import LiveCore
from barpoint_server.live.stream import Stream
from barpoint_server.scheduling.guests import Opponent

_IN_THE_FINAL = "the final is being played, and needs the whole machine"


class ContestOpponents:
    """It offers none while another server runs the contest."""

    def __init__(self) -> None:
        self.context: ContestContext | None = None  # of the stage that is running
        self.live_core: LiveCore | None = None  # if that has one

    def withdraw(self) -> None:
        """The stage is over."""
        self.context = self.live_core = None

    def listed(self) -> list[Opponent]:
        if not (context := self.context):
            return []
        plan, found = context.view.state.plan, []
        for bot, version in context.view.state.players.items():
            opponent = Opponent(bot, "baseline" if bot in plan.baselines else "team", plan.terms)
            if plan.sandbox:
                found.append(opponent._replace(prepare=partial(_prepare, context, version)))
            elif stream := _spare_stream(context, version):
                found.append(opponent._replace(stream=stream))
        return found

    async def obstacle(self, stream: Stream | None) -> str:
        if not (context := self.context):
            return ""
        if closing := context.view.state.closing:
            unfinished = await asyncio.to_thread(context.api.store.unfinished, closing)
            return _IN_THE_FINAL * bool(unfinished)
        if stream and not stream.room:  # a guest has its last place
            challenges = await asyncio.to_thread(context.api.challenges.waiting)
            if any(stream.bot in challenge.bots for challenge in challenges):
                return f"{stream.bot} is needed for a challenge"
        return ""

    def core(self) -> contextlib.AbstractAsyncContextManager[object]:
        return self.live_core.borrowed() if self.live_core else contextlib.nullcontext()


async def _prepare(context: ContestContext, version: Version, folder: Path) -> tuple[BotSpec, Plan]:
    plan, (spec,) = await context.prepare([version], folder)
    return spec, plan


def _spare_stream(context: ContestContext, version: Version) -> Stream | None:
    """A bot that connects lends its last place only once the ladder has rated it."""
    variant, ratings = context.view.state.plan.terms.variant.name, context.view.ratings
    stream = context.referee.lobby.room(version.bot, variant)
    is_rated = bool(ratings and is_settled(ratings.of(version.id)))
    return stream if stream and (stream.room > 1 or is_rated) else None
