"""`barpoint analyse`."""

import asyncio
import contextlib
import logging
import shlex
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Exit, Option

from barpoint_referee.errors import InputError
from barpoint_referee.rules.variants import make_variant
from barpoint_server.analysis.summary import Summary
from barpoint_server.bots.cache import cache_folder
from barpoint_server.cli import options
from barpoint_server.cli.display.analysis import report, show_progress
from barpoint_server.cli.display.output import note, print_json
from barpoint_server.cli.host.location import Location, locate_logs, names_a_file, stored_log
from barpoint_server.files.judges import read_judge
from barpoint_server.files.logs import logs_in
from barpoint_server.runs import dask_client, local_pool
from barpoint_server.runs.analysing import Analysis, Events
from barpoint_server.scheduling.batch import Connect
from barpoint_server.store import schema
from barpoint_server.store.analysis import Analyses
from barpoint_server.store.database import Database, names_a_database
from barpoint_server.store.reader import Selection
from barpoint_server.store.sqlite import is_read_only
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.tasks import Interruption, background, first_of


class _Source(NamedTuple):
    """The matches to analyse."""

    logs: Iterable[Events]
    matches: int | None  # if it is known before they are read
    flags: list[str]  # with which `ask` finds them
    db: str | None = None  # that has them, if it can also take their analysis


def command(
    match: Annotated[
        str | None,
        Argument(
            metavar="MATCH", help=f"{options.MATCH_HELP} Or a JSONL or .mat file. [default: all]"
        ),
    ] = None,
    tournament: options.OfTournament = "",
    bot: options.OfBot = "",
    variant: Annotated[str, Option(metavar="NAME", help="Only this variant's matches.")] = "",
    judge: options.Judge = None,
    worst: Annotated[
        int, Option(min=0, max=1000, metavar="N", help="How many of each bot's errors to show.")
    ] = 3,
    cores: options.Cores = None,
    cluster: options.Cluster = None,
    db: options.DbOrServer = None,
    server: options.Server = None,
    token: options.Token = None,
    ca: options.Ca = None,
    json: options.Json = False,
) -> None:
    spec, connect = read_judge(judge), _workers(options.read_cores(cores), cluster)
    if match and (bot or tournament or variant):
        raise InputError("name one match or file, or select with flags, but not both")
    configure_logs(logging.WARNING)
    selection = Selection(bot, variant and make_variant(variant).name, tournament)
    with _open(match, selection, partial(locate_logs, db, server, token, ca)) as source:

        def ask_command(match_id: str, seq: int) -> str:
            place = "--match", match_id, "--seq", str(seq)
            return shlex.join(["barpoint", "ask", spec.text, *place, *source.flags])

        summary = Summary(worst, ask_command)
        cache = source.db or str(cache_folder() / f"analysis-{schema.VERSION}.db")
        with Database(cache, create=not source.db, durable=False) as database:
            analysis = Analysis(
                source.logs, spec, Analyses(database), summary, stored_with_logs=bool(source.db)
            )
            if signal := asyncio.run(_run(analysis, connect, summary, source.matches)):
                note(f"Stopped after {summary.matches:,}. Run the same command again to carry on.")
                raise Exit(128 + signal)
    if not summary.matches:
        found = f"{analysis.unfinished:,} unfinished" if analysis.unfinished else "no match"
        raise InputError(f"only a finished match can be analysed, and there is {found}")
    counts = {"matches": summary.matches, "unfinished": analysis.unfinished}
    document = {"judge": spec.name, **counts, "imported": summary.imported, "bots": summary.bots()}
    if json:
        print_json(document)
    else:
        print(*report(document), sep="\n")


def _workers(cores: int | None, cluster: str | None) -> Connect:
    options.check_cores_or_cluster(cores, cluster)
    if cluster is None:
        return partial(local_pool.started, cores or 1)
    dask_client.check_address(cluster)
    return partial(dask_client.connected, cluster)


@contextlib.contextmanager
def _open(
    match: str | None, selection: Selection, locate: "partial[Location]"
) -> Iterator[_Source]:
    if match and names_a_database(match):
        location, match = Location(match), None
    elif match and names_a_file(match):
        yield _Source(logs_in(match), None, ["--file", match])
        return
    else:
        location = locate()
    with location.open() as host:
        ids = [host.find(match)] if match else list(host.ids(selection))
        if not ids:
            raise InputError("no match fits that selection: `barpoint list` shows the names")
        logs = (stored_log(host, match_id) for match_id in ids)
        if location.server:
            yield _Source(logs, len(ids), ["--server", location.server])
        elif not Path(location.db).is_file():  # a URL, which may hold a password
            yield _Source(logs, len(ids), [], location.db)
        else:
            flags = [] if location.db == options.DEFAULT_DB else ["--db", location.db]
            is_archived = is_read_only(Path(location.db))
            yield _Source(logs, len(ids), flags, None if is_archived else location.db)


async def _run(analysis: Analysis, connect: Connect, summary: Summary, count: int | None) -> int:
    """Returns the number of the signal that stopped it, or 0."""
    interruption = Interruption()

    def counts() -> tuple[int, int]:
        return summary.matches + analysis.unfinished, summary.matches - analysis.already_stored

    async with connect() as workers, background(show_progress(counts, count)):
        await first_of(analysis.run(workers), interruption.happened.wait())
    interruption.restore()
    return interruption.signal
