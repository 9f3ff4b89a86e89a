"""Which database or server a command means, by its flags and the BARPOINT_* variables."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import grpc

from barpoint.v1 import event_pb2
from barpoint_client.channel import DEFAULT_SERVER, Endpoint
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.replay import LogError
from barpoint_server.cli.display.output import note
from barpoint_server.cli.host.api import HostApi
from barpoint_server.cli.host.on_database import DatabaseHost
from barpoint_server.cli.host.on_server import ServerHost
from barpoint_server.cli.options import DEFAULT_DB
from barpoint_server.files.logs import logs_in
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database, names_a_database
from barpoint_server.store.reader import LAST, AmbiguousIdError
from barpoint_server.store.tokens import admin_token_path
from barpoint_server.support.listening import Address
from barpoint_server.support.text_files import STDIN


class Location(NamedTuple):
    """A database, and the server to ask instead of it if there is one."""

    db: str
    server: str | None = None
    token: str | None = None
    ca: str | None = None
    passed_over: str | None = None  # BARPOINT_SERVER, if the database here came before it

    @property
    def endpoint(self) -> Endpoint | None:
        return Endpoint.find(self.server, self.token, self.ca) if self.server else None

    @contextlib.contextmanager
    def open(self) -> Iterator[HostApi]:
        if endpoint := self.endpoint:
            with endpoint.channel() as channel:
                try:
                    yield ServerHost(endpoint, channel)
                except grpc.RpcError as error:
                    raise endpoint.explain(error) from None
            return
        if self.passed_over:  # a bot's author who has also played at home may well mean the server
            note(f"Reading {self.db}. To ask the referee, add --server {self.passed_over}")
        with contextlib.closing(DatabaseHost(self.db)) as host:
            yield host

    def has_match(self, word: str) -> bool:
        """Whether a bare word, which may also be a file's or a folder's name, names one here."""
        if _is_a_path(word):
            return False
        with contextlib.suppress(InputError), self.open() as host:
            return bool(host.find(word))
        return False

    def load_log(self, source: str, match: str | None = None) -> list[event_pb2.Event]:
        """One log. `source` is a match here, or else a file or a database that holds `match`."""
        location = self
        if names_a_database(source):
            location, source = Location(source), match or LAST
        elif names_a_file(source):
            return log_in_file(source, match or LAST)
        elif match:
            raise InputError(
                f"--match picks a match from a file, and {quoted(source)} is not a file"
            )
        with location.open() as host:
            return stored_log(host, host.find(source))


def locate(db: str | None, server: str | None, token: str | None, ca: str | None) -> Location:
    """A server is asked if it is named, or if BARPOINT_SERVER is and no database is."""
    server = server or (None if db else os.environ.get("BARPOINT_SERVER"))
    return Location(db or DEFAULT_DB, server, token, ca)


def locate_logs(db: str | None, server: str | None, token: str | None, ca: str | None) -> Location:
    """Like `locate`, but a database that is here comes before BARPOINT_SERVER."""
    if db or server or not Database.exists(DEFAULT_DB):
        return locate(db, server, token, ca)
    return Location(DEFAULT_DB, passed_over=os.environ.get("BARPOINT_SERVER"))


def locate_as_host(
    db: str | None,
    server: str | None,
    token: str | None,
    ca: str | None,
    *,
    needs_host: bool = True,
) -> Location:
    """Like `locate`, with the admin token. Without `needs_host`, any token may do."""
    location = locate(db, server, token, ca)
    if not location.server:
        return location
    if (server and needs_host) or Address.read(location.server).is_loopback:
        return location._replace(token=admin_token(location.db, token))
    # It may well be another host's referee, which must not get our token file.
    return location._replace(token=token or os.environ.get("BARPOINT_ADMIN_TOKEN"))


def locate_contest(
    db: str | None, server: str | None, token: str | None, ca: str | None
) -> Location:
    """For a host or a team. A team may have a database of its own, but that has no contest."""
    location = locate_as_host(db, server, token, ca, needs_host=False)
    if db or location.server:
        return location
    if Database.exists(DEFAULT_DB):
        with Database(DEFAULT_DB) as database:
            if ContestStore(database).exists():
                return location
    return location._replace(server=DEFAULT_SERVER, token=token)


def admin_token(db: str, given: str | None) -> str | None:
    """The one given, or else the one beside `db`. BARPOINT_TOKEN may well be a bot's."""
    token = given or os.environ.get("BARPOINT_ADMIN_TOKEN")
    with contextlib.suppress(OSError, ValueError):
        return token or admin_token_path(db).read_text("utf-8-sig")
    return None


def stored_log(host: HostApi, match_id: str, *, public: bool = False) -> list[event_pb2.Event]:
    """Raises LogError if it claims to be imported, which would spare it the check of its dice."""
    log = host.log(match_id, public=public)
    if log and log[0].match_started.imported:
        raise LogError(match_id, 1, "it is marked as imported, and no stored match is")
    return log


def names_a_file(text: str) -> bool:
    """Whether an argument is a path, and not a match's id."""
    return _is_a_path(text) or Path(text).is_file()


def _is_a_path(text: str) -> bool:
    return text == STDIN or any(mark in text for mark in "./\\")


def log_in_file(path: str, match: str) -> list[event_pb2.Event]:
    """`match` is `last`, or the start of an id."""
    prefix = match.strip().lower()
    found: list[event_pb2.Event] = []
    for log in logs_in(path):
        if prefix == LAST:
            found = log
        elif log[0].match_id.startswith(prefix):
            if found and found[0].match_id != log[0].match_id:
                raise AmbiguousIdError(match, found[0].match_id, log[0].match_id)
            found = log
    if not found:
        raise InputError(f"{path} holds no match{'' if prefix == LAST else ' ' + quoted(match)}")
    return found
