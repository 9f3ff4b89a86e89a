"""Which owners of matches and tournaments are alive.

An owner shows that it lives by counting, and is dead once its count has stood still for a few
seconds. No two clocks are compared, so machines need not agree on the time.
"""

import secrets
import time
from collections.abc import Collection

import sqlalchemy as sa

from barpoint_server.store.database import Database
from barpoint_server.store.schema import owners

RENEW_SECONDS = 0.5
EXPIRY_SECONDS = 4.0
_POLL_SECONDS = 0.1


class Lease:
    """A row that shows that this process lives. What it owns is free once the row is gone."""

    def __init__(self, database: Database) -> None:
        self.owner = secrets.token_hex(8)
        self.lapses = 0  # how often it has had to begin afresh
        self._database = database
        self._beat = 0
        self._renew_at = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._renew_at

    def renew_if_due(self, connection: sa.Connection) -> bool:
        """Count one up, as part of the caller's transaction. Returns whether it had lapsed."""
        if not self.is_due:
            return False
        self._beat += 1
        statement = owners.update().where(owners.c.id == self.owner).values(beat=self._beat)
        if lapsed := not connection.execute(statement).rowcount:
            connection.execute(owners.insert().values(id=self.owner, beat=self._beat))
            self.lapses += 1
        self._renew_at = time.monotonic() + RENEW_SECONDS
        return lapsed

    def renew_soon(self) -> None:
        """A transaction has failed, and a renewal may have gone with it."""
        self._renew_at = 0.0

    def release(self) -> None:
        with self._database.writing() as connection:
            connection.execute(owners.delete().where(owners.c.id == self.owner))

    def dead_among(self, suspects: Collection[str]) -> set[str]:
        """Watch these owners until each has shown life, or has let its lease expire.

        Each look takes the write lock, and the looks are counted instead of the seconds. So the
        time in which nobody could write is not held against an owner.
        """
        first = self._beats(suspects)
        alive: set[str] = set()
        silent = set(first)
        for _ in range(round(EXPIRY_SECONDS / _POLL_SECONDS)):
            if not silent:
                break
            time.sleep(_POLL_SECONDS)
            beats = self._beats(silent)
            alive |= {owner for owner, beat in beats.items() if beat != first[owner]}
            silent = beats.keys() - alive
        for owner in silent:
            still = (owners.c.id == owner) & (owners.c.beat == first[owner])
            with self._database.writing() as connection:
                connection.execute(owners.delete().where(still))
        return set(suspects) - self._beats(suspects).keys()

    def _beats(self, of: Collection[str]) -> dict[str, int]:
        with self._database.writing() as connection:
            found = connection.execute(sa.select(owners).where(owners.c.id.in_(of)))
            return {row.id: row.beat for row in found}
