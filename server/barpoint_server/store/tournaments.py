"""Stored tournaments: their plans, their rounds and the host's rulings."""

import contextlib
import itertools
import json
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa

from barpoint.v1 import tournament_pb2
from barpoint_referee import limits
from barpoint_referee.contest.plan import UPLOADED
from barpoint_referee.errors import InputError, quoted
from barpoint_referee.match.chance import seeded_secret
from barpoint_referee.match.results import MatchResult
from barpoint_referee.rules.position import Position
from barpoint_referee.tournament.changes import asks_for_more, rulings_for
from barpoint_referee.tournament.ledger import NO_SUBTOTALS, Ledger, Subtotals
from barpoint_referee.tournament.plan import Plan, check_new, read_plan
from barpoint_referee.tournament.rulings import check_ruling, names_a_match, outdate_subtotals
from barpoint_referee.tournament.schedule import Fixture, Format, Round, Tie
from barpoint_server.store import schema, subtotals
from barpoint_server.store.database import Database, StoreError
from barpoint_server.store.reader import NotFoundError, results_in
from barpoint_server.store.tokens import hashes_in

_plans = schema.tournaments


class TakenError(InputError):
    """A tournament is another process's."""

    def __init__(self, name: str) -> None:
        super().__init__(f"another process is running {quoted(name)}: stop that one first")


class Ownership(NamedTuple):
    """Whose a tournament is, and whether it is over."""

    owner: str  # empty once released
    served: bool  # whether a server is to carry it on
    finished: bool


@dataclass
class StoredTournament:
    """All that is kept of a tournament, beside its matches. A run with no name has it in memory."""

    plan: Plan  # without what rulings have added: a ledger's has that
    secret: str = field(default_factory=lambda: secrets.token_hex(32), repr=False)
    rounds: list[Round] = field(default_factory=list)
    rulings: list[tournament_pb2.Ruling] = field(default_factory=list)

    def ledger(
        self, results: Iterable[MatchResult] = (), so_far: Subtotals = NO_SUBTOTALS
    ) -> Ledger:
        return Ledger(self.plan, list(self.rounds), results, list(self.rulings), so_far)

    def dice_secret(self, fixture: Fixture) -> bytes | None:
        """The secret of a match that is seeded or shares its dice. Any other gets a fresh one."""
        message = self.plan.message
        if not (message.HasField("seed") or fixture.pair or message.same_dice):
            return None
        of_round = 1 if message.same_dice else fixture.round  # a gauntlet has one tie in each
        return seeded_secret(self._seed, f"{of_round}:{fixture.pair or fixture.slot}")

    def opening(self, fixture: Fixture) -> Position | None:
        """A book that is used up begins again."""
        if not (book := self.plan.book):
            return None
        return book.position(self._book_order[fixture.opening % len(book)])

    def may_open_with(self, fixture: Fixture, position: Position | None) -> bool:
        return position == self.opening(fixture)

    @property
    def _seed(self) -> str:
        return self.plan.message.seed if self.plan.message.HasField("seed") else self.secret

    @cached_property
    def _book_order(self) -> Sequence[int]:
        book = self.plan.book
        assert book is not None
        return book.shuffled(self._seed) if self.plan.message.shuffle_openings else range(len(book))


class Tournaments:
    """The queries on tournaments. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def names(self) -> list[str]:
        """Newest first."""
        query = sa.select(_plans.c.name).order_by(_plans.c.number.desc())
        with self._database.reading() as connection:
            return list(connection.scalars(query))

    def load(self, name: str) -> StoredTournament:
        with self._database.reading() as connection:
            return _load(connection, name)

    def amended_plan(self, name: str) -> Ledger:
        with self._database.reading() as connection:
            return rulings_alone(connection, name)

    def ownership(self, name: str) -> Ownership:
        with self._database.reading() as connection:
            row = _row(connection, name)
        return Ownership(row.owner, row.served, row.finished)

    def ledger(self, name: str) -> Ledger:
        with self._database.reading() as connection:
            return _ledger(connection, name)[0]

    def save_subtotals(self, name: str) -> None:
        """Store its subtotals, so that a ledger need not read the matches so far."""
        with self._database.reading() as connection:
            ledger, through = _ledger(connection, name)
        row = subtotals.row_for(name, subtotals.Stored(ledger.subtotals(), through))
        with self._database.writing() as connection:
            if not outdate_subtotals(_rulings(connection, name, len(ledger.rulings))):
                subtotals.save(connection, row)

    def has_right_subtotals(self, name: str) -> bool:
        """Whether any subtotals that are in use agree with a recount of the matches."""
        with self._database.reading() as connection:
            if not subtotals.exist(connection, name):
                return True
            tournament, (short_way, through) = _load_with_subtotals(connection, name)
            long_way = NO_SUBTOTALS
            for page in subtotals.matches_after(connection, name, 0):
                results = _results_for(tournament, page)
                later = (result for number, result in results.items() if number > through)
                short_way = tournament.ledger(later, short_way).subtotals()
                long_way = tournament.ledger(results.values(), long_way).subtotals()
        return short_way == long_way

    def left_out(self, name: str) -> set[str]:
        """The bots that are withdrawn or have failed; none if no such tournament is stored."""
        with contextlib.suppress(NotFoundError), self._database.reading() as connection:
            ledger = rulings_alone(connection, name)
            return ledger.withdrawn | ledger.failed.keys()
        return set()

    def unchanged_bots(self, plan: Plan) -> set[str]:
        """Those that have the code that they had, if the tournament is stored and expects that."""
        with contextlib.suppress(NotFoundError), self._database.reading() as connection:
            ledger = rulings_alone(connection, plan.name)
            same = plan.digests.items() & ledger.digests.items()
            return {bot for bot, _ in same if bot not in ledger.replaceable}
        return set()

    def version(self, name: str) -> tuple[int, ...]:
        """Quick to read, and changes whenever the standings could. Its rulings come first."""
        limits.check_label(name, "the name")
        counts = (
            sa.select(sa.func.max(table.c.number)).where(table.c.tournament == name)
            for table in (schema.rulings, schema.rounds)
        )
        is_finished = sa.exists().where(_plans.c.name == name, _plans.c.finished)
        newest = sa.select(sa.func.max(schema.feed.c.position)).scalar_subquery()
        latest = sa.select(sa.case((is_finished, -1), else_=newest))  # no other match matters then
        with self._database.reading() as connection:
            return tuple(connection.scalar(query) or 0 for query in (*counts, latest))

    def check(self, plan: Plan) -> bool:
        """Whether a tournament of this name is stored. Raises InputError if it may not go on so."""
        try:
            with self._database.reading() as connection:
                rulings_for(plan, _to_compare(connection, plan))
        except NotFoundError:
            check_new(plan)
            return False
        return True

    def add(self, plan: Plan) -> None:
        """Store a new tournament, or check the plan against the stored one and note what is new."""
        with self._database.writing() as connection:
            try:
                stored = _to_compare(connection, plan)
            except NotFoundError:
                insert_tournament(connection, plan, served=False)
                return
            for ruling in rulings_for(plan, stored):
                append_ruling(connection, plan.name, ruling)
            statement = _plans.update().where(_plans.c.name == plan.name)
            connection.execute(statement.values(plan=_carried_on(stored, plan).SerializeToString()))

    def new_rulings(self, name: str, rulings_seen: int, owner: str) -> list[tournament_pb2.Ruling]:
        """The rulings after the first few. Raises TakenError unless it is still the owner's."""
        with self._database.reading() as connection:
            _check_owner(connection, name, owner)
            return _rulings(connection, name, rulings_seen)

    def add_rounds(self, name: str, rounds: Sequence[Round], rulings_seen: int, owner: str) -> bool:
        """Store new rounds, unless a ruling has come in since they were paired."""
        with self._database.writing() as connection:
            _check_owner(connection, name, owner)
            if _rulings(connection, name, rulings_seen):
                return False
            stored = _count(connection, schema.rounds, name)
            for number, ties, byes in rounds:
                if number > stored:  # or else a commit's reply was lost, and this is a retry
                    body = json.dumps({"ties": ties, "byes": byes})
                    row = {"tournament": name, "number": number, "body": body}
                    connection.execute(schema.rounds.insert(), row)
        return True

    def finish(self, name: str, rulings_seen: int, owner: str) -> bool:
        """Note that no match is left to play, unless a ruling has come in since that was found."""
        with self._database.writing() as connection:
            _check_owner(connection, name, owner)
            if _rulings(connection, name, rulings_seen):
                return False
            connection.execute(_plans.update().where(_plans.c.name == name).values(finished=True))
        return True

    def add_ruling(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        """Store the host's ruling, with its time and whole ids filled in. Raises InputError."""
        with self._database.reading() as connection:  # the slow part, kept outside the lock
            results = results_in(connection, name) if names_a_match(ruling) else []
        with self._database.writing() as connection:
            ledger = rulings_alone(connection, name)
            if ledger.plan.format is Format.KNOCKOUT:  # only there do the rounds matter
                ledger = _load(connection, name).ledger()
            check_ruling(ruling, ledger, results)
            if ruling.HasField("rematch"):
                teams = {bot.name for bot in ledger.plan.message.bots if bot.spec == UPLOADED}
                _check_names_are_free(connection, ledger.plan.started - ledger.withdrawn - teams)
            if ruling.replace.bot in ledger.replaceable - ledger.failed.keys():
                ruling.at.GetCurrentTime()  # it is allowed already, which need not be said twice
                return
            append_ruling(connection, name, ruling)
        self._renew_subtotals(name, ruling)

    def add_own_ruling(self, name: str, ruling: tournament_pb2.Ruling, owner: str) -> None:
        """Store a ruling of the referee's. Raises TakenError unless it is still the owner."""
        with self._database.writing() as connection:
            _check_owner(connection, name, owner)
            append_ruling(connection, name, ruling)
        self._renew_subtotals(name, ruling)

    def _renew_subtotals(self, name: str, ruling: tournament_pb2.Ruling) -> None:
        with contextlib.suppress(StoreError):  # the ruling is stored, and this only saves time
            with self._database.reading() as connection:
                outdated = outdate_subtotals([ruling]) and subtotals.exist(connection, name)
            if outdated:
                self.save_subtotals(name)


def insert_tournament(connection: sa.Connection, plan: Plan, *, served: bool) -> None:
    """It has no owner yet. A server claims one that is `served`."""
    row = {"plan": plan.message.SerializeToString(), "secret": StoredTournament(plan).secret}
    connection.execute(_plans.insert().values(name=plan.name, served=served, owner="", **row))


def append_ruling(connection: sa.Connection, name: str, ruling: tournament_pb2.Ruling) -> None:
    """Any ruling has the tournament's owner look at it again, or a server claim it."""
    ruling.at.GetCurrentTime()
    row = {
        "number": _count(connection, schema.rulings, name) + 1,
        "body": ruling.SerializeToString(),
    }
    connection.execute(schema.rulings.insert().values(tournament=name, **row))
    connection.execute(_plans.update().where(_plans.c.name == name).values(finished=False))


def _to_compare(connection: sa.Connection, given: Plan) -> Ledger:
    stored = rulings_alone(connection, given.name)
    return _ledger(connection, given.name)[0] if asks_for_more(given, stored.plan) else stored


def _carried_on(stored: Ledger, given: Plan) -> tournament_pb2.TournamentPlan:
    """The stored plan with the keys that may change, and with the digests that it lacks."""
    message = tournament_pb2.TournamentPlan()
    message.CopyFrom(stored.first_plan.message)
    message.concurrency = given.message.concurrency
    message.on_failure = given.message.on_failure
    if not given.sprt and len(message.bots) == 2:  # it then chooses only the conclusion's words
        message.metric = given.message.metric
    message.ClearField("limits")
    if given.message.HasField("limits"):
        message.limits.CopyFrom(given.message.limits)
    if given.judge:  # luck that is stored stays, and any judge's has a mean of 0
        message.judge.CopyFrom(given.judge)
    digests = given.digests
    for bot in message.bots:
        if bot.name not in stored.digests:
            bot.digest = digests.get(bot.name, "")
    return message


def _check_owner(connection: sa.Connection, name: str, owner: str) -> None:
    if connection.scalar(sa.select(_plans.c.owner).where(_plans.c.name == name)) != owner:
        raise TakenError(name)


def _check_names_are_free(connection: sa.Connection, started: set[str]) -> None:
    """A tournament in play holds its started bots' names, which would shut a token's holder out."""
    hashes = hashes_in(connection)
    holders = {limits.folded(name) for name in hashes if hashes[name]}
    if taken := [name for name in started if limits.folded(name) in holders]:
        raise InputError(
            f"an entrant now has the name of the started bot {quoted(min(taken))}: "
            "award the match instead, or revoke that token first"
        )


def _ledger(connection: sa.Connection, name: str) -> tuple[Ledger, int]:
    """With the number up to which it has every match."""
    tournament, (so_far, through) = _load_with_subtotals(connection, name)
    later: dict[int, MatchResult | None] = {}
    for page in subtotals.matches_after(connection, name, through):
        later |= page
    results = _results_for(tournament, later)
    whole = {
        n for n, result in results.items() if not (tournament.plan.judge and result.lacks_luck)
    }
    through = max(itertools.takewhile(whole.__contains__, later), default=through)
    return tournament.ledger(results.values(), so_far), through


def _load_with_subtotals(
    connection: sa.Connection, name: str
) -> tuple[StoredTournament, subtotals.Stored]:
    # In this order, we have every round and ruling that the subtotals know of.
    stored = subtotals.load(connection, limits.check_label(name, "the name"))
    tournament = _load(connection, name)
    if stored and stored.subtotals.still_valid(tournament.rulings):
        return tournament, stored
    return tournament, subtotals.Stored(NO_SUBTOTALS, 0)


def _results_for(
    tournament: StoredTournament, matches: dict[int, MatchResult | None]
) -> dict[int, MatchResult]:
    """Of the matches that have ended, unless their round was paired after it was loaded."""
    rounds = len(tournament.rounds)
    return {number: r for number, r in matches.items() if r and r.round <= rounds}


def _load(connection: sa.Connection, name: str) -> StoredTournament:
    row = _row(connection, name)
    plan = read_plan(tournament_pb2.TournamentPlan.FromString(row.plan))
    return StoredTournament(
        plan, row.secret, _rounds(connection, name), _rulings(connection, name, 0)
    )


def rulings_alone(connection: sa.Connection, name: str) -> Ledger:
    """A ledger without the rounds and results, which can be many."""
    plan = read_plan(tournament_pb2.TournamentPlan.FromString(_row(connection, name).plan))
    return Ledger(plan, [], [], _rulings(connection, name, 0))


def _row(connection: sa.Connection, name: str) -> sa.Row[Any]:
    query = sa.select(_plans).where(_plans.c.name == limits.check_label(name, "the name"))
    row = connection.execute(query).first()
    if row is None:
        newest = sa.select(_plans.c.name).order_by(_plans.c.number.desc()).limit(10)
        known = ", ".join(map(quoted, connection.scalars(newest)))
        choices = f"choose from {known}" if known else "the database has none"
        raise NotFoundError(f"there is no tournament {quoted(name)}: {choices}")
    return row


def _count(connection: sa.Connection, table: sa.Table, name: str) -> int:
    last = sa.select(sa.func.max(table.c.number)).where(table.c.tournament == name)
    return connection.scalar(last) or 0


def _rounds(connection: sa.Connection, name: str) -> list[Round]:
    bodies = map(json.loads, _bodies(connection, schema.rounds, name, 0))
    return [
        Round(number, tuple(Tie(*tie) for tie in body["ties"]), tuple(body["byes"]))
        for number, body in enumerate(bodies, start=1)
    ]


def _rulings(connection: sa.Connection, name: str, after: int) -> list[tournament_pb2.Ruling]:
    bodies = _bodies(connection, schema.rulings, name, after)
    return [tournament_pb2.Ruling.FromString(body) for body in bodies]


def _bodies(connection: sa.Connection, table: sa.Table, name: str, after: int) -> Sequence[bytes]:
    query = sa.select(table.c.body).where(table.c.tournament == name, table.c.number > after)
    return connection.scalars(query.order_by(table.c.number)).all()
