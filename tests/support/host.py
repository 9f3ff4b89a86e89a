"""A `barpoint serve` process, with the calls that its host and its watchers make."""

import contextlib
import itertools
import json

import grpc
import pytest

from barpoint.v1 import admin_pb2, admin_pb2_grpc, match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint
from tests.support.commands import PATIENCE, Shell

AWKWARD = "\"a' {0} %s\n<b>[red]\\é🎲; --"  # short enough for a name

_numbers = itertools.count(1)


class Host:
    def __init__(self, shell, *arguments, **options):
        self.shell = shell
        self.process = shell.serve(*arguments, **options)
        self.address = self.process.address
        given = options.get("env", {}).get("BARPOINT_ADMIN_TOKEN")
        self.token = given or (shell.folder / "barpoint.db.admin-token").read_text().strip()
        self.channel = Endpoint(self.address).channel()
        self.admin = admin_pb2_grpc.AdminServiceStub(self.channel)
        self.matches = match_pb2_grpc.MatchServiceStub(self.channel)
        self.as_admin = {"metadata": Endpoint(self.address, self.token).metadata}

    def create(self, bots=None, **fields):
        request = create_request(bots, **fields)
        return self.admin.CreateMatch(request, PATIENCE, **self.as_admin).match

    def abort(self, match_id, reason=""):
        request = admin_pb2.AbortMatchRequest(match_id=match_id, reason=reason)
        return self.admin.AbortMatch(request, PATIENCE, **self.as_admin).match

    def get(self, match_id):
        return self.matches.GetMatch(match_pb2.GetMatchRequest(match_id=match_id), PATIENCE).match

    def page(self, **fields):
        return self.matches.ListMatches(match_pb2.ListMatchesRequest(**fields), PATIENCE)

    def ids(self, **fields):
        return [match.match_id for match in self.page(**fields).matches]

    def watch(self, match_id, after_seq=0):
        """The match's events, one by one as they come."""
        request = match_pb2.WatchMatchRequest(match_id=match_id, after_seq=after_seq)
        frames = self.matches.WatchMatch(request, PATIENCE)
        return (event for frame in frames for event in frame.events)

    def watch_all(self, **fields):
        return self.matches.WatchMatches(match_pb2.WatchMatchesRequest(**fields), PATIENCE)

    def begin(self, connect, bots=None, **fields):
        """A new match's id, and its RawBots: the one that is to act comes first."""
        match = self.create(bots, **fields)
        seats = [connect(self.address, name, events=True) for name in match.started.bots]
        events = self.watch(match.match_id)
        first = next(e.game_started.first_seat for e in events if e.HasField("game_started"))
        return match.match_id, seats[first], seats[1 - first]

    def log(self):
        return [json.loads(line) for line in self.process.stderr.split("\n")[:-1]]

    def close(self):
        self.channel.close()


@contextlib.contextmanager
def hosting(folder):
    with contextlib.closing(Shell(folder)) as shell, contextlib.closing(Host(shell)) as host:
        yield host


def new_name():
    """Tests that share a server keep apart by their bots' names."""
    return f"bot-{next(_numbers)}"


def create_request(bots=None, **fields):
    fields = {"variant": "grasshopper", "clock": "none", **fields}
    return admin_pb2.CreateMatchRequest(bots=bots or [new_name(), new_name()], **fields)


@contextlib.contextmanager
def refused(code, words):
    """The block's call must fail with this status, and these words among its details."""
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code
    assert words in caught.value.details()
