"""`barpoint serve`."""

import asyncio
from typing import Annotated

from typer import Option

from barpoint_referee.match.clock import DEFAULT_CLOCK, read_clock
from barpoint_server.bots.output import check_log_dir
from barpoint_server.cli import options
from barpoint_server.live.metrics import exposed
from barpoint_server.serve import serve
from barpoint_server.store.database import Database
from barpoint_server.support.listening import Address, ListenConfig
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.process import freeze_imports, raise_open_file_limit
from barpoint_server.web.process import listen_for_page


def command(
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="Where bots connect.")
    ] = "127.0.0.1:50051",
    web: options.Web = None,
    metrics: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Serve Prometheus metrics there.")
    ] = None,
    clock: Annotated[str, Option(metavar="C", help="The clock of sought matches.")] = str(
        DEFAULT_CLOCK
    ),
    tls_cert: options.TlsCert = "",
    tls_key: options.TlsKey = "",
    insecure: options.Insecure = False,
    private: options.Private = False,
    streams_per_bot: Annotated[
        int | None, Option(metavar="N", min=1, help="The most streams that one bot may hold.")
    ] = None,
    log_dir: options.LogDir = options.DEFAULT_LOG_DIR,
    db: options.Db = options.DEFAULT_DB,
) -> None:
    listening = ListenConfig(
        Address.read(listen), tls_cert, tls_key, insecure, private, streams_per_bot or 0
    )
    sought_clock = read_clock(clock)
    # Before the database is opened, so that a refusal leaves no new file.
    listening.check()
    check_log_dir(log_dir)
    scrape_at = Address.read(metrics) if metrics else None
    page = listen_for_page(web, listening)
    configure_logs()
    raise_open_file_limit()
    freeze_imports()
    with page.socket, exposed(scrape_at) as figures, Database(db, create=True) as database:
        asyncio.run(serve(database, listening, page, sought_clock, log_dir, figures))
