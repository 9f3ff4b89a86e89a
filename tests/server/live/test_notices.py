"""A bot is told what it waits for, and of its other streams, but not its opponent's secrets."""

import pytest

from barpoint.v1 import event_pb2, game_pb2
from barpoint_referee.match.replay import replay
from barpoint_referee.match.results import make_public
from barpoint_server.live import seeks
from tests.support.local_referee import LocalReferee, ending, next_rejection, starts


@pytest.fixture
def referee(tmp_path, monkeypatch):
    monkeypatch.setattr(seeks, "_NOTICE_DELAY_SECONDS", 0.01)
    with LocalReferee(tmp_path) as running:
        yield running


def test_a_seek_is_told_what_it_waits_for(referee):
    ann, bob, cy, di = (referee.connect(name) for name in ("ann", "bob", "cy", "di"))
    cy.seek("grasshopper", "ann")
    cy.wait_for(lambda: cy.notices)
    referee.create("cy", "di")
    di.wait_for(lambda: di.events)

    for variant, opponent in [
        ("grasshopper", "bobb"),
        ("grasshopper", "Bob "),
        ("grasshopper", "cy"),
        ("backgammon", ""),
    ]:
        ann.seek(variant, opponent)

    ann.wait_for(lambda: len(ann.notices) == 4)
    assert ann.notices == [
        "waiting for 'bobb', but no bot of that name is connected",
        "waiting for 'bob', who is connected, "
        "but has not sought grasshopper against 'ann' or anyone",
        "waiting for 'cy', who is busy with other matches",
        "waiting for another bot to seek backgammon",
    ]
    assert not bob.notices


def test_a_seek_finds_its_opponent_by_a_name_that_people_take_for_the_same(referee):
    ann, bob = referee.connect("ann"), referee.connect("Bob B")
    ann.seek("grasshopper", "ANN")
    assert next_rejection(ann).message == "a bot cannot play itself"

    ann.seek("grasshopper", "bob  b")
    bob.seek("grasshopper", "Ann")

    assert sorted(ann.wait_for(lambda: starts(ann))[0].bots) == ["Bob B", "ann"]


def test_of_two_seeks_the_longer_random_opening_holds(referee):
    ann, bob = referee.connect("ann"), referee.connect("bob")
    ann.seek("grasshopper", random_opening=101)
    assert "the random opening must be from 0 to 100" in next_rejection(ann).message

    ann.seek("grasshopper", random_opening=4)
    bob.seek("grasshopper")

    assert bob.wait_for(lambda: starts(bob))[0].random_opening == 4


def test_a_second_stream_is_told_of_the_first(referee):
    first = referee.connect("owls", instance="laptop", version="1")
    second = referee.connect("owls", instance="desktop", version="2")
    again = referee.connect("owls", instance="desktop", version="3")

    assert not first.welcome.other_streams
    for told in (second, again):
        assert [(s.instance, s.version) for s in told.welcome.other_streams] == [("laptop", "1")]


def test_the_opponent_learns_only_the_kind_of_a_failure(referee):
    ann, bob, prompt = referee.begin(hello={"events": True})
    ann.answer(prompt, failure="KeyError: 'my opening book'")

    assert ending(ann).detail == "ann crashed: KeyError: 'my opening book'"
    assert ending(bob).detail == "ann crashed: KeyError"
    assert replay(bob.events).ended.ending == game_pb2.ENDING_CRASHED


@pytest.mark.parametrize(
    ("cause", "shown"),
    [
        ("BookMissing: opening.bin", ": BookMissing"),
        ("java.lang.IllegalStateException: secret", ": java.lang.IllegalStateException"),
        ("its process exited with status 3", ": its process exited with status 3"),
        ("the engine exited with status 1, after: secret", ": the engine exited with status 1"),
        (
            "its process was ended by signal 9 (Killed)",
            ": its process was ended by signal 9 (Killed)",
        ),
        ("my secret: is here", ""),
        ("Secret", ""),
    ],
)
def test_what_others_see_of_a_failure(cause, shown):
    ended = event_pb2.MatchEnded(ending=game_pb2.ENDING_CRASHED, detail=f"ann crashed: {cause}")
    make_public(ended)
    assert ended.detail == f"ann crashed{shown}"
