"""The connection to a Dask cluster.

A batch goes from here to `dask_task` on a worker, then to `dask_worker`, which starts
`batch_referee` as a process of its own. Only the three modules named for Dask import it.
"""

import asyncio
import contextlib
import logging
import pickle
import re
import uuid
import warnings
from collections.abc import AsyncIterator
from importlib.util import find_spec
from typing import Any

import structlog

from barpoint_referee.errors import InputError, quoted
from barpoint_referee.version import __version__
from barpoint_server.runs import dask_task, shipping
from barpoint_server.scheduling.batch import Batch, Report
from barpoint_server.support.tasks import background

log = structlog.get_logger()

_ADDRESS = re.compile(r"((tcp|tls)://)?(\[[\da-f:]+\]|[\w.-]+):(?P<port>\d{1,5})", re.ASCII | re.I)
_CONNECT_SECONDS = 5
_COUNT_SECONDS = 0.5
_RETRIES = 2  # of a batch whose referee died. Dask itself repeats one whose worker died.


def check_address(address: str) -> None:
    """Also that Dask is installed. Given no address, it would start a cluster of its own."""
    found = _ADDRESS.fullmatch(address)
    if not found or not 0 < int(found["port"]) < 2**16:
        raise InputError(f"cannot read the cluster {quoted(address)}: write it as tcp://HOST:PORT")
    if not find_spec("distributed"):
        raise InputError("--cluster needs Dask: install Barpoint with its extra, barpoint[cluster]")


class DaskWorkers:
    """The workers of a Dask cluster. Each of their threads plays one batch at a time."""

    is_local = False

    def __init__(self, client: Any, address: str) -> None:
        self.count = 0
        self._client = client
        self._lost = InputError(f"lost the connection to the Dask scheduler at {address}")

    async def play(self, batch: Batch) -> Report:
        while (report := await self._submit(batch)).missing:  # each try may go to another worker
            batch = await asyncio.to_thread(shipping.with_sources, batch, report.missing)
        return report

    async def _submit(self, batch: Batch) -> Report:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        if self._client.status != "running":
            raise self._lost
        key = f"barpoint-{uuid.uuid4().hex}"
        future = self._client.submit(
            dask_task.play_batch, __version__, pickle.dumps(batch), key=key, retries=_RETRIES
        )
        try:
            worker, version, body = await future.result()
        except FutureCancelledError:
            raise self._lost from None
        except KilledWorker:
            raise InputError("each worker that took one batch died: see Dask's logs") from None
        except Exception as error:
            raise InputError(f"a worker cannot play a batch: {error}") from None
        finally:
            future.release()
        if version != __version__:
            found = f"Barpoint {version}" if version else "no Barpoint"
            raise InputError(f"the worker {worker} has {found}: install {__version__} there")
        report: Report = pickle.loads(body)
        report.worker = worker
        return report

    async def count_threads(self) -> None:
        if self._client.status != "running":
            raise self._lost
        try:
            self.count = sum((await self._client.nthreads()).values())
        except OSError:
            raise self._lost from None

    async def keep_counting(self) -> None:
        """Workers come and go."""
        while True:
            await asyncio.sleep(_COUNT_SECONDS)
            await self.count_threads()


@contextlib.asynccontextmanager
async def connected(address: str) -> AsyncIterator[DaskWorkers]:
    """Raises InputError if the scheduler cannot be reached, or is lost."""
    import cloudpickle
    from distributed import Client

    warnings.filterwarnings("ignore", "Sending large graph")  # a bot's code may be large
    for name in ("distributed", "distributed.client"):  # each fault gets one line from us
        logging.getLogger(name).setLevel(logging.CRITICAL)
    cloudpickle.register_pickle_by_value(dask_task)
    try:
        client = await Client(
            address, asynchronous=True, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, TypeError) as error:  # TypeError: tls:// without certificates
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    try:
        workers = DaskWorkers(client, address)
        await workers.count_threads()
        if not workers.count:
            log.warning("waiting for a worker to join the cluster", scheduler=address)
        async with background(workers.keep_counting()):
            yield workers
    finally:
        with contextlib.suppress(OSError):
            await client.close()
