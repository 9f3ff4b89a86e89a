"""Who is signed in on the web page. A session stands for a token, and neither is kept as it is."""

import secrets

import sqlalchemy as sa

from barpoint_server.store.contest import now_ms
from barpoint_server.store.database import Database
from barpoint_server.store.schema import sessions
from barpoint_server.store.tokens import hash_of

LIFE_SECONDS = 30 * 24 * 3600
_MOST_OF_A_TOKEN = 200  # a whole class may watch with one


class Sessions:
    """The queries on sessions. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, token_hash: str) -> str:
        """Returns its secret. A token's oldest sessions give way."""
        secret, at_ms = secrets.token_urlsafe(32), now_ms()
        own = sa.select(sessions.c.id).where(sessions.c.token_hash == token_hash)
        oldest = own.order_by(sessions.c.until_ms.desc()).offset(_MOST_OF_A_TOKEN - 1)
        row = {"token_hash": token_hash, "until_ms": at_ms + 1000 * LIFE_SECONDS}
        with self._database.writing() as connection:
            over = sessions.c.id.in_(oldest) | (sessions.c.until_ms < at_ms)
            connection.execute(sessions.delete().where(over))
            connection.execute(sessions.insert().values(id=hash_of(secret), **row))
        return secret

    def token_hash(self, secret: str) -> str:
        """Empty if there is no such session. The token itself may have been revoked since."""
        current = (sessions.c.id == hash_of(secret)) & (sessions.c.until_ms >= now_ms())
        with self._database.reading() as connection:
            return connection.scalar(sa.select(sessions.c.token_hash).where(current)) or ""

    def end(self, secret: str) -> None:
        if not self.token_hash(secret):  # or anyone could take the write lock from the referee
            return
        with self._database.writing() as connection:
            connection.execute(sessions.delete().where(sessions.c.id == hash_of(secret)))
