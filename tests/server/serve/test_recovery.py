"""A second `serve` on a database: after the first has gone, and beside it."""

import signal

import grpc
import pytest

from barpoint.v1 import event_pb2, game_pb2
from tests.support.host import refused


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 0)], ids=["killed", "stopped"]
)
def test_a_restart_carries_on_every_unfinished_match(serve, shell, connect, stop, status):
    old = serve()
    bot = connect(old.address, "ann", events=True)
    match_id = old.create(["ann", "random"], variant="acey-deucey", request_id="r").match_id
    waiting = old.create(["cy", "di"]).match_id
    for _ in range(5):
        bot.answer(bot.next_prompt(), comment="before")
    prompt = bot.next_prompt()
    old.process.popen.send_signal(stop)
    assert old.process.wait() == status
    assert bot.wait_for(lambda: bot.status)[0] == grpc.StatusCode.UNAVAILABLE

    new = serve()
    assert new.token == old.token
    assert new.create(request_id="r").match_id == match_id
    back = connect(new.address, "ann", events=True)
    again = back.next_prompt()
    assert again == prompt
    back.answer(again)
    for _ in range(5):
        back.answer(back.next_prompt())
    back.answer(back.next_prompt(), action="resign")
    assert back.play_out()[0].match_ended.ending == game_pb2.ENDING_RESIGNED

    log = list(new.watch(match_id))
    assert log[: len(bot.events)] == bot.events
    assert log == back.events
    assert [e.presence.change for e in log].count(event_pb2.PRESENCE_CHANGE_RESTARTED) == 1
    cy, _ = connect(new.address, "cy", events=True), connect(new.address, "di")
    cy.wait_for(lambda: any(event.HasField("game_started") for event in cy.events))
    assert cy.events[0].match_id == waiting
    assert shell.json("verify")["matches"] == 2


def test_a_second_server_on_the_database_watches_a_match_and_leaves_it_alone(serve, connect):
    owner = serve()
    match_id, first, _ = owner.begin(connect)
    other = serve()
    with refused("FAILED_PRECONDITION", "not running on this server"):
        other.abort(match_id)
    events = other.watch(match_id)
    first.answer(first.next_prompt(), action="resign")
    first.play_out()
    assert list(events) == first.events
    assert event_pb2.PRESENCE_CHANGE_RESTARTED not in [e.presence.change for e in first.events]
