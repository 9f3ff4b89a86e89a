"""Beginning a contest's final when that is due, and playing it and the marks on workers."""

import asyncio
import contextlib
from collections.abc import Callable, Collection
from pathlib import Path

import structlog

from barpoint_referee.contest.final import places
from barpoint_referee.contest.state import Closing
from barpoint_referee.text.ladder_json import ranking
from barpoint_server.bots.output import BotError, WorkerOutputs
from barpoint_server.contest.context import ContestContext
from barpoint_server.contest.view import POLL_SECONDS
from barpoint_server.contest.workers import ContestWorkers
from barpoint_server.scheduling.batch import Batch, Connect, Workers
from barpoint_server.scheduling.in_batches import BatchScheduler
from barpoint_server.scheduling.scheduler import claim
from barpoint_server.scheduling.turns import WHOLE_TIES
from barpoint_server.store.contest import now_ms
from barpoint_server.support.tasks import background, until

log = structlog.get_logger()

_RULING_SECONDS = 0.5  # between looks for one that gives a finished tournament more to play


async def begin_final_when_due(
    context: ContestContext, available: Callable[[], Collection[str]], is_held: Callable[[], object]
) -> None:
    """It `is_held` while an upload that came in time has yet to be stored.

    If the final takes only the ladder's best, the `available` bots' ratings must settle first.
    """
    view = context.view

    def is_due() -> bool:
        takes_all = len(view.state.entered) <= places(view.state)
        return (
            view.state.final_is_due(now_ms())
            and not is_held()
            and (takes_all or context.ladder.has_settled(available()))
        )

    while True:
        await until(is_due, POLL_SECONDS)
        ratings = await view.refit()
        state = await view.refresh()
        if is_due():
            best_first = ranking(state, ratings, for_final=True)
            teams = [bot for bot in best_first if bot not in state.plan.baselines]
            if closing := await asyncio.to_thread(context.api.store.begin_final, state, teams):
                log.info("final begun", teams=len(teams), tournaments=closing.tournaments)
                return


async def play_the_end(context: ContestContext, closing: Closing, connect: Connect) -> None:
    """Until cancelled, since a ruling may ask for more. Raises InputError for a host's fault."""
    unfinished = context.api.store.unfinished
    while True:
        if await asyncio.to_thread(unfinished, closing):
            async with connect() as bare:
                workers = ContestWorkers(bare, context.view, context.code, context.api.prints)
                while names := await asyncio.to_thread(unfinished, closing):
                    await _play(context, names[0], workers)
            log.info("contest finished", contest=context.view.state.plan.name)
        await asyncio.sleep(_RULING_SECONDS)


async def _play(context: ContestContext, name: str, workers: Workers) -> None:
    """Until it is finished, or a ruling lets a bot that has failed play again."""
    state, committer = context.view.state, context.referee.committer
    tournament = await claim(committer, name, live=False)
    plan, failed = tournament.plan, set[str]()

    def forfeits(error: BotError) -> bool:
        if error.to_mend not in state.teams:  # no team may beat a baseline that does not play
            raise error
        is_new = error.to_mend not in failed
        failed.add(error.to_mend)
        return is_new

    specs = [context.code.spec(state.active[bot]) for bot in plan.bots]
    empty = Batch(plan.message, specs, Path.cwd(), workers.is_local)
    with contextlib.closing(WorkerOutputs(context.log_dir)) as outputs:
        # They count only once they are complete, so turns would gain nothing.
        scheduler = BatchScheduler(
            tournament, committer, workers, empty, outputs, forfeits, turns=WHOLE_TIES
        )
        async with background(scheduler.run()):
            is_finished, absent = scheduler.finished.is_set, scheduler.absent
            await until(lambda: is_finished() or failed.intersection(absent()), POLL_SECONDS)
