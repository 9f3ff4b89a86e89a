"""The host's API on a database."""

import contextlib
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from barpoint.v1 import (
    admin_pb2,
    event_pb2,
    match_pb2,
    tournament_pb2,
)
from barpoint_referee.tournament.plan import Plan
from barpoint_server.cli.display.output import note
from barpoint_server.cli.host.api import LARGEST_PAGE, WATCHING, HostApi, made_public
from barpoint_server.cli.host.contest_api import ContestHost
from barpoint_server.store.analysis import Analyses, Judged
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.log_follower import BEAT_SECONDS, follow_log
from barpoint_server.store.match_counts import MatchCounts
from barpoint_server.store.reader import MatchReader, Selection
from barpoint_server.store.tokens import Tokens, check_tokens, listing
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.verify.verdict import Verdict, verify_database, verify_stored


class DatabaseHost(HostApi):
    """A database, which is opened when it is first needed. Only `add_bots` makes a new one."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._opened: Database | None = None

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def _database(self, *, create: bool = False) -> Database:
        self._opened = self._opened or Database(self._location, create=create)
        return self._opened

    @cached_property
    def _reader(self) -> MatchReader:
        return MatchReader(self._database())

    @cached_property
    def contest(self) -> ContestHost:
        from barpoint_server.cli.host.contest_on_database import DatabaseContest  # slow to import

        return DatabaseContest(self._database())

    def contest_warnings(self) -> Sequence[str]:
        with contextlib.suppress(StoreError):
            if ContestStore(self._database()).exists():
                return self.contest.describe().warnings
        return []

    def add_bots(self, names: Sequence[str]) -> Sequence[admin_pb2.BotToken]:
        return Tokens(self._database(create=True)).add(names)

    def list_bots(self) -> Sequence[admin_pb2.BotStatus]:
        tokens = Tokens(self._database())
        return listing(tokens.hashes(), tokens.streams())

    def revoke_bots(self, names: Sequence[str]) -> None:
        Tokens(self._database()).revoke(names)

    def check_plan(self, plan: Plan) -> bool:
        if not Database.exists(self._location):
            check_tokens(plan.remote, added=())
            return False
        database = self._database(create=True)  # the file may be empty
        Tokens(database).check_plan(plan)
        return Tournaments(database).check(plan)

    def add_ruling(self, name: str, ruling: tournament_pb2.Ruling) -> tournament_pb2.Ruling:
        Tournaments(self._database()).add_ruling(name, ruling)
        return ruling

    def standings(self, name: str) -> dict[str, Any]:
        from barpoint_referee.text.standings_json import standings

        return standings(Tournaments(self._database()).ledger(name))

    def newest(self, selection: Selection, limit: int) -> list[match_pb2.Match]:
        selection = self._as_spelt(selection)
        page = self._reader.page(selection, min(limit, LARGEST_PAGE))
        found = page.matches
        while page.next_before and len(found) < limit:
            page = self._reader.page(
                selection, min(limit - len(found), LARGEST_PAGE), page.next_before
            )
            found += page.matches
        return found

    def ids(self, selection: Selection) -> Iterable[str]:
        return self._reader.ids(self._as_spelt(selection))

    def _as_spelt(self, selection: Selection) -> Selection:
        return selection._replace(bot=MatchCounts(self._database()).spelling(selection.bot))

    def find(self, match: str) -> str:
        return self._reader.find(match)

    def log(self, match_id: str, *, public: bool = False) -> list[event_pb2.Event]:
        if not public:
            return self._reader.load(match_id).events
        return made_public(self._reader.public_events(match_id, 0)[0])

    def analysis(self, match_id: str) -> Judged | None:
        return Analyses(self._database()).of_any_judge(match_id)

    def follow(self, match: str) -> Iterator[event_pb2.Event]:
        return follow_log(self._reader, self.find(match), threading.Event())

    def follow_all(self) -> Iterator[tuple[event_pb2.Event, match_pb2.Match]]:
        after = self._reader.feed_end()
        note(WATCHING)
        while True:
            events, after = self._reader.feed(after, 500)
            yield from ((event, self._reader.brief(event.match_id)) for event in events)
            time.sleep(0 if events else BEAT_SECONDS)

    def verify(self, match: str | None) -> Verdict:
        if match is None:
            return verify_database(self._database())
        return verify_stored(self._reader, [self.find(match)])
