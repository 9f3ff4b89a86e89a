"""On a Dask worker: giving a batch to a referee in a process of its own."""

import concurrent.futures
import contextlib

from distributed import Reschedule, get_worker

from barpoint_server.runs.worker_process import WorkerProcess

_POLL_SECONDS = 0.1


def referee_batch(batch: bytes) -> bytes:
    """The pickled report for a pickled batch."""
    folder = get_worker().local_directory  # Dask clears away a dead worker's
    with (
        concurrent.futures.ThreadPoolExecutor(1) as thread,
        contextlib.closing(WorkerProcess(folder)) as process,
    ):
        report = thread.submit(process.play, batch)
        while _still_wanted():
            with contextlib.suppress(TimeoutError):
                return report.result(_POLL_SECONDS)
        raise Reschedule  # Dask then forgets the task, unless it is wanted again by now


def _still_wanted() -> bool:
    """Dask never interrupts a task. It marks one that is cancelled, or whose client has gone."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    closing = worker.status.name in ("closing", "closed")
    return task is not None and task.state != "cancelled" and not closing
