"""What each kind of database must provide. All other code in the store serves both kinds."""

from typing import Protocol

import sqlalchemy as sa

LOCK_WAIT_SECONDS = 10
WRITER_LOCK_WAIT_MS = 500  # after this a commit fails, so that the referee can stop the clocks


class Backend(Protocol):
    """One kind of database."""

    name: str  # for people, and so without a password
    location: str  # what another process opens
    engine: sa.Engine
    read_engine: sa.Engine
    insert: str  # the quickest verb for a statement whose failure ends its transaction
    placeholder: str  # for a value, in the driver's own SQL

    def tables(self, connection: sa.Connection) -> list[str]:
        """The tables and views that programs have made in the place where ours would go."""

    def set_up(self, connection: sa.Connection) -> None:
        """Make it fit to be written, or raise InputError. It is known to be ours, or empty."""

    def lock(self, connection: sa.Connection) -> None:
        """Begin a transaction that shuts out every other writer."""

    def set_up_writer(self, connection: sa.Connection) -> None:
        """Fit a connection for a referee's many small commits, with a short wait for the lock."""

    def lock_writer(self, connection: sa.Connection) -> None:
        """Like `lock`, for a transaction whose first statement writes."""

    def allow_long_work(self, connection: sa.Connection) -> None:
        """Lift any time limit from the current transaction."""

    def cause(self, error: BaseException | None) -> str:
        """A driver's error in words, without the values of any row."""
