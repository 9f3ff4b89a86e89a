"""One real referee for all the client tests, on which each test has a name of its own."""

import contextlib
import os
import uuid

import pytest

from barpoint.v1 import match_pb2, match_pb2_grpc
from barpoint_client import run
from barpoint_client.channel import Endpoint
from tests.support.commands import PATIENCE, Shell, is_a_setting


class Referee:
    def __init__(self, address, folder, channel):
        self.address = address
        self.folder = folder
        self._service = match_pb2_grpc.MatchServiceStub(channel)
        token = (folder / "barpoint.db.admin-token").read_text().strip()
        self._as_host = {"timeout": PATIENCE, "metadata": Endpoint(address, token).metadata}

    def matches(self, bot):
        """A bot's matches, oldest first."""
        request = match_pb2.ListMatchesRequest(bot=bot)
        return self._service.ListMatches(request, **self._as_host).matches[::-1]

    def endings(self, bot):
        return [match.ended.ending for match in self.matches(bot)]

    def events(self, match_id):
        request = match_pb2.WatchMatchRequest(match_id=match_id)
        frames = self._service.WatchMatch(request, **self._as_host)
        return [event for frame in frames for event in frame.events]


@pytest.fixture(autouse=True)
def _no_variables(monkeypatch):
    for key in [key for key in os.environ if is_a_setting(key)]:
        monkeypatch.delenv(key)


@pytest.fixture(scope="session")
def referee(tmp_path_factory):
    with contextlib.closing(Shell(tmp_path_factory.mktemp("referee"))) as shell:
        address = shell.serve("--clock", "none").address
        with Endpoint(address).channel() as channel:
            yield Referee(address, shell.folder, channel)


@pytest.fixture
def name():
    return f"bot-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def variables(referee, name):
    return {"BARPOINT_SERVER": referee.address, "BARPOINT_NAME": name}


@pytest.fixture
def play(referee, name):
    """Runs a bot in this process against `random`, and returns its matches."""

    def play(bot, **options):
        defaults = {"server": referee.address, "seek": "grasshopper", "against": "random"}
        run(bot, name=name, **defaults | options)
        return referee.matches(name)

    return play
