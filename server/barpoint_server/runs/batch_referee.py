"""The process that referees batches, for `--cores` and for Dask.

Its arguments are a scratch folder, and the core to run on if it is not to claim one. It reads each
batch from stdin, and writes its report to stdout.
"""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
import time
from pathlib import Path
from typing import BinaryIO

from barpoint_server.runs.batch_player import BatchPlayer
from barpoint_server.store.database import Database
from barpoint_server.support.cores import claim_core
from barpoint_server.support.log_setup import configure_logs
from barpoint_server.support.process import collect_seldom


async def _serve(database: Database, log_dir: Path, batches: BinaryIO, reports: BinaryIO) -> None:
    importing, judge = time.process_time(), None
    async with contextlib.AsyncExitStack() as stack:
        player = await stack.enter_async_context(
            contextlib.aclosing(BatchPlayer(database, log_dir))
        )
        while body := await asyncio.to_thread(_read, batches):
            if (batch := pickle.loads(body)).to_judge:
                from barpoint_server.runs.batch_judge import BatchJudge  # and with it NumPy

                judge = judge or stack.enter_context(contextlib.closing(BatchJudge(log_dir)))
                report = await judge.judge(batch)
            else:
                report = await player.play(batch)
            report.start_up_seconds += importing
            importing = 0
            pickle.dump(pickle.dumps(report), reports)
            reports.flush()


def _read(batches: BinaryIO) -> bytes:
    """Empty once the parent has gone."""
    try:
        return bytes(pickle.load(batches))
    except EOFError:
        return b""


def main(scratch: Path, given_core: int | None = None) -> None:
    configure_logs(logging.WARNING)
    collect_seldom()
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that no print can spoil a report
    claim = claim_core() if given_core is None else contextlib.nullcontext(given_core)
    with claim as core, reports:
        if sys.platform == "linux" and core is not None:
            os.sched_setaffinity(0, {core})  # its threads and its bots inherit that
        with Database(str(scratch / "scratch.db"), create=True, durable=False) as database:
            asyncio.run(_serve(database, scratch / "logs", sys.stdin.buffer, reports))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
