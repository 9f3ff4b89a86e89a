"""Where the reading commands get their matches: a database, an exported file or a server."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import grpc

from barpoint.v1 import event_pb2, match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint, worth_retrying
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.results import make_public
from barpoint_server.cli.display.output import note
from barpoint_server.cli.options import DEFAULT_DB, server_to_ask
from barpoint_server.files.jsonl import read_logs
from barpoint_server.files.text_files import STDIN
from barpoint_server.store.database import Database, names_a_database
from barpoint_server.store.log_follower import BEAT_SECONDS
from barpoint_server.store.reader import LAST, AmbiguousIdError, MatchReader, Selection

T = TypeVar("T")
_CALL_SECONDS = 30
_PAGE = 1000  # the most matches that one query asks for
_WATCHING = "Watching for matches to start and end. Ctrl-C stops."


class Source(Protocol):
    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]: ...

    def ids(self, selection: Selection) -> Iterable[str]:
        """Oldest first."""

    def find(self, match: str) -> str:
        """The id that a person means: the word `last`, a whole id, or the start of only one."""

    def log(self, match_id: str, *, public: bool = False) -> list[event_pb2.Event]:
        """A match's events so far. If `public`, they have only what any watcher may see."""

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        """A match's events as they come, until it ends."""

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        """The start and end of each match from now on."""


class Location(NamedTuple):
    """A database, and the server to ask instead of it if there is one."""

    db: str
    server: str | None = None
    token: str | None = None
    ca: str | None = None
    passed_over: str | None = None  # BARPOINT_SERVER, if the database here came before it

    def say_what_is_read(self) -> None:
        """An entrant who has also played at home may well mean the server's matches."""
        if self.passed_over:
            note(f"Reading {self.db}. To ask the referee, add --server {self.passed_over}")


def locate(db: str | None, server: str | None, token: str | None, ca: str | None) -> Location:
    return Location(db or DEFAULT_DB, server_to_ask(db, server), token, ca)


def locate_logs(db: str | None, server: str | None, token: str | None, ca: str | None) -> Location:
    """Like `locate`, but a database that is here comes before BARPOINT_SERVER."""
    if db or server or not Database.exists(DEFAULT_DB):
        return locate(db, server, token, ca)
    return Location(DEFAULT_DB, passed_over=os.environ.get("BARPOINT_SERVER"))


@contextlib.contextmanager
def open_source(location: Location) -> Iterator[Source]:
    if not location.server:
        location.say_what_is_read()
        with Database(location.db) as database:
            yield _DatabaseSource(MatchReader(database))
        return
    endpoint = Endpoint.find(location.server, location.token, location.ca)
    with endpoint.channel() as channel:
        try:
            yield _ServerSource(endpoint, channel)
        except grpc.RpcError as error:
            raise endpoint.explain(error) from None


def names_a_file(text: str) -> bool:
    """Whether an argument is a path, and not a match's id."""
    return text == STDIN or Path(text).is_file() or any(mark in text for mark in "./\\")


def load_log(source: str, location: Location, match: str | None = None) -> list[event_pb2.Event]:
    """One log. `source` is a match at `location`, or else a file that holds `match`."""
    if names_a_database(source):
        location, source = Location(source), match or LAST
    elif names_a_file(source):
        return _log_in_file(source, match or LAST)
    elif match:
        raise InputError(f"--match picks a match from a file, and {quoted(source)} is not a file")
    with open_source(location) as opened:
        return opened.log(opened.find(source))


def follow_log(
    reader: MatchReader, match_id: str, stopped: threading.Event
) -> Iterator[event_pb2.Event]:
    """A stored match's events as they come, until it ends or `stopped` is set."""
    after, ended = 0, False
    while not (ended or stopped.is_set()):
        events, ended = reader.public_events(match_id, after)
        after += len(events)
        yield from itertools.takewhile(lambda _: not stopped.is_set(), events)
        stopped.wait(0 if events else BEAT_SECONDS)


def _made_public(events: list[event_pb2.Event]) -> list[event_pb2.Event]:
    for event in events:
        make_public(event.match_ended)
    return events


def _log_in_file(path: str, match: str) -> list[event_pb2.Event]:
    prefix = match.strip().lower()
    found: list[event_pb2.Event] = []
    for log in read_logs(path):
        if prefix == LAST:
            found = log
        elif log[0].match_id.startswith(prefix):
            if found and found[0].match_id != log[0].match_id:
                raise AmbiguousIdError(match, found[0].match_id, log[0].match_id)
            found = log
    if not found:
        raise InputError(f"{path} holds no match{'' if prefix == LAST else ' ' + quoted(match)}")
    return found


class _DatabaseSource:
    def __init__(self, reader: MatchReader) -> None:
        self._archive = reader

    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]:
        page = self._archive.page(selection, min(limit, _PAGE))
        found = page.matches
        while page.next_before and len(found) < limit:
            page = self._archive.page(selection, min(limit - len(found), _PAGE), page.next_before)
            found += page.matches
        return found

    def ids(self, selection: Selection) -> Iterable[str]:
        return self._archive.ids(selection)

    def find(self, match: str) -> str:
        return self._archive.find(match)

    def log(self, match_id: str, *, public: bool = False) -> list[event_pb2.Event]:
        if not public:
            return self._archive.load(match_id).events
        return _made_public(self._archive.public_events(match_id, 0)[0])

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        return follow_log(self._archive, self.find(match), threading.Event())

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        after = self._archive.feed_end()
        note(_WATCHING)
        while True:
            events, after = self._archive.feed(after, 500)
            yield from ((event, self._archive.brief(event.match_id)) for event in events)
            time.sleep(0 if events else BEAT_SECONDS)


class _ServerSource:
    def __init__(self, endpoint: Endpoint, channel: grpc.Channel) -> None:
        self._stub = match_pb2_grpc.MatchServiceStub(channel)
        self._metadata = endpoint.metadata

    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]:
        return list(itertools.islice(self._listed(selection, min(limit, _PAGE)), limit))

    def ids(self, selection: Selection) -> Iterable[str]:
        return reversed([brief.match_id for brief in self._listed(selection, _PAGE)])

    def log(self, match_id: str, *, public: bool = False) -> list[event_pb2.Event]:
        request = match_pb2.WatchMatchRequest(match_id=match_id, so_far=True)
        responses = self._stub.WatchMatch(request, None, self._metadata)
        events = [event for response in responses for event in response.events]
        return _made_public(events) if public else events  # its host is shown everything

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        request = match_pb2.WatchMatchRequest(match_id=self.find(match))
        for response in _resumed(lambda: self._stub.WatchMatch(request, None, self._metadata)):
            request.after_seq = response.events[-1].seq
            yield from response.events

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        request = match_pb2.WatchMatchesRequest(from_now=True)
        for response in _resumed(lambda: self._stub.WatchMatches(request, None, self._metadata)):
            if not request.cursor:
                note(_WATCHING)
            request.cursor = response.cursor
            for event in response.events:
                get = match_pb2.GetMatchRequest(match_id=event.match_id)
                brief = self._stub.GetMatch(get, None, self._metadata, wait_for_ready=True)
                yield event, brief.match

    def find(self, match: str) -> str:
        """A server takes only whole ids, so the start of one is looked for among the newest."""
        prefix = match.strip().lower()
        ids = [brief.match_id for brief in self.newest(Selection(), 1 if prefix == LAST else _PAGE)]
        found = ids if prefix == LAST else [each for each in ids if each.startswith(prefix)]
        if len(found) > 1:
            raise AmbiguousIdError(match, found[0], found[1])
        return found[0] if found else prefix

    def _listed(self, selection: Selection, page_size: int) -> Iterator[match_pb2.Match]:
        request = match_pb2.ListMatchesRequest(
            page_size=page_size,
            bot=selection.bot,
            variant=selection.variant,
            tournament=selection.tournament,
            unfinished=selection.ending == 0,
        )
        while True:
            page = self._stub.ListMatches(request, _CALL_SECONDS, self._metadata)
            yield from page.matches
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token


def _resumed(call: Callable[[], Iterator[T]]) -> Iterator[T]:
    """A stream's responses. Once it has worked, it is called again whenever it is cut."""
    has_worked = False
    while True:
        try:
            for response in call():
                has_worked = True
                yield response
            return
        except grpc.RpcError as error:
            if not (has_worked and worth_retrying(error)):
                raise
            time.sleep(0.5)
