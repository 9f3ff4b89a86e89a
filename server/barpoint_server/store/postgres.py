"""A database on a PostgreSQL server."""

import logging
import re
from typing import Any
from urllib.parse import unquote

import sqlalchemy as sa

from barpoint_referee.errors import InputError
from barpoint_server.store.backend import LOCK_WAIT_SECONDS, WRITER_LOCK_WAIT_MS

# Stricter than libpq, which takes part of a mistyped password for a host or a port, and shows it.
_HOST = r"(?:\[[^@/?\]]*\]|[^@/?:,]*)(?::\d*)?"
_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^@/?:]*)(?::[^@/?]*)?@)?"
    rf"(?P<place>{_HOST}(?:,{_HOST})*(?:/[^@?]*)?)(?:\?(?P<query>[^@]*))?"
)
_SHOWN_KEYS = {"host", "port", "user", "dbname", "service", "options", "sslmode", "sslrootcert"}
_UNREADABLE = (
    "cannot read the database's URL: write postgresql://USER:PASSWORD@HOST:PORT/NAME, "
    "with any @ / ? or % in the password as %40 %2F %3F or %25"
)

# A machine that vanishes is noticed in about five seconds. The URL may set these otherwise.
_CONNECTION_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "2",
    "keepalives_interval": "1",
    "keepalives_count": "3",
    "tcp_user_timeout": "5000",
    "fallback_application_name": "barpoint",
}
_SESSION = f"""
    SET lock_timeout = '{LOCK_WAIT_SECONDS}s';
    SET statement_timeout = '60s';
    -- A process that freezes or vanishes with the lock must not stop the others for long.
    SET idle_in_transaction_session_timeout = '5s';
    -- Play goes on after the server's crash, so even a local run cannot lose a commit.
    SELECT set_config('synchronous_commit', 'on', false)
        WHERE current_setting('synchronous_commit') = 'off';
"""
# An extension's, such as the view pg_stat_statements, are in many a new database.
_TABLES = """
    SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = current_schema() AND relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT EXISTS (
        SELECT FROM pg_depend
        WHERE classid = 'pg_class'::regclass AND objid = pg_class.oid AND deptype = 'e'
    )
"""
_LOCK = f"SELECT pg_advisory_xact_lock({int.from_bytes(b'barpoint')})"

# The driver would print its own account of errors that we report.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class Postgres:
    """The Backend for PostgreSQL."""

    insert = "INSERT"
    placeholder = "%s"

    def __init__(self, url: str) -> None:
        self.name = _without_secrets(url)
        self.location = url
        self.engine = sa.create_engine(
            "postgresql+psycopg://",
            connect_args={**_CONNECTION_DEFAULTS, **_parameters(url), "client_encoding": "utf8"},
            isolation_level="READ COMMITTED",  # so that the lock's holder sees the last one's work
            pool_pre_ping=True,  # the server may have restarted
            max_overflow=-1,  # the threads are the limit
            hide_parameters=True,
        )
        self.read_engine: sa.Engine = self.engine.execution_options(isolation_level="AUTOCOMMIT")

        @sa.event.listens_for(self.engine, "connect")
        def configure(connection: Any, _: object) -> None:
            connection.execute(_SESSION)
            connection.commit()

    def tables(self, connection: sa.Connection) -> list[str]:
        return list(connection.exec_driver_sql(_TABLES).scalars())

    def set_up(self, connection: sa.Connection) -> None:
        encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        if encoding != "UTF8":
            raise InputError(
                f"{self.name} has the encoding {encoding}, which cannot hold every name: "
                "make one with createdb --encoding UTF8 --template template0"
            )

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(_LOCK)

    def set_up_writer(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"SET lock_timeout = {WRITER_LOCK_WAIT_MS}")

    def lock_writer(self, connection: sa.Connection) -> None:
        """Without it, a later position of the feed could commit first, and a watcher skip one."""
        self.lock(connection)

    def allow_long_work(self, connection: sa.Connection) -> None:
        for limit in ("statement_timeout", "idle_in_transaction_session_timeout"):
            connection.exec_driver_sql(f"SET LOCAL {limit} = 0")

    def cause(self, error: BaseException | None) -> str:
        """The server's further lines quote the failing row, dice secret and all."""
        return str(error).partition("\n")[0]


def _without_secrets(url: str) -> str:
    parts = _URL.fullmatch(url)
    if not parts:
        raise InputError(_UNREADABLE)
    user = f"{parts['user']}@" if parts["user"] else ""
    pairs = (parts["query"] or "").split("&")
    query = "&".join(pair for pair in pairs if unquote(pair.partition("=")[0]) in _SHOWN_KEYS)
    return f"postgresql://{user}{parts['place']}{'?' if query else ''}{query}"


def _parameters(url: str) -> dict[str, Any]:
    try:
        import psycopg
    except ImportError:
        advice = "run pip install '.[postgres]' in Barpoint's folder"
        raise InputError(f"PostgreSQL needs its driver: {advice}") from None
    try:
        return psycopg.conninfo.conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):  # its message may quote the password
        raise InputError(_UNREADABLE) from None
