"""`barpoint serve`."""

import asyncio
import os
from typing import Annotated

from typer import Option

from barpoint_referee.errors import InputError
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
    contest: Annotated[
        str | None, Option(metavar="FILE", help="Run the contest of this TOML file.")
    ] = None,
    cores: Annotated[
        str | None,
        Option(metavar="N|auto", help="Play a contest's batches on N cores. [default: auto]"),
    ] = None,
    cluster: options.Cluster = None,
    listen: Annotated[
        str, Option(metavar="HOST:PORT", help="Where bots connect.")
    ] = "127.0.0.1:50051",
    web: options.Web = None,
    web_hosts: options.WebHosts = None,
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
    make_contest = None
    if contest is not None:
        # Before NumPy is imported: a fit of the ratings must leave the bots their cores.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from barpoint_server.cli.serving_a_contest import prepare_contest  # slow to import

        make_contest = prepare_contest(contest, options.read_cores(cores), cluster, db, log_dir)
    elif cores is not None or cluster is not None:
        raise InputError("--cores and --cluster play a contest's matches: give --contest too")
    scrape_at = Address.read(metrics) if metrics else None
    page = listen_for_page(web, listening, web_hosts or ())
    configure_logs()
    raise_open_file_limit()
    freeze_imports()
    with page.socket, exposed(scrape_at) as figures, Database(db, create=True) as database:
        asyncio.run(serve(database, listening, page, sought_clock, log_dir, figures, make_contest))
