"""`serve`."""

from typing import Annotated

from typer import Option

from barpoint_referee.match.clock import DEFAULT_CLOCK, read_clock
from barpoint_server.cli import options


def serve(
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
    """Run a referee that bots connect to. It carries on the matches that it left unfinished."""
    import asyncio

    from barpoint_server import serve as serving
    from barpoint_server.bots.output import check_log_dir
    from barpoint_server.live.metrics import exposed
    from barpoint_server.store.database import Database
    from barpoint_server.support.listening import Address, ListenConfig
    from barpoint_server.support.log_setup import configure_logs
    from barpoint_server.support.process import raise_open_file_limit, spare_the_imports
    from barpoint_server.web.process import listen_for_page

    door = ListenConfig(
        Address.read(listen), tls_cert, tls_key, insecure, private, streams_per_bot or 0
    )
    sought_clock = read_clock(clock)
    # Before the database is opened, so that a refusal leaves no new file.
    door.check()
    check_log_dir(log_dir)
    scrape_at = Address.read(metrics) if metrics else None
    page = listen_for_page(web, door)
    configure_logs()
    raise_open_file_limit()
    spare_the_imports()
    with page.socket, exposed(scrape_at) as figures, Database(db, create=True) as database:
        asyncio.run(serving.serve(database, door, page, sought_clock, log_dir, figures))
