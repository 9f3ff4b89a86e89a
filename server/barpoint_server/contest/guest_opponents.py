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
            if plan.sandbox or bot in plan.baselines:
                found.append(opponent._replace(prepare=partial(_prepare, context, version)))
            elif stream := _spare_stream(context, bot):
                found.append(opponent._replace(stream=stream))
        return found

    async def obstacle(self, stream: Stream | None) -> str:
        if not (context := self.context):
            return ""
        if closing := context.view.state.closing:
            unfinished = await asyncio.to_thread(context.api.store.unfinished, closing)
            return _IN_THE_FINAL * bool(unfinished)
        if stream and _is_left_to_guests(stream):
            challenges = await asyncio.to_thread(context.api.challenges.waiting)
            if any(stream.bot in challenge.bots for challenge in challenges):
                return f"{stream.bot} is needed for a challenge"
            if _ladder_has_work(context):
                return f"{stream.bot} is needed on the ladder"
        return ""

    def core(self) -> contextlib.AbstractAsyncContextManager[object]:
        return self.live_core.borrowed() if self.live_core else contextlib.nullcontext()


async def _prepare(context: ContestContext, version: Version, folder: Path) -> tuple[BotSpec, Plan]:
    plan, (spec,) = await context.prepare([version], folder)
    return spec, plan


def _spare_stream(context: ContestContext, team: str) -> Stream | None:
    """A bot that connects lends its last place only while the ladder rests."""
    stream = context.referee.lobby.room(team, context.view.state.plan.terms.variant.name)
    return stream if stream and (stream.room > 1 or not _ladder_has_work(context)) else None


def _is_left_to_guests(stream: Stream) -> bool:
    return stream.unused_capacity <= 0 and all(live.match.lineup.guest for live in stream.matches)


def _ladder_has_work(context: ContestContext) -> bool:
    state, ratings = context.view.state, context.view.ratings
    online = (v for bot, v in state.players.items() if context.referee.lobby.is_connected(bot))
    return not state.closing and not (ratings and all(is_settled(ratings.of(v.id)) for v in online))
