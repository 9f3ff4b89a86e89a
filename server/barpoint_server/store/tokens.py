"""Tokens: the bots that have one, which of those are online, and the host's own."""

import hashlib
import os
import secrets
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import sqlalchemy as sa

from barpoint.v1 import admin_pb2
from barpoint_client.specs import BUILT_IN_NAMES
from barpoint_referee import limits
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.limits import folded
from barpoint_referee.text.narration import printable
from barpoint_referee.tournament.plan import Plan
from barpoint_server.store.database import Database, file_of
from barpoint_server.store.leases import Lease
from barpoint_server.store.reader import NotFoundError
from barpoint_server.store.schema import NEXT_REVISION, entrants, owners, presence, versions

Hashes = Mapping[str, str | None]  # the hash of each name's token; None once it is revoked


class Tokens:
    """The queries on bots' tokens. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def hashes(self) -> Hashes:
        with self._database.reading() as connection:
            return hashes_in(connection)

    def holder(self, token_hash: str) -> str:
        """The bot whose token has this hash, or else an empty string."""
        query = sa.select(entrants.c.name).where(entrants.c.token_hash == token_hash)
        with self._database.reading() as connection:
            return connection.scalar(query) or ""

    def add(self, names: Sequence[str]) -> list[admin_pb2.BotToken]:
        """Give each name a token, or else none of them. A revoked name gets a new one."""
        with self._database.writing() as connection:
            return add_tokens(connection, names)

    def revoke(self, names: Sequence[str]) -> None:
        """Revoke each name's token, or else none of them. Safe to repeat."""
        with self._database.writing() as connection:
            stored = hashes_in(connection)
            spellings = {folded(name): name for name in stored}
            for name in names:
                if folded(name) not in spellings:
                    raise NotFoundError(f"no bot {quoted(name)} was added: see barpoint bots list")
            meant = [name if name in stored else spellings[folded(name)] for name in names]
            revoked = entrants.update().where(entrants.c.name.in_(meant))
            connection.execute(revoked.values(token_hash=None))

    def check_plan(self, plan: Plan) -> None:
        """Raise InputError unless each remote bot was added, and no started bot has a token."""
        hashes = self.hashes()
        check_tokens(plan.remote, hashes)
        holders = {folded(name) for name in hashes if hashes[name]}
        for name in plan.bots:
            if name not in plan.remote and folded(name) in holders:
                raise InputError(
                    f"{quoted(name)} is an entrant's name: give the started bot another"
                )

    def store_presence(self, owner: str, streams: Mapping[str, int]) -> None:
        """Store how many streams each bot has to the referee that holds the lease `owner`."""
        outdated = (presence.c.owner == owner) | presence.c.owner.not_in(sa.select(owners.c.id))
        with self._database.writing() as connection:
            connection.execute(presence.delete().where(outdated))
            if rows := [{"owner": owner, "bot": b, "streams": n} for b, n in streams.items()]:
                connection.execute(presence.insert(), rows)

    def streams(self) -> Counter[str]:
        """Each bot's streams to living referees. It takes seconds to see that one has died."""
        with self._database.reading() as connection:
            rows = connection.execute(sa.select(presence)).all()
        dead = Lease(self._database).dead_among({row.owner for row in rows}) if rows else set()
        streams = Counter[str]()
        for row in rows:
            if row.owner not in dead:
                streams[row.bot] += row.streams
        return streams


def add_tokens(connection: sa.Connection, names: Sequence[str]) -> list[admin_pb2.BotToken]:
    # Hex, so that no token starts like a flag or a spreadsheet's formula.
    tokens = [admin_pb2.BotToken(name=n, token="bp_" + secrets.token_hex(20)) for n in names]
    add_entrants(connection, names, [hash_of(new.token) for new in tokens])
    return tokens


def add_entrants(
    connection: sa.Connection, names: Sequence[str], hashes: Sequence[str | None]
) -> None:
    """Each is a team, if the database has a contest. Raises InputError if a name is taken."""
    check_new_names(names)
    stored = hashes_in(connection)
    spellings = {folded(name): name for name in stored}
    # The bots that have versions and are no entrants are baselines, past or present.
    others = connection.scalars(sa.select(versions.c.bot).distinct())
    baselines = {folded(name) for name in others if name not in stored}
    for name in names:
        if folded(name) in baselines:
            raise InputError(f"{quoted(name)} is the name of a baseline: choose another")
        if (spelling := spellings.get(folded(name), name)) != name:
            raise InputError(f"{quoted(name)} is too like the bot {quoted(spelling)}")
        if stored.get(name):
            raise InputError(
                f"{quoted(name)} already has a token, so no bot was added: "
                "leave it out, or revoke it first to get a new one"
            )
    connection.execute(entrants.delete().where(entrants.c.name.in_(names)))
    rows = [{"name": n, "token_hash": hashed} for n, hashed in zip(names, hashes, strict=True)]
    connection.execute(entrants.insert(), rows)
    connection.execute(NEXT_REVISION)


def check_tokens(names: Collection[str], added: Collection[str]) -> None:
    """Raise InputError, with the command that mends it, unless each name has been added.

    A revoked name passes, or a tournament could not carry on after a disqualification.
    """
    missing = sorted(set(names) - set(added))
    spellings = {folded(name): name for name in added}
    for name in missing:
        if spelling := spellings.get(folded(name)):
            raise InputError(f"the bot {quoted(name)} was added as {quoted(spelling)}: write that")
    if missing:
        command = printable(shlex.join(["barpoint", "bots", "add", *missing]))
        raise InputError(f"each remote bot needs a token: run {command}")


def listing(hashes: Hashes, streams: Counter[str]) -> list[admin_pb2.BotStatus]:
    return [
        admin_pb2.BotStatus(name=name, revoked=not hashes[name], streams=streams[name])
        for name in sorted(hashes, key=folded)
    ]


def hash_of(token: str) -> str:
    """A token is 160 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def hashes_in(connection: sa.Connection) -> Hashes:
    return {row.name: row.token_hash for row in connection.execute(sa.select(entrants))}


def check_new_name(name: str) -> None:
    limits.check_name(name)
    if folded(name) in BUILT_IN_NAMES:
        raise InputError(f"{quoted(name)} is the name of a built-in bot: choose another")


def check_new_names(names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        check_new_name(name)
        if folded(name) in seen:
            raise InputError(f"the name {quoted(name)} is given twice")
        seen.add(folded(name))
    if not seen:
        raise InputError("name at least one bot")


def admin_token_for(location: str) -> str:
    """The token that a server of this database asks for."""
    token = os.environ.get("BARPOINT_ADMIN_TOKEN", "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError("BARPOINT_ADMIN_TOKEN must be printable ASCII, or no call can carry it")
    return token or load_admin_token(admin_token_path(location))


def admin_token_path(location: str) -> Path:
    """Beside the database's file, or in the current folder if it has none."""
    return Path(f"{file_of(location) or 'barpoint'}.admin-token")


def load_admin_token(path: Path) -> str:
    """Read the admin token. The first start writes it, for its owner's eyes only."""
    try:
        if path.exists() and (token := path.read_text("utf-8-sig", "replace").strip()):
            return token
        token = secrets.token_urlsafe(32)
        path.touch(0o600)
        path.chmod(0o600)  # in case it was there, empty
        path.write_text(token + "\n", "utf-8")
        return token
    except OSError as error:
        raise InputError(f"cannot keep the admin token in {path}: {error.strerror}") from None
