"""The stored contest: its plan, its teams, the host's rulings, and the start of its final."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from barpoint.v1 import admin_pb2, contest_pb2, tournament_pb2
from barpoint_referee import limits
from barpoint_referee.contest.changes import check_baseline_names, check_change
from barpoint_referee.contest.final import plan_the_end
from barpoint_referee.contest.plan import ContestPlan, read_contest
from barpoint_referee.contest.rulings import check_ruling
from barpoint_referee.contest.state import Closing, ContestState, Version, timestamp
from barpoint_referee.errors import InputError, NotNowError, QuotaError, quoted
from barpoint_server.store import schema
from barpoint_server.store.database import Database
from barpoint_server.store.reader import MatchReader, NotFoundError
from barpoint_server.store.schema import NEXT_REVISION, choices, contest, versions
from barpoint_server.store.tokens import add_tokens, hashes_in
from barpoint_server.store.tournaments import append_ruling, insert_tournament, rulings_alone

_DAY_MS = 24 * 3_600_000
_REOPENED = "it no longer counts, since the contest was reopened: `barpoint ladder` names the final"
_EDITED = "the contest's file was edited"


class Status(NamedTuple):
    """What is quick to read of a contest, and changes by itself."""

    revision: int
    owner: str
    faults: list[str]  # of that owner's, in words
    machine: bytes


def now_ms() -> int:
    """The calendar's time, by which deadlines and quotas go."""
    return time.time_ns() // 1_000_000


class ContestStore:
    """The queries on the contest as a whole. They block, and any thread may call them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def exists(self) -> bool:
        with self._database.reading() as connection:
            return connection.scalar(sa.select(contest.c.name)) is not None

    def plan(self) -> contest_pb2.ContestPlan:
        """As it is stored; empty if there is no contest."""
        with self._database.reading() as connection:
            stored = connection.scalar(sa.select(contest.c.plan))
        return contest_pb2.ContestPlan.FromString(stored or b"")

    def rulings_alone(self) -> ContestState:
        """A state without the teams and versions, which can be many."""
        with self._database.reading() as connection:
            rulings = _rulings(connection)
        return ContestState(read_contest(self.plan()), [], [], rulings, None, 0)

    def status(self) -> Status:
        columns = contest.c.revision, contest.c.owner, contest.c.faults, contest.c.machine
        with self._database.reading() as connection:
            revision, owner, faults, machine = _row(connection, *columns)
        return Status(revision, owner, json.loads(faults), machine)

    def state(self) -> ContestState:
        with self._database.reading() as connection:
            return state_in(connection)

    def unfinished(self, closing: Closing) -> list[str]:
        """Those of its tournaments that have a match left to play, the final first."""
        table = schema.tournaments
        query = sa.select(table.c.name).where(table.c.name.in_(closing.tournaments))
        with self._database.reading() as connection:
            finished = set(connection.scalars(query.where(table.c.finished)))
        return [name for name in closing.tournaments if name not in finished]

    # The plan

    def check(self, plan: ContestPlan) -> None:
        """Raise InputError if `save` would."""
        with self._database.reading() as connection:
            _check(connection, plan)

    def save(
        self, plan: ContestPlan, machine: contest_pb2.Machine, code: Mapping[str, bytes]
    ) -> None:
        """Store a new contest, or an edited plan. `code` has the baselines' archives, by digest."""
        row = {
            "name": plan.name,
            "plan": plan.message.SerializeToString(),
            "machine": machine.SerializeToString(),
        }
        with self._database.writing() as connection:
            if state := _check(connection, plan):
                connection.execute(NEXT_REVISION.values(**row))
                _note_new_deadline(connection, plan, state)
            else:
                connection.execute(
                    contest.insert().values(owner="", faults="[]", revision=1, **row)
                )
            for digest, archive in code.items():
                insert_code(connection, digest, archive)
            for bot in plan.message.ladder.bots:
                _choose_baseline(connection, bot, state.versions_of(bot.name) if state else [])

    def save_faults(self, faults: Sequence[str], owner: str) -> None:
        with self._database.writing() as connection:
            ours = contest.update().where(contest.c.owner == owner)
            connection.execute(ours.values(faults=json.dumps(faults)))

    # Teams and rulings

    def sign_up(self, name: str) -> admin_pb2.BotToken:
        """Add a team that asks for that itself. Unlike the host, it gets no revoked name."""
        with self._database.writing() as connection:
            state = state_in(connection)
            state.check_open("", now_ms())
            if len(state.teams) >= state.plan.message.most_teams:
                raise QuotaError(f"the contest is full, with {len(state.teams):,} teams")
            if limits.find_name(name, state.teams):
                raise InputError(
                    f"the name {quoted(name)} is taken: choose another, "
                    "or ask the host for a new token if it is yours"
                )
            return add_tokens(connection, [name])[0]

    def add_ruling(self, ruling: contest_pb2.ContestRuling) -> None:
        """Store it, with its time, exact names and whole ids filled in. Raises InputError."""
        if ruling.HasField("discard"):
            ruling.discard.match_ids[:] = self._whole_ids(ruling.discard.match_ids)
        with self._database.writing() as connection:
            state = state_in(connection)
            ruling.at.FromMilliseconds(now_ms())
            check_ruling(ruling, state)
            _append_ruling(connection, ruling)
            if state.closing:
                _rule_on_tournaments(connection, ruling, state.closing)

    def begin_final(self, state: ContestState, ranking: Sequence[str]) -> Closing | None:
        """Store the final and the marks' gauntlets, unless the state is no longer current."""
        with self._database.reading() as connection:
            names = set(connection.scalars(sa.select(schema.tournaments.c.name)))
        closing, plans = plan_the_end(state, ranking, names)
        with self._database.writing() as connection:
            closed = NEXT_REVISION.values(closing=json.dumps(closing._asdict()))
            if not connection.execute(closed.where(contest.c.revision == state.revision)).rowcount:
                return None
            for plan in plans:
                insert_tournament(connection, plan, served=not state.plan.sandbox)
            waiting = schema.challenges.update().where(~schema.challenges.c.ended)
            connection.execute(waiting.values(ended=True, error="the final has begun"))
        return closing

    def _whole_ids(self, given: Sequence[str]) -> list[str]:
        """Of rated matches that have ended."""
        reader = MatchReader(self._database)
        briefs = [reader.brief(reader.find(each)) for each in given]
        for brief in briefs:
            place = brief.started.contest
            if place.challenge or not (place.versions and brief.HasField("ended")):
                raise InputError(f"match {brief.match_id} is no finished match of the ladder")
        return list(dict.fromkeys(brief.match_id for brief in briefs))


def state_in(connection: sa.Connection) -> ContestState:
    """Raises NotFoundError. The revision is read first, so a change meanwhile outdates it."""
    revision, plan, closing = _row(
        connection, contest.c.revision, contest.c.plan, contest.c.closing
    )
    last_chosen = sa.select(sa.func.max(choices.c.number)).where(
        choices.c.bot == versions.c.bot, choices.c.version == versions.c.number
    )
    columns = (versions.c[name] for name in Version._fields)
    rows = connection.execute(sa.select(*columns).order_by(last_chosen.scalar_subquery())).all()
    return ContestState(
        read_contest(contest_pb2.ContestPlan.FromString(plan)),
        sorted(hashes_in(connection), key=limits.folded),
        list(map(Version._make, rows)),
        _rulings(connection),
        Closing(**json.loads(closing)) if closing else None,
        revision,
    )


def _rulings(connection: sa.Connection) -> list[contest_pb2.ContestRuling]:
    query = sa.select(schema.contest_rulings.c.body).order_by(schema.contest_rulings.c.number)
    return [contest_pb2.ContestRuling.FromString(body) for body in connection.scalars(query)]


def insert_code(connection: sa.Connection, digest: str, archive: bytes) -> None:
    stored = sa.select(schema.code.c.digest).where(schema.code.c.digest == digest)
    if connection.scalar(stored) is None:
        connection.execute(schema.code.insert(), {"digest": digest, "archive": archive})


def insert_version(
    connection: sa.Connection, bot: str, digest: str, message: str, at_ms: int, works: bool | None
) -> int:
    """Returns its number. The caller goes on to choose it."""
    last = connection.scalar(sa.select(sa.func.max(versions.c.number)).where(versions.c.bot == bot))
    number = (last or 0) + 1
    row = {"digest": digest, "message": message, "at_ms": at_ms, "works": works}
    connection.execute(
        versions.insert().values(bot=bot, number=number, outcome="", output=b"", **row)
    )
    return number


def choose_version(
    connection: sa.Connection, bot: str, number: int, at_ms: int, *, counted: bool = False
) -> None:
    """Make it the active version, once it is known to work."""
    earlier = (choices.c.bot == bot) & (choices.c.version == number) & ~choices.c.counted
    connection.execute(choices.delete().where(earlier))  # so that going to and fro costs no rows
    connection.execute(
        choices.insert().values(bot=bot, version=number, at_ms=at_ms, counted=counted)
    )
    connection.execute(NEXT_REVISION)


def check_quota(
    connection: sa.Connection, times: sa.Select[int], at_ms: int, most: int, what: str
) -> None:
    """Raise QuotaError if `most` of these times lie in the 24 hours up to `at_ms`."""
    at = times.selected_columns[0]
    recent = connection.scalars(times.where(at > at_ms - _DAY_MS).order_by(at.desc())).all()
    if not most:
        raise NotNowError(f"this contest takes no {what}")
    if len(recent) >= most:
        minutes = (recent[most - 1] + _DAY_MS - at_ms) // 60_000 + 1
        raise QuotaError(
            f"the limit on {what} is {most:,} in 24 hours, counting those that still wait: "
            f"the next is free in {minutes // 60} h {minutes % 60} min"
        )


def _row(connection: sa.Connection, *columns: sa.Column[Any]) -> Sequence[Any]:
    if row := connection.execute(sa.select(*columns)).first():
        return row
    raise NotFoundError("there is no contest here: start one with `barpoint serve --contest FILE`")


def _check(connection: sa.Connection, plan: ContestPlan) -> ContestState | None:
    """Returns the state, if a contest is stored."""
    if connection.scalar(sa.select(contest.c.name)) is None:
        check_baseline_names(plan, list(hashes_in(connection)))
        return None
    state = state_in(connection)
    check_change(plan, state, now_ms())
    return state


def _note_new_deadline(connection: sa.Connection, plan: ContestPlan, state: ContestState) -> None:
    """As a ruling, so that it comes after the earlier ones, and is on record."""
    if plan.deadline_ms != state.plan.deadline_ms and (state.has_begun or state.rulings):
        until = timestamp(plan.deadline_ms) if plan.deadline_ms else None
        extend = contest_pb2.ExtendRuling(until=until)
        ruling = contest_pb2.ContestRuling(at=timestamp(now_ms()), reason=_EDITED, extend=extend)
        _append_ruling(connection, ruling)


def _choose_baseline(
    connection: sa.Connection, bot: tournament_pb2.Entrant, earlier: Sequence[Version]
) -> None:
    same = (v.number for v in earlier if (v.digest, v.message) == (bot.digest, bot.spec))
    number = next(same, 0) or insert_version(
        connection, bot.name, bot.digest, bot.spec, now_ms(), works=True
    )
    choose_version(connection, bot.name, number, now_ms())


def _append_ruling(connection: sa.Connection, ruling: contest_pb2.ContestRuling) -> None:
    connection.execute(schema.contest_rulings.insert().values(body=ruling.SerializeToString()))
    connection.execute(NEXT_REVISION)


def _rule_on_tournaments(
    connection: sa.Connection, ruling: contest_pb2.ContestRuling, closing: Closing
) -> None:
    """A withdrawal holds for the final and the marks too, and reopening stops them."""
    for name in closing.tournaments:
        if ruling.extend.reopen:
            pause, why = tournament_pb2.PauseRuling(), _REOPENED
            append_ruling(connection, name, tournament_pb2.Ruling(pause=pause, reason=why))
        elif ruling.withdraw.bot in rulings_alone(connection, name).plan.bots:
            why = "it was withdrawn from the contest"
            append_ruling(
                connection, name, tournament_pb2.Ruling(withdraw=ruling.withdraw, reason=why)
            )
    if ruling.extend.reopen:
        connection.execute(contest.update().values(closing=None))
