"""Checking a stored contest: that its code is whole, and that its matches are its versions'."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from barpoint.v1 import event_pb2
from barpoint_referee.contest.state import ContestState
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.replay import LogError
from barpoint_referee.match.terms import terms_from
from barpoint_server.bots.folders.source import read_source
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database
from barpoint_server.store.submissions import Submissions
from barpoint_server.verify.schedule import fixed_terms


class ContestCheck:
    """The check of a database's contest, if it has one. It works while a server writes."""

    def __init__(self, database: Database) -> None:
        self._store = ContestStore(database)
        self._submissions = Submissions(database)
        self._state = self._store.state() if self._store.exists() else None

    def check(self, log: Sequence[event_pb2.Event]) -> None:
        """Raise LogError unless a match of the ladder, or a challenge's, is as it claims."""
        started = log[0].match_started
        if not started.HasField("contest"):
            return
        if self._state and not self._state.numbered.keys() >= set(_versions_in(started)):
            self._state = self._store.state()  # they may be newer than this check
        check_contest_match(log, self._state)

    def missing(self) -> Iterator[str]:
        """Each team's version whose code is gone or changed, in words."""
        teams = set(self._state.teams if self._state else ())
        versions = sorted(self._state.versions) if self._state else ()
        for version in versions:
            if version.bot in teams and version.digest and not self._is_whole(version.digest):
                yield f"the code of version {version.number} of {quoted(version.bot)}"

    def _is_whole(self, digest: str) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            try:
                (path := Path(folder, "code.zip")).write_bytes(self._submissions.archive(digest))
                return read_source(path).digest == digest
            except InputError:
                return False


def check_contest_match(log: Sequence[event_pb2.Event], state: ContestState | None) -> None:
    """Raise LogError unless a log that replays has the contest's terms, and its versions' code."""
    started, match_id = log[0].match_started, log[0].match_id
    seats = _versions_in(started)
    for bot, number in seats:
        if not (state and (bot, number) in state.numbered):
            raise LogError(match_id, 1, f"no version {number} of {quoted(bot)} is stored")
    assert state is not None
    logged, planned = terms_from(started), state.plan.terms
    is_same_game = fixed_terms(logged) == fixed_terms(planned)
    if not is_same_game or replace(logged, variant=planned.variant) != planned:
        raise LogError(match_id, 1, "its terms are not the contest's")
    for event in log:
        if event.presence.change == event_pb2.PRESENCE_CHANGE_CAME:
            version = state.numbered[seats[event.presence.seat]]
            if event.presence.digest != version.digest:
                fault = f"its code is not version {version.number} of {quoted(version.bot)}"
                raise LogError(match_id, event.seq, fault)


def _versions_in(started: event_pb2.MatchStarted) -> list[tuple[str, int]]:
    """Each seat's bot and number. No version has the number 0, which stands for none."""
    return list(zip(started.bots, [*started.contest.versions, 0, 0], strict=False))
