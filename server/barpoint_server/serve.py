"""The long-lived server: every part that `barpoint serve` runs, put together."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from barpoint_client.builtin import expert
from barpoint_referee.limits import folded
from barpoint_referee.match.clock import Clock
from barpoint_server.bots.opponents import MOST_MATCHES, BuiltInOpponents
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.live.metrics import Metrics
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.rpc.server import Server
from barpoint_server.runs import local_pool
from barpoint_server.scheduling.claimer import Claimer
from barpoint_server.scheduling.guests import GuestMatches
from barpoint_server.scheduling.served import ServedTournaments
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import admin_token_for
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.tasks import Interruption, background
from barpoint_server.web.process import PageSocket, RefereeLink, keep_page_running, web_config

if TYPE_CHECKING:  # it is slow to import
    from barpoint_server.contest.served import ServedContest

log = structlog.get_logger()

_LONGEST_STOP_SECONDS = 20


async def serve(
    database: Database,
    listening: ListenConfig,
    page: PageSocket,
    clock: Clock,
    log_dir: Path,
    metrics: Metrics | None,
    make_contest: "Callable[[Referee], ServedContest] | None" = None,
) -> None:
    """Referee until interrupted. Raises InputError if its contest cannot begin."""
    interruption = Interruption()
    referee = Referee(database, served=True)
    contest = make_contest and make_contest(referee)
    for_a_judge = partial(local_pool.started, 1)
    tournaments = ServedTournaments(referee, for_a_judge, contest.started_bots if contest else dict)

    opponents = BuiltInOpponents(referee, log_dir)
    token = admin_token_for(database.location)
    guests = GuestMatches(referee, clock, contest.opponents if contest else None)

    def meant_by(name: str) -> str:
        """A seek for `expert` is for the server's own, unless another bot has that name."""
        if folded(name) != expert.NAME or server.access.is_in_use(name):
            return name
        return expert.NAME_ON_A_SERVER

    server: Server = Server(
        referee,
        listening,
        admin_token=token,
        reserved=tournaments.reserved_names,
        seeks=Seeks(referee, clock, MOST_MATCHES, opponents.want, meant_by),
        clock=clock,
        tournaments=tournaments,
        contest=contest,
        guests=guests,
    )
    link = RefereeLink(
        server.endpoint.server,
        server.access.page_key,
        str(server.address),
        runs_a_contest=bool(contest),
    )
    web = web_config(database.location, listening, page, token, link)
    registry = LocalRegistry(referee, server.endpoint)
    async with (
        metrics.following(referee) if metrics else contextlib.nullcontext(),
        referee.running(),
        background(keep_page_running(web, page)),
        opponents.running(registry),
        tournaments.running(),
    ):
        if contest:
            await contest.open(metrics)
        elif await asyncio.to_thread(ContestStore(database).exists):
            log.warning("the database has a contest, which stands still without --contest")
        claimer = Claimer(referee, tournaments)
        await claimer.search()
        async with (
            server.running(),
            background(claimer.run()),
            contest.running(registry) if contest else contextlib.nullcontext(),
            guests.running(registry),
        ):
            log.info(
                "listening",
                address=str(server.address),
                web=page.url,
                metrics=metrics and metrics.url,
                tls=bool(listening.tls_cert),
                database=database.name,
                **({"contest": contest.view.state.plan.name} if contest else {}),
            )
            await interruption.happened.wait()
            _limit_the_stop()
    log.info("stopped", unfinished_matches=len(referee.matches))


def _limit_the_stop() -> None:
    """Python waits at exit for a thread that a database has left hanging. A host should not."""

    def give_up() -> None:
        log.error("the stop took too long, and was cut short", seconds=_LONGEST_STOP_SECONDS)
        os._exit(1)

    timer = threading.Timer(_LONGEST_STOP_SECONDS, give_up)
    timer.daemon = True
    timer.start()
