"""The workers of `--cores`: a process on each core of this machine."""

import asyncio
import contextlib
import pickle
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor

import structlog

from barpoint_referee.errors import InputError
from barpoint_server.runs.worker_process import WorkerProcess
from barpoint_server.scheduling.batch import Batch, Report

log = structlog.get_logger()

_TRIES = 3  # of a batch whose worker dies


class _Worker:
    """One process, which is started when it is needed, and again if it has died."""

    def __init__(self, core: int | None) -> None:
        self._core = core
        self.bots: list[str] = []  # of its last batch, which it may still have running
        self._process: WorkerProcess | None = None
        self._thread = ThreadPoolExecutor(1, "barpoint-worker")

    async def play(self, batch: Batch) -> Report:
        self.bots = self.bots if batch.to_judge else batch.bots
        self._process = self._process or WorkerProcess(core=self._core)
        loop = asyncio.get_running_loop()
        try:
            body = await loop.run_in_executor(self._thread, self._process.play, pickle.dumps(batch))
        except BaseException:  # it has died, or its batch is no longer wanted
            self.end_process()
            raise
        report: Report = pickle.loads(body)
        return report

    def end_process(self) -> None:
        if self._process:
            self._process.close()
        self._process, self.bots = None, []


class LocalPool:
    """Each worker plays one batch at a time."""

    is_local = True

    def __init__(self, count: int, core: int | None = None) -> None:
        """Each claims a core of its own, unless they are given one that the caller has claimed."""
        self.count = count
        self._workers = [_Worker(core) for _ in range(count)]
        self._idle = list(self._workers)
        self._room = asyncio.Semaphore(count)

    async def play(self, batch: Batch) -> Report:
        async with self._room:
            worker = max(self._idle, key=lambda worker: worker.bots == batch.bots)
            self._idle.remove(worker)
            try:
                return await _play_on(worker, batch)
            finally:
                self._idle.append(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.end_process()


async def _play_on(worker: _Worker, batch: Batch) -> Report:
    for _ in range(_TRIES - 1):
        try:
            return await worker.play(batch)
        except ChildProcessError as error:
            log.warning("a worker died, so its batch is played again", cause=str(error))
    try:
        return await worker.play(batch)
    except ChildProcessError as error:
        raise InputError(f"each worker that took one batch died: {error}") from None


@contextlib.asynccontextmanager
async def started(count: int, core: int | None = None) -> AsyncIterator[LocalPool]:
    """No worker outlives the block."""
    with contextlib.closing(LocalPool(count, core)) as pool:
        yield pool
