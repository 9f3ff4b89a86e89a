"""Committing from an event loop. Each process that writes logs has one Committer."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import structlog

from barpoint_server.store.claims import Claims
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.leases import RENEW_SECONDS
from barpoint_server.store.writer import LogUpdate, Writer
from barpoint_server.support.tasks import background, every

log = structlog.get_logger()

_RETRY_SECONDS = 0.2
_HANG_CHECK_SECONDS = 0.1
_CHECKS_UNTIL_HUNG = 10  # counted, not timed, so that a frozen process does not blame its database


class Committer:
    """The one way in which a process writes logs: in order, with retries, and under a lease."""

    def __init__(
        self,
        database: Database,
        *,
        served: bool,
        may_block: bool = False,
        on_fault: Callable[[], None] = lambda: None,
        on_recovery: Callable[[], None] = lambda: None,
    ) -> None:
        """What a `served` committer leaves unfinished is resumed by the next `serve`.

        One that `may_block` commits on the event loop, which saves a fifth of a decision or more.
        """
        self.database = database
        self.fault = ""  # why nothing can be stored just now
        self._writer = Writer(database, served=served)
        self.lease = self._writer.lease
        self.claims = Claims(database, self.lease, served=served)
        self._on_fault = on_fault
        self._on_recovery = on_recovery
        self._in_order = asyncio.Lock()
        self._thread = ThreadPoolExecutor(1, "barpoint-write")
        self._may_block = may_block
        self._hang_checks: int | None = None  # of the commit that is in the thread

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Hold a lease for the length of a block."""
        try:
            async with background(every(_HANG_CHECK_SECONDS, self._check_for_hang)):
                await self.renew_lease()
                async with background(self._keep_lease()):
                    yield
        finally:
            self._thread.shutdown()
            self._writer.close()

    async def commit(self, updates: Sequence[LogUpdate]) -> set[str]:
        """Store them in one transaction, waiting for as long as the database fails.

        Returns the ids of the matches that were left out, since they are another process's.
        """
        async with self._in_order:
            while True:
                try:
                    lost = await self._try_commit(updates)
                    break
                except StoreError as error:
                    self._note_fault(str(error))
                    await asyncio.sleep(_RETRY_SECONDS)
            if self.fault:
                log.warning("the database commits again, and play goes on")
                self.fault = ""
                self._on_recovery()
            return lost

    def commit_at_once(self, update: LogUpdate) -> set[str] | None:
        """The same, if that takes no waiting. None if the update is left for `commit`."""
        if not self._may_block or self.fault or self._in_order.locked():
            return None
        try:
            return self._write([update])
        except StoreError:
            return None

    async def renew_lease(self) -> None:
        """Any commit renews it if that is due. This one also waits for all earlier commits."""
        await self.commit([])

    async def _keep_lease(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            await self.renew_lease()

    async def _try_commit(self, updates: Sequence[LogUpdate]) -> set[str]:
        if self._may_block and not self.fault:
            return self._write(updates)
        self._hang_checks = 0
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._thread, self._write, updates)
        finally:
            self._hang_checks = None

    def _write(self, updates: Sequence[LogUpdate]) -> set[str]:
        return self._writer.commit(updates)

    def _check_for_hang(self) -> None:
        if self._hang_checks is not None:
            self._hang_checks += 1
            if self._hang_checks >= _CHECKS_UNTIL_HUNG and not self.fault:
                seconds = _CHECKS_UNTIL_HUNG * _HANG_CHECK_SECONDS
                self._note_fault(f"a commit has not finished in {seconds:g} s")

    def _note_fault(self, cause: str) -> None:
        if not self.fault:
            self._on_fault()
        if cause != self.fault:
            log.error("play is paused until the database can commit", cause=cause)
        self.fault = cause


class DiscardingCommitter(Committer):
    """For a referee whose logs are sent elsewhere once they are whole, or are of no use."""

    def _write(self, updates: Sequence[LogUpdate]) -> set[str]:
        return set() if updates else super()._write(updates)
