"""What an observer is told, and in which order."""

import pytest

from barpoint_server.live.observer import Observer
from tests.support.commands import wait_until
from tests.support.local_referee import LocalReferee, resign


class Notes(Observer):
    def __init__(self):
        self.told, self.commits = [], 0

    def stream_opened(self, stream):
        self.told.append(f"{stream.bot} came")

    def stream_closed(self, stream):
        self.told.append(f"{stream.bot} went")

    def match_opened(self, live):
        self.told.append(f"opened with {live.stored_seq} events stored")

    def match_ended(self, live):
        self.told.append(f"won by seat {live.result.winner}")

    def committed(self, seconds):
        self.commits += 1


@pytest.fixture
def referee(tmp_path):
    with LocalReferee(tmp_path) as running:
        yield running


def test_an_observer_hears_of_streams_matches_and_commits(referee):
    referee.core.observers.append(notes := Notes())
    referee.plug_in("ann", resign)
    bob = referee.connect("bob")
    referee.create()
    wait_until(lambda: bob.endings)
    referee.cut(bob)
    referee.stop()  # which closes ann's stream, and tells nobody

    opened, ended = "opened with 0 events stored", "won by seat 1"
    assert notes.told == ["ann came", "bob came", opened, ended, "bob went"]
    assert notes.commits >= 2
