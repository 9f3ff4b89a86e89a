"""A runner keeps its bots going against a later referee, which may have more to say."""

import asyncio

import grpc

from barpoint.v1 import admin_pb2, admin_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_client.specs import read_bot
from barpoint_server.bots.registry import RemoteRegistry
from barpoint_server.live.processes import ProcessEvent


class LaterReferee(admin_pb2_grpc.AdminServiceServicer):
    async def Supervise(self, requests, context):
        yield admin_pb2.SuperviseResponse(token=(await anext(requests)).digest)
        for news in (99, 0, admin_pb2.PROCESS_NEWS_CONNECTED):
            yield admin_pb2.SuperviseResponse(news=news)


def test_news_of_an_unknown_kind_is_skipped():
    async def supervise():
        server, heard = grpc.aio.server(), asyncio.Queue()
        admin_pb2_grpc.add_AdminServiceServicer_to_server(LaterReferee(), server)
        admin = Endpoint(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
        await server.start()
        async with admin.aio_channel() as channel:
            desk = RemoteRegistry(admin, channel)
            token = await desk.admit(read_bot("ann=random"), "", heard.put_nowait, "its digest")
            news = [await heard.get(), await heard.get()]
            desk.dismiss(token, None)
            await desk.close()
        await server.stop(None)
        return token, news

    assert asyncio.run(supervise()) == (
        "its digest",
        [ProcessEvent.CONNECTED, ProcessEvent.RETIRED],
    )
