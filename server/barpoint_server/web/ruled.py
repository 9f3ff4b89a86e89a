"""What the host's rulings have made of a match, for wherever that match is shown."""

import contextlib
from collections.abc import Iterator, Sequence

from barpoint.v1 import event_pb2, match_pb2
from barpoint_referee.contest.state import ContestState
from barpoint_referee.match.wire import time_text
from barpoint_referee.tournament.rulings import AmendedPlan, matches_named
from barpoint_server.store.contest import ContestStore
from barpoint_server.store.database import Database
from barpoint_server.store.match_counts import MatchCounts
from barpoint_server.store.reader import NotFoundError
from barpoint_server.store.tournaments import Tournaments
from barpoint_server.web.documents import Document


def ruled_in_tournament(
    match_id: str, started: event_pb2.MatchStarted, amended: AmendedPlan
) -> Iterator[Document]:
    """Oldest first, each with its number among the tournament's rulings."""
    voids = _voided_by_ruling(started, amended)
    for number, ruling in enumerate(amended.rulings, start=1):
        if number in voids:
            text = f"void, as {voids[number]} was withdrawn"
        elif match_id not in matches_named(ruling):
            continue
        elif ruling.HasField("award"):
            text = f"awarded to {ruling.award.winner}" if ruling.award.winner else "a draw"
        else:
            text = "set aside for a rematch"
        yield {"number": number, "at": time_text(ruling.at), "text": text, "reason": ruling.reason}


def ruled_on_ladder(
    match_id: str, started: event_pb2.MatchStarted, state: ContestState
) -> Iterator[Document]:
    """The same for a rated match. A contest's reasons are the host's alone."""
    voids = _voided_by_ruling(started, state)
    for number, ruling in enumerate(state.rulings, start=1):
        if number in voids or match_id in ruling.discard.match_ids:
            why = f", as {voids[number]} was withdrawn" if number in voids else ""
            text = f"left out of the ratings{why}"
            yield {"number": number, "at": time_text(ruling.at), "text": text, "reason": ""}


def _voided_by_ruling(
    started: event_pb2.MatchStarted, ruled: AmendedPlan | ContestState
) -> dict[int, str]:
    """Those of the match's bots whose results are void, by the number of their last withdrawal."""
    withdrawn = [ruling.withdraw.bot for ruling in ruled.rulings]
    numbers = {bot: number for number, bot in enumerate(withdrawn, start=1)}
    return {numbers[bot]: bot for bot in ruled.voided.intersection(started.bots)}


def is_rated(started: event_pb2.MatchStarted) -> bool:
    return started.HasField("contest") and not started.contest.challenge


class StoredRulings:
    """Those of a database. The methods block."""

    def __init__(self, database: Database) -> None:
        self._tournaments = Tournaments(database)
        self._contest = ContestStore(database)
        self._counts = MatchCounts(database)

    def on(self, matches: Sequence[match_pb2.Match]) -> list[list[Document]]:
        """For each match."""
        plans: dict[str, AmendedPlan] = {}
        for name in {match.started.tournament for match in matches} - {""}:
            with contextlib.suppress(NotFoundError):  # `verify` reports that
                plans[name] = self._tournaments.amended_plan(name)
        state = self._contest.rulings_alone() if any(is_rated(m.started) for m in matches) else None

        def on_one(match_id: str, started: event_pb2.MatchStarted) -> list[Document]:
            if started.tournament in plans:
                return list(ruled_in_tournament(match_id, started, plans[started.tournament]))
            if state and is_rated(started):
                return list(ruled_on_ladder(match_id, started, state))
            return []

        return [on_one(match.match_id, match.started) for match in matches]

    def rematch(self, match: match_pb2.Match) -> str | None:
        """The id of the match that replaces a tournament's."""
        others = self._counts.in_the_slot_of(match.started) if match.started.tournament else []
        return next((m.match_id for m in others if m.started.rematch_of == match.match_id), None)
