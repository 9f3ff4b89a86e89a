"""The calls behind `bots`, made on a server if one is named and else on the database."""

from collections.abc import Sequence

from barpoint.v1 import admin_pb2
from barpoint.v1.admin_pb2_grpc import AdminServiceStub
from barpoint_client.channel import Endpoint
from barpoint_server.cli.admin import CALL_SECONDS, calling
from barpoint_server.store.database import Database
from barpoint_server.store.tokens import Tokens, listing


def add(names: list[str], db: str, admin: Endpoint | None) -> Sequence[admin_pb2.BotToken]:
    if admin:
        request = admin_pb2.AddBotsRequest(names=names)
        with calling(admin) as channel:
            return AdminServiceStub(channel).AddBots(request, CALL_SECONDS, admin.metadata).bots
    with Database(db, create=True) as database:
        return Tokens(database).add(names)


def fetch(db: str, admin: Endpoint | None) -> Sequence[admin_pb2.BotStatus]:
    if admin:
        request = admin_pb2.ListBotsRequest()
        with calling(admin) as channel:
            return AdminServiceStub(channel).ListBots(request, CALL_SECONDS, admin.metadata).bots
    with Database(db) as database:
        entrants = Tokens(database)
        return listing(entrants.hashes(), entrants.streams())


def revoke(names: list[str], db: str, admin: Endpoint | None) -> None:
    if admin:
        request = admin_pb2.RevokeBotsRequest(names=names)
        with calling(admin) as channel:
            AdminServiceStub(channel).RevokeBots(request, CALL_SECONDS, admin.metadata)
    else:
        with Database(db) as database:
            Tokens(database).revoke(names)
