"""The long-lived server."""

import contextlib
import os
import threading
from pathlib import Path

import structlog

from barpoint_referee.match.clock import Clock
from barpoint_server.bots.opponents import MOST_MATCHES, BuiltInOpponents
from barpoint_server.live.metrics import Metrics
from barpoint_server.live.referee import Referee
from barpoint_server.live.seeks import Seeks
from barpoint_server.rpc.server import Server
from barpoint_server.scheduling.claimer import Claimer
from barpoint_server.scheduling.served import ServedTournaments
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import admin_token_for
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.listening import ListenConfig
from barpoint_server.support.tasks import Interruption, background
from barpoint_server.web.process import PageSocket, keep_page, site_for

log = structlog.get_logger()

_LONGEST_STOP_SECONDS = 20


async def serve(
    database: Database,
    door: ListenConfig,
    page: PageSocket,
    clock: Clock,
    log_dir: Path,
    metrics: Metrics | None,
) -> None:
    """Referee until interrupted."""
    interruption = Interruption()
    referee = Referee(database, served=True)
    house = BuiltInOpponents(referee.lobby, log_dir)
    seeks = Seeks(referee, clock, MOST_MATCHES, house.want)
    referee.lobby.matchmakers += [house, seeks]
    token = admin_token_for(database.location)
    office = ServedTournaments(referee, Tournaments(database))
    reserved = office.reserved_names
    server = Server(
        referee, door, admin_token=token, reserved=reserved, seeks=seeks, clock=clock, office=office
    )
    site = site_for(database.location, door, page, token)
    counting = metrics.following(referee) if metrics else contextlib.nullcontext()
    async with (
        counting,
        referee.running(),
        background(keep_page(site, page)),
        house.running(server),
        office.running(),
    ):
        takeover = Claimer(referee, office)
        await takeover.look()
        async with server.listening(), background(takeover.keep_looking()):
            log.info(
                "listening",
                address=str(server.address),
                web=page.url,
                metrics=metrics and metrics.url,
                tls=bool(door.tls_cert),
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
