"""Where the reading commands get their matches: a database, an exported file or a server."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol, TypeVar

import grpc

from barpoint.v1 import event_pb2, match_pb2, match_pb2_grpc
from barpoint_client.channel import Endpoint
from barpoint_referee.errors import InputError, quoted
from barpoint_server.cli.output import note
from barpoint_server.formats.jsonl import read_logs
from barpoint_server.formats.text_files import STDIN
from barpoint_server.store.archive import LAST, Archive, Selection
from barpoint_server.store.database import Database
from barpoint_server.store.watch import BEAT_SECONDS

T = TypeVar("T")
_CALL_SECONDS = 30


class Source(Protocol):
    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]: ...

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        """A match's events as they come, until it ends."""

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        """The start and end of each match from now on."""


@contextlib.contextmanager
def open_source(db: str, endpoint: Endpoint | None) -> Iterator[Source]:
    if endpoint is None:
        with Database(db) as database:
            yield _DatabaseSource(Archive(database))
        return
    with endpoint.channel() as channel:
        try:
            yield _ServerSource(endpoint, channel)
        except grpc.RpcError as error:
            raise endpoint.explain(error) from None


def names_a_file(text: str) -> bool:
    """Whether an argument is a path, and not a match's id."""
    return text == STDIN or Path(text).is_file() or any(mark in text for mark in "./\\")


def load_log(match: str, db: str, in_file: str = LAST) -> list[event_pb2.Event]:
    """The log of a match in the database, or of the match `in_file` if `match` is a path."""
    if not names_a_file(match):
        with Database(db) as database:
            archive = Archive(database)
            return archive.load(archive.find(match)).events
    found = None
    for log in read_logs(match):
        if in_file == LAST or log[0].match_id.startswith(in_file):
            found = log
    if found is None:
        raise InputError(
            f"{match} holds no match{'' if in_file == LAST else ' ' + quoted(in_file)}"
        )
    return found


class _DatabaseSource:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive

    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]:
        page = self._archive.page(selection, min(limit, 1000))
        found = page.matches
        while page.next_before and len(found) < limit:
            page = self._archive.page(selection, min(limit - len(found), 1000), page.next_before)
            found += page.matches
        return found

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        match_id, after, ended = self._archive.find(match), 0, False
        while not ended:
            events, ended = self._archive.public_events(match_id, after)
            yield from events
            after += len(events)
            time.sleep(0 if events else BEAT_SECONDS)

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        after = self._archive.feed_end()
        note("Watching for matches to start and end. Ctrl-C stops.")
        while True:
            events, after = self._archive.feed(after, 500)
            yield from ((event, self._archive.brief(event.match_id)) for event in events)
            time.sleep(0 if events else BEAT_SECONDS)


class _ServerSource:
    def __init__(self, endpoint: Endpoint, channel: grpc.Channel) -> None:
        self._stub = match_pb2_grpc.MatchServiceStub(channel)
        self._metadata = endpoint.metadata

    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]:
        request = match_pb2.ListMatchesRequest(
            bot=selection.bot,
            variant=selection.variant,
            tournament=selection.tournament,
            unfinished=selection.ending == 0,
        )
        found: list[match_pb2.Match] = []
        while len(found) < limit and (request.page_token or not found):
            request.page_size = min(limit - len(found), 1000)
            page = self._stub.ListMatches(request, _CALL_SECONDS, self._metadata)
            if not page.matches:
                break
            found += page.matches
            request.page_token = page.next_page_token
        return found

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        latest = self.newest(Selection(), 1) if match == LAST else []
        request = match_pb2.WatchMatchRequest(match_id=latest[0].match_id if latest else match)
        for response in _resumed(lambda: self._stub.WatchMatch(request, None, self._metadata)):
            request.after_seq = response.events[-1].seq
            yield from response.events

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        request = match_pb2.WatchMatchesRequest(from_now=True)
        for response in _resumed(lambda: self._stub.WatchMatches(request, None, self._metadata)):
            if not request.cursor:
                note("Watching for matches to start and end. Ctrl-C stops.")
            request.cursor = response.cursor
            for event in response.events:
                get = match_pb2.GetMatchRequest(match_id=event.match_id)
                brief = self._stub.GetMatch(get, None, self._metadata, wait_for_ready=True)
                yield event, brief.match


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
            cut = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
            if not (cut and has_worked):
                raise
            time.sleep(0.5)
