"""On a worker: giving a batch to a referee in a process of its own.

There it shares no interpreter lock with Dask or with other batches, and can be stopped at once.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Reschedule, get_worker

from barpoint_client.processes import Child, describe_exit

_POLL_SECONDS = 0.1


def referee_batch(batch: bytes) -> bytes:
    """The pickled report for a pickled batch."""
    # Dask clears away a dead worker's directory.
    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as name:
        scratch = Path(name).resolve()
        (scratch / "batch").write_bytes(batch)
        module = "barpoint_server.runs.batch_referee"
        with (scratch / "errors").open("wb") as errors:
            status = _run([sys.executable, "-P", "-m", module, str(scratch)], errors.fileno())
        if status:
            last_line = (scratch / "errors").read_text(errors="replace").splitlines()[-1:]
            raise ChildProcessError(": ".join([f"its referee {describe_exit(status)}", *last_line]))
        return (scratch / "report").read_bytes()


def _run(command: list[str], errors: int) -> int:
    child = Child(command, stderr=errors)
    try:
        while _still_wanted():
            try:
                return child.process.wait(_POLL_SECONDS)
            except subprocess.TimeoutExpired:
                continue
        raise Reschedule  # Dask then forgets the task, unless it is wanted again by now
    finally:
        child.kill()


def _still_wanted() -> bool:
    """Dask never interrupts a task. It marks one that is cancelled, or whose client has gone."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    closing = worker.status.name in ("closing", "closed")
    return task is not None and task.state != "cancelled" and not closing
