"""The long-lived server: every part that `barpoint serve` runs, put together."""

import contextlib
import os
import threading
from pathlib import Path

import structlog

from barpoint_referee.match.clock import Clock
from barpoint_server.bots.opponents import MOST_MATCHES, BuiltInOpponents
from barpoint_server.bots.registry import LocalRegistry
from barpoint_server.live.metrics import Metrics
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.rpc.server import Server
from barpoint_server.scheduling.claimer import Claimer
from barpoint_server.scheduling.served import ServedTournaments
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import admin_token_for
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.tasks import Interruption, background
from barpoint_server.web.process import PageSocket, keep_page_running, web_config

log = structlog.get_logger()

_LONGEST_STOP_SECONDS = 20


async def serve(
    database: Database,
    listening: ListenConfig,
    page: PageSocket,
    clock: Clock,
    log_dir: Path,
    metrics: Metrics | None,
) -> None:
    """Referee until interrupted."""
    interruption = Interruption()
    referee = Referee(database, served=True)
    opponents = BuiltInOpponents(referee, log_dir)
    tournaments = ServedTournaments(referee)
    token = admin_token_for(database.location)
    server = Server(
        referee,
        listening,
        admin_token=token,
        reserved=tournaments.reserved_names,
        seeks=Seeks(referee, clock, MOST_MATCHES, opponents.want),
        clock=clock,
        tournaments=tournaments,
    )
    async with (
        metrics.following(referee) if metrics else contextlib.nullcontext(),
        referee.running(),
        background(keep_page_running(web_config(database.location, listening, page, token), page)),
        opponents.running(LocalRegistry(referee, server.endpoint)),
        tournaments.running(),
    ):
        claimer = Claimer(referee, tournaments)
        await claimer.search()
        async with server.running(), background(claimer.run()):
            log.info(
                "listening",
                address=str(server.address),
                web=page.url,
                metrics=metrics and metrics.url,
                tls=bool(listening.tls_cert),
                database=database.name,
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
