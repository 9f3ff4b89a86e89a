"""The host's calls, made on a server if one is named and else on the database."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc, match_pb2, match_pb2_grpc, tournament_pb2
from barpoint_client.channel import Endpoint
from barpoint_referee.tournament.plan import Plan
from barpoint_server.cli.options import DEFAULT_DB, server_to_ask
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import Tokens, admin_token_path, check_tokens
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.support.listening import Address

CALL_SECONDS = 60


def locate(
    db: str | None, server: str | None, token: str | None, ca: str | None, *, as_host: bool = True
) -> tuple[str, Endpoint | None]:
    """The database, and the server to ask instead of it if there is one."""
    address, db = server_to_ask(db, server), db or DEFAULT_DB
    if address and not (server and as_host) and not Address.read(address).is_loopback:
        # It may well be another host's referee, which must not get our token file.
        return db, Endpoint.find(address, token or os.environ.get("BARPOINT_ADMIN_TOKEN"), ca)
    return db, find_admin(db, address, token, ca)


def find_admin(db: str, server: str | None, token: str | None, ca: str | None) -> Endpoint | None:
    """The server, if one is named. The token is the one given, or else the one beside `db`."""
    if not server:
        return None
    token = token or os.environ.get("BARPOINT_ADMIN_TOKEN")
    if not token:  # ahead of BARPOINT_TOKEN, which may well be a bot's
        with contextlib.suppress(OSError, ValueError):
            token = admin_token_path(db).read_text("utf-8-sig")
    return Endpoint.find(server, token, ca)


@contextlib.contextmanager
def calling(admin: Endpoint) -> Iterator[grpc.Channel]:
    with admin.channel() as channel:
        try:
            yield channel
        except grpc.RpcError as error:
            raise admin.explain(error) from None


def check_can_enter(plan: Plan, db: str, admin: Endpoint | None) -> bool:
    """Raise unless every remote bot has a token, and any stored plan of this name is the same.

    Returns whether one is stored.
    """
    if admin:
        request = admin_pb2.CreateTournamentRequest(plan=plan.message, validate_only=True)
        with calling(admin) as channel:
            stub = admin_pb2_grpc.AdminServiceStub(channel)
            return stub.CreateTournament(request, CALL_SECONDS, admin.metadata).existed
    if Database.exists(db):
        with Database(db, create=True) as database:
            Tokens(database).check_entry(plan)
            return Tournaments(database).check(plan)
    check_tokens(plan.remote, added=())
    return False


def add_ruling(
    name: str, ruling: tournament_pb2.Ruling, db: str, admin: Endpoint | None
) -> tournament_pb2.Ruling:
    if admin:
        request = admin_pb2.AddRulingRequest(tournament=name, ruling=ruling)
        with calling(admin) as channel:
            stub = admin_pb2_grpc.AdminServiceStub(channel)
            return stub.AddRuling(request, CALL_SECONDS, admin.metadata).ruling
    with Database(db) as database:
        Tournaments(database).add_ruling(name, ruling)
    return ruling


def fetch_standings(name: str, db: str, admin: Endpoint | None) -> dict[str, Any]:
    if admin:
        request = match_pb2.GetStandingsRequest(tournament=name)
        with calling(admin) as channel:
            stub = match_pb2_grpc.MatchServiceStub(channel)
            return dict(json.loads(stub.GetStandings(request, CALL_SECONDS, admin.metadata).json))
    from barpoint_referee.text.standings_json import standings

    with Database(db) as database:
        return standings(Tournaments(database).ledger(name))
