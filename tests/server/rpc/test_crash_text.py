"""A bot's own account of its crash is for that bot's token and the host's."""

import pytest

from barpoint.v1 import match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_server.store.tokens import Tokens
from tests.support.commands import PATIENCE
from tests.support.local_referee import LocalReferee

PUBLIC = "ann crashed: KeyError"
PRIVATE = f"{PUBLIC}: 'my opening book'"


def detail_in(responses):
    events = (event for response in responses for event in response.events)
    return next(event.match_ended.detail for event in events if event.HasField("match_ended"))


@pytest.fixture
def referee(tmp_path, monkeypatch):
    with LocalReferee(tmp_path) as running:
        monkeypatch.setattr(running.server.access, "_admin_token", "host")
        yield running


def test_each_call_gives_the_text_only_to_its_bot_and_the_host(referee):
    tokens = {bot.name: bot.token for bot in Tokens(referee.database).add(["ann", "bob"])}
    ann, _ = (referee.connect(name, token=token) for name, token in tokens.items())
    match_id = referee.create()
    prompt = ann.next_prompt()
    readers = {"": PUBLIC, tokens["ann"]: PRIVATE, "wrong": PUBLIC, "host": PRIVATE}
    readers[tokens["bob"]] = PUBLIC

    with Endpoint(referee.address).channel() as channel:
        stub = match_pb2_grpc.MatchServiceStub(channel)

        def ask(method, token, **fields):
            request = getattr(match_pb2, f"{method}Request")(**fields)
            metadata = Endpoint(referee.address, token).metadata
            return getattr(stub, method)(request, PATIENCE, metadata)

        def watches(token):
            return ask("WatchMatch", token, match_id=match_id), ask("WatchMatches", token)

        live = {token: watches(token) for token in readers}
        assert all(next(watch) for both in live.values() for watch in both)
        ann.answer(prompt, failure="KeyError: 'my opening book'")

        for token, detail in readers.items():
            assert [detail_in(watch) for watch in live[token]] == [detail] * 2
            assert [detail_in(watch) for watch in watches(token)] == [detail] * 2
            assert ask("GetMatch", token, match_id=match_id).match.ended.detail == detail
            assert ask("ListMatches", token).matches[0].ended.detail == detail
