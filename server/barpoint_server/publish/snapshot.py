"""What is published of a database, as it was at one moment, and without what is private."""

import re
from collections.abc import Iterator

from barpoint.v1 import event_pb2, game_pb2, tournament_pb2
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.results import kind_of_error, make_public
from barpoint_server.contest.api import ContestApi, make_entrant_public, make_plan_public
from barpoint_server.publish.record import (
    CONTEST,
    contest_document,
    read_record,
    tournament_document,
    tournament_path,
)
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database
from barpoint_server.store.inventory import Inventory
from barpoint_server.store.reader import FINISHED, MatchReader, Selection
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.web.documents import Document

_PAGE_SIZE = 500
_AFTER_A_NO_SHOW = re.compile(r"(?<= did not show up): .*|(?<= showed up): .*", re.DOTALL)


class Snapshot:
    """Of the named tournament, or else the contest, or else the only tournament."""

    def __init__(self, database: Database, tournament: str) -> None:
        self._database = database
        self._reader = MatchReader(database)
        if not (tournament or ContestStore(database).exists()):
            tournament = _only_one(Tournaments(database).names())
        self._tournament = tournament
        # A server may be writing. If the record is the same before and after, it knows the round,
        # rulings and versions of every match up to the newest, and names no later match.
        self.documents = self._read()
        while True:
            self._newest = Inventory(database).newest_number()
            before, self.documents = self.documents, self._read()
            if before == self.documents:
                break
        if tournament and "judge" in (document := self.documents[tournament_path(0)])["plan"]:
            results = self._reader.results(tournament)
            document["luck"] = {each.match_id: list(each.luck) for each in results if each.luck}
        self.record = read_record(self.documents)

    def logs(self) -> Iterator[list[event_pb2.Event]]:
        """Of the finished matches, newest first."""
        selection = Selection(tournament=self._tournament, ending=FINISHED)
        before: int | None = self._newest + 1
        while before:
            briefs, before = self._reader.page(selection, _PAGE_SIZE, before)
            for brief in briefs:
                if self.record.covers(brief.started):
                    log = self._reader.load(brief.match_id).events
                    _make_end_public(log[-1].match_ended)
                    yield log

    def _read(self) -> dict[str, Document]:
        documents, name = {}, self._tournament
        if not name:
            api = ContestApi(self._database)
            documents[CONTEST] = contest_document(api.cache.state(), api.describe())
            name = documents[CONTEST]["final"]
        if name:
            tournaments = Tournaments(self._database)
            stored = tournaments.load(name)
            make_plan_public(stored.plan.message)
            for ruling in stored.rulings:
                _make_ruling_public(ruling)
            finished = tournaments.ownership(name).finished
            documents[tournament_path(0)] = tournament_document(stored, finished=finished)
        return documents


def _only_one(names: list[str]) -> str:
    if not names:
        raise InputError("there is nothing to publish: the database has no tournament or contest")
    if len(names) > 1:
        raise InputError(f"name one with --tournament: choose from {', '.join(map(quoted, names))}")
    return names[0]


def _make_ruling_public(ruling: tournament_pb2.Ruling) -> None:
    """Why a bot cannot play may name the host's paths and commands, so it is cut like a crash."""
    make_entrant_public(ruling.enter.bot)
    if ruling.HasField("forfeit"):
        at = ruling.reason.find(": ", len(ruling.forfeit.bot))
        if at >= 0:
            kind = kind_of_error(ruling.reason[at + 2 :])
            ruling.reason = ruling.reason[:at] + (f": {kind}" if kind else "")


def _make_end_public(ended: event_pb2.MatchEnded) -> None:
    make_public(ended)
    if ended.ending == game_pb2.ENDING_NO_SHOW:  # it quotes the forfeit ruling's whole reason
        ended.detail = _AFTER_A_NO_SHOW.sub("", ended.detail)
