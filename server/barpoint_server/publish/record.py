"""A site's record: all that its figures follow from, beside the logs."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message

from barpoint.v1 import contest_pb2, event_pb2, tournament_pb2
from barpoint_referee.contest.plan import WITH_CODE, read_contest
from barpoint_referee.contest.state import Closing, ContestState, Version, timestamp
from barpoint_referee.errors import InputError
from barpoint_referee.match.results import Luck
from barpoint_referee.rules.position import Position
from barpoint_referee.text.json_form import to_dict
from barpoint_referee.tournament.plan import MOST_BOTS, MOST_MATCHES, read_plan
from barpoint_referee.tournament.rulings import AmendedPlan
from barpoint_referee.tournament.schedule import Fixture, Round, Tie
from barpoint_server.store.tournaments import StoredTournament
from barpoint_server.web.documents import Document
from barpoint_server.web.ruled import is_rated

CONTEST = "record/contest.json"
_MOST_LUCK = 1e20  # so that its square is a number too

_M = TypeVar("_M", bound=Message)
_T = TypeVar("_T")


@dataclass
class PublicTournament(StoredTournament):
    """One whose seed and secret are not known."""

    finished: bool = False
    luck: dict[str, Luck] = field(default_factory=dict)  # by match, as its judge found it

    def dice_secret(self, fixture: Fixture) -> None:
        return None

    def may_open_with(self, fixture: Fixture, position: Position | None) -> bool:
        if self.plan.book and self.plan.message.shuffle_openings:
            return position in self.plan.book.positions
        return super().may_open_with(fixture, position)


class PublicContest(NamedTuple):
    state: ContestState
    described: contest_pb2.GetContestResponse


class Record(NamedTuple):
    tournaments: dict[str, PublicTournament]  # by name, in the order of their files
    contest: PublicContest | None

    def covers(self, started: event_pb2.MatchStarted) -> bool:
        """Whether the match belongs in the site. A challenge's or a guest's never does."""
        if started.tournament:
            return started.tournament in self.tournaments
        return bool(self.contest) and is_rated(started)


def tournament_path(place: int) -> str:
    return f"record/tournament-{place}.json"


def tournament_document(tournament: StoredTournament, *, finished: bool) -> Document:
    """Its plan and its rulings must be public already."""
    return {
        "plan": to_dict(tournament.plan.message),
        "rounds": [
            {"ties": list(map(list, each.ties)), "byes": list(each.byes)}
            for each in tournament.rounds
        ],
        "rulings": list(map(to_dict, tournament.rulings)),
        "finished": finished,
    }


def contest_document(state: ContestState, described: contest_pb2.GetContestResponse) -> Document:
    """`described` is as anyone gets it. Of the state, this takes only what is public."""
    return {
        "plan": to_dict(described.plan),
        "status": described.status,
        "machine": to_dict(described.machine),
        "final": state.closing.final if state.closing else "",
        "teams": [team for team in state.teams if team in state.active],
        "versions": [
            {"id": v.id, "bot": v.bot, "number": v.number, "digest": v.digest, "at_ms": v.at_ms}
            for v in state.versions
            if v.works
        ],
        "rulings": [to_dict(ruling) | {"reason": ""} for ruling in state.rulings],
    }


def read_record(documents: Mapping[str, Any]) -> Record:
    """From its documents, by path. Raises InputError."""
    tournaments, contest = {}, None
    for path in itertools.takewhile(
        documents.__contains__, map(tournament_path, itertools.count())
    ):
        with _damage_to(path):
            tournament = _tournament(documents[path])
        tournaments[tournament.plan.name] = tournament
    if CONTEST in documents:
        with _damage_to(CONTEST):
            contest = _contest(documents[CONTEST])
    if not (tournaments or contest):
        raise InputError("the site has no record of a tournament or a contest")
    return Record(tournaments, contest)


def _tournament(document: Document) -> PublicTournament:
    plan = read_plan(_message(document["plan"], tournament_pb2.TournamentPlan()))
    rounds = [
        Round(number, tuple(Tie(*tie) for tie in each["ties"]), tuple(each["byes"]))
        for number, each in enumerate(document["rounds"], start=1)
    ]
    rulings = [_message(each, tournament_pb2.Ruling()) for each in document["rulings"]]
    amended = AmendedPlan(plan, rounds, rulings)
    _check_additions(amended)
    for each in rounds:
        _check_round(each, amended)
    tournament = PublicTournament(plan, "", rounds, rulings, _typed(document["finished"], bool))
    tournament.luck = {
        key: _luck(*pair) for key, pair in _typed(document.get("luck", {}), dict).items()
    }
    return tournament


def _check_additions(amended: AmendedPlan) -> None:
    plan, sizes = amended.plan, amended.tie_sizes
    if plan.book:
        plan.book.check()
    if sizes != sorted(set(sizes)) or plan.matches > MOST_MATCHES:
        raise InputError("a ruling extends it to a number of matches that it cannot have")
    if len(set(plan.bots)) < len(plan.bots) or len(plan.bots) > MOST_BOTS:
        raise InputError("a ruling enters a bot that cannot join")


def _check_round(each: Round, amended: AmendedPlan) -> None:
    """Only a late entrant has several ties in one round."""
    bots = Counter([*itertools.chain(*each.ties), *each.byes])
    twice = {bot for bot in bots if bots[bot] > 1}
    if not amended.plan.format.goes_by_results:
        twice -= {bot for bot, first_round in amended.late.items() if first_round == each.number}
    if twice or not bots.keys() <= set(amended.plan.bots):
        raise InputError(f"round {each.number} has a bot twice, or one that is not in the plan")


def _luck(points: float, score: float | None) -> Luck:
    if not (abs(points) < _MOST_LUCK and abs(score or 0) < _MOST_LUCK):
        raise InputError("a match's luck is out of range")
    return Luck(points, score)


def _contest(document: Document) -> PublicContest:
    plan = _message(document["plan"], contest_pb2.ContestPlan())
    plan.code = "unpublished" if plan.sign_up == WITH_CODE else ""  # or it would be refused
    final = _typed(document["final"], str)
    state = ContestState(
        read_contest(plan),
        [_typed(team, str) for team in document["teams"]],
        list(map(_version, document["versions"])),
        [_message(each, contest_pb2.ContestRuling()) for each in document["rulings"]],
        Closing([], final, []) if final else None,
        revision=0,
    )
    if not (state.plan.baselines and state.active.keys() >= set(state.plan.baselines)):
        raise InputError("a baseline is missing")
    described = contest_pb2.GetContestResponse(
        plan=plan,
        status=document["status"],
        deadline=timestamp(state.deadline_ms) if state.deadline_ms else None,
        machine=_message(document["machine"], contest_pb2.Machine()),
        final=final,
        withdrawn=sorted(state.withdrawn),
    )
    return PublicContest(state, described)


def _version(fields: Document) -> Version:
    key, number, at_ms = (_typed(fields[name], int) for name in ("id", "number", "at_ms"))
    bot, digest = (_typed(fields[name], str) for name in ("bot", "digest"))
    if not 0 <= key < 2**31:
        raise InputError("a version's id is out of range")
    return Version(key, bot, number, digest, "", timestamp(at_ms).ToMilliseconds(), True, "")


def _message(fields: Any, empty: _M) -> _M:
    return json_format.ParseDict(_typed(fields, dict), empty, ignore_unknown_fields=True)


def _typed(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


@contextlib.contextmanager
def _damage_to(path: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path} is damaged: {error}") from None
    # SystemError is how protobuf fails on a key that is not Unicode.
    except (json_format.ParseError, LookupError, TypeError, ValueError, OverflowError, SystemError):
        raise InputError(f"{path} is damaged: a key is missing, or has a wrong value") from None
