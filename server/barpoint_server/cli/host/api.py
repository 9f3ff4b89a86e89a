"""HostApi: what a command can ask, of a database or of a server."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from barpoint.v1 import admin_pb2, event_pb2, match_pb2, tournament_pb2
from barpoint_referee.match.results import make_public
from barpoint_referee.tournament.plan import Plan
from barpoint_server.cli.host.contest_api import ContestHost
from barpoint_server.store.analysis import Judged
from barpoint_server.store.reader import Selection
from barpoint_server.verify.verdict import Verdict

LARGEST_PAGE = 1000  # the most matches that one query asks for
WATCHING = "Watching for matches to start and end. Ctrl-C stops."


class HostApi(ABC):
    """All that a command can read or change, whether on a database or on a server.

    `Location.open` gives one. On a server, reading needs less than the admin token.
    """

    @property
    @abstractmethod
    def contest(self) -> ContestHost:
        """Its methods raise InputError if there is none."""

    @abstractmethod
    def contest_warnings(self) -> Sequence[str]:
        """What a contest needs of its host. It never fails, so that it loses no new token."""

    # Tokens

    @abstractmethod
    def add_bots(self, names: Sequence[str]) -> Sequence[admin_pb2.BotToken]:
        """Give each name a token, or else none of them."""

    @abstractmethod
    def list_bots(self) -> Sequence[admin_pb2.BotStatus]: ...

    @abstractmethod
    def revoke_bots(self, names: Sequence[str]) -> None: ...

    # Tournaments

    @abstractmethod
    def check_plan(self, plan: Plan) -> bool:
        """Raise unless every remote bot has a token, and any stored plan of this name is the same.

        Returns whether one is stored.
        """

    @abstractmethod
    def add_ruling(self, name: str, ruling: tournament_pb2.Ruling) -> tournament_pb2.Ruling:
        """Returns it as it was stored."""

    @abstractmethod
    def standings(self, name: str) -> dict[str, Any]: ...

    # Matches

    @abstractmethod
    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]: ...

    @abstractmethod
    def ids(self, selection: Selection) -> Iterable[str]:
        """Oldest first."""

    @abstractmethod
    def find(self, match: str) -> str:
        """The id that a person means: the word `last`, a whole id, or the start of only one."""

    @abstractmethod
    def log(self, match_id: str, *, public: bool = False) -> list[event_pb2.Event]:
        """A match's events so far. If `public`, they have only what any watcher may see."""

    def analysis(self, match_id: str) -> Judged | None:
        """What `analyse` has stored beside a log. A server does not give it out."""
        return None

    @abstractmethod
    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        """A match's events as they come, until it ends."""

    @abstractmethod
    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        """The start and end of each match from now on."""

    @abstractmethod
    def verify(self, match: str | None) -> Verdict:
        """Check one match, or all that there is."""


def made_public(events: list[event_pb2.Event]) -> list[event_pb2.Event]:
    for event in events:
        make_public(event.match_ended)
    return events
