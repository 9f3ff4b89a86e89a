"""The tables as they are today. Each change to them needs a migration and a new VERSION."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from barpoint.v1 import event_pb2
from barpoint_referee.match.results import Luck, MatchResult, SeatResult

VERSION = 7
VERSION_TABLE = "barpoint_version"

metadata = sa.MetaData()

# SQLite numbers rows by itself only in a column of exactly the type INTEGER, which has 64 bits.
_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
# Ordered by bytes, whatever the server's language, so that ids with one start are neighbours.
_Id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# The truth. Each body is an Event in protobuf's binary form. Rows are appended: to keep them in
# the key's order (WITHOUT ROWID) would have each commit rewrite a page or more for every match.
# An upgraded file does keep that order: it is only slower, and a copy needs much free space.
events = sa.Table(
    "events",
    metadata,
    sa.Column("match", sa.BigInteger, primary_key=True),
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)

matches = sa.Table(
    "matches",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("id", _Id, nullable=False, unique=True),
    # Not in the log, or not until its end.
    sa.Column("secret", sa.LargeBinary, nullable=False),
    sa.Column("request_id", sa.Text, unique=True),
    sa.Column("served", sa.Boolean, nullable=False),  # whether `serve` is to carry it on
    sa.Column("owner", sa.Text, nullable=False),
    # Copied from the log, for finding and counting. `verify` checks the copies.
    sa.Column("variant", sa.Text, nullable=False),
    sa.Column("bot_0", sa.Text, nullable=False),
    sa.Column("bot_1", sa.Text, nullable=False),
    sa.Column("tournament", sa.Text, nullable=False),
    sa.Column("round", sa.Integer, nullable=False),
    sa.Column("slot", sa.Integer, nullable=False),
    sa.Column("pair", sa.Integer, nullable=False),
    # The rest are 0 until the match ends.
    *(
        sa.Column(name, sa.Integer, nullable=False, server_default="0")
        for name in ("end_seq", "result", "ending", "games")
    ),
    *(
        sa.Column(f"{name}_{seat}", sa.BigInteger, nullable=False, server_default="0")
        for name in ("score", "decisions", "thinking_ms", "refusals")
        for seat in (0, 1)
    ),
    sa.Column("seed_secret", sa.LargeBinary),  # if it has one, and not in the log until its end
    # Copied from the log too. They are 0 except on a contest's ladder and in its challenges.
    *(
        sa.Column(name, sa.Integer, nullable=False, server_default="0")
        for name in ("version_0", "version_1", "challenge")
    ),
    # Seat 0's luck, in a run that takes it out. It is a judge's word, which `verify` cannot check.
    sa.Column("luck_points", sa.Double),
    sa.Column("luck_score", sa.Double),
    *(
        sa.Index(f"matches_by_{column}", column, "number")
        for column in ("variant", "bot_0", "bot_1", "tournament", "ending")
    ),
)

# The first and last event of each match, in the order that they were committed.
feed = sa.Table(
    "feed",
    metadata,
    sa.Column("position", _Serial, primary_key=True),
    sa.Column("match", sa.BigInteger, nullable=False),
    sa.Column("seq", sa.Integer, nullable=False),
)

# One row for each process that referees. It counts `beat` up for as long as it lives.
owners = sa.Table(
    "owners",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("beat", sa.BigInteger, nullable=False),
)

# The bots that were given tokens. A revoked token leaves the name, with no hash.
entrants = sa.Table(
    "entrants",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("token_hash", sa.Text, unique=True),
)

# The token holders that are connected to each referee, and its started bots, with 0 for streams.
# A row counts only while its owner lives.
presence = sa.Table(
    "presence",
    metadata,
    sa.Column("owner", sa.Text, primary_key=True),
    sa.Column("bot", sa.Text, primary_key=True),
    sa.Column("streams", sa.Integer, nullable=False),
)

tournaments = sa.Table(
    "tournaments",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("name", sa.Text, nullable=False, unique=True),
    sa.Column("plan", sa.LargeBinary, nullable=False),  # a TournamentPlan
    sa.Column("secret", sa.Text, nullable=False),  # the seed of paired matches, if it has none
    sa.Column("served", sa.Boolean, nullable=False),
    sa.Column("owner", sa.Text, nullable=False),
    # Its owner found no match left to play. Any ruling clears this.
    sa.Column("finished", sa.Boolean, nullable=False, server_default=sa.false()),
)

# Each body is JSON: {"ties": [[FIRST, SECOND], ...], "byes": [BOT, ...]}.
rounds = sa.Table(
    "rounds",
    metadata,
    sa.Column("tournament", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
)

# Each body is a Ruling.
rulings = sa.Table(
    "rulings",
    metadata,
    sa.Column("tournament", sa.Text, primary_key=True),
    sa.Column("number", sa.Integer, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)

# A large tournament's results in short. A row is a shortcut, and deleting it loses nothing.
subtotals = sa.Table(
    "subtotals",
    metadata,
    sa.Column("tournament", sa.Text, primary_key=True),
    sa.Column("through", sa.BigInteger, nullable=False),  # it has every match up to this number
    sa.Column("body", sa.Text, nullable=False),  # JSON
    sa.Column("checksum", sa.BigInteger, nullable=False),  # a row that fails it is not used
)

# One row at most. The tables after it belong to that contest.
contest = sa.Table(
    "contest",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("plan", sa.LargeBinary, nullable=False),  # a ContestPlan
    sa.Column("machine", sa.LargeBinary, nullable=False),  # a Machine
    sa.Column("closing", sa.Text),  # JSON, once the final has begun
    sa.Column("faults", sa.Text, nullable=False),  # what its owner cannot do just now, as JSON
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("revision", sa.BigInteger, nullable=False),  # counts all changes but results
)

NEXT_REVISION = contest.update().values(revision=contest.c.revision + 1)

# Each body is a ContestRuling.
contest_rulings = sa.Table(
    "contest_rulings",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)

# Each archive is a .zip.
code = sa.Table(
    "code",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("archive", sa.LargeBinary, nullable=False),
)

# Of the teams' bots. A baseline has one too.
versions = sa.Table(
    "versions",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    sa.Column("bot", sa.Text, nullable=False),
    sa.Column("number", sa.Integer, nullable=False),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("message", sa.Text, nullable=False),
    sa.Column("at_ms", sa.BigInteger, nullable=False),
    sa.Column("works", sa.Boolean),  # null while it waits for its trial
    sa.Column("outcome", sa.Text, nullable=False),  # of the trial, in words
    sa.Column("output", sa.LargeBinary, nullable=False),  # of the build and the trial
    sa.Index("versions_by_bot", "bot", "number", unique=True),
)

# Each time that a team has put a version forward. The latest that works is the active one.
choices = sa.Table(
    "choices",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("bot", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("at_ms", sa.BigInteger, nullable=False),
    sa.Column("counted", sa.Boolean, nullable=False),  # against the quota of uploads
    sa.Index("choices_by_bot", "bot", "version"),
)

challenges = sa.Table(
    "challenges",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("bot_0", sa.Text, nullable=False),  # the challenger
    sa.Column("bot_1", sa.Text, nullable=False),
    sa.Column("version_0", sa.Integer, nullable=False),
    sa.Column("version_1", sa.Integer, nullable=False),
    sa.Column("matches", sa.Integer, nullable=False),
    sa.Column("at_ms", sa.BigInteger, nullable=False),
    sa.Column("after_match", sa.BigInteger, nullable=False),  # its matches have higher numbers
    sa.Column("ended", sa.Boolean, nullable=False),
    sa.Column("error", sa.Text, nullable=False),
    sa.Index("challenges_by_bot", "bot_0", "at_ms"),
    sa.Index("challenges_by_ended", "ended", "number"),
)

# What bots printed in their latest matches.
prints = sa.Table(
    "prints",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("bot", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("match_id", sa.Text, nullable=False),  # empty if the bot did not start
    sa.Column("body", sa.LargeBinary, nullable=False),  # compressed with zlib
    sa.Index("prints_by_bot", "bot", "number"),
)

# Of the web page. One counts only while its token's hash is an entrant's, or the admin token's.
sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),  # the hash of its cookie
    sa.Column("token_hash", sa.Text, nullable=False),
    sa.Column("until_ms", sa.BigInteger, nullable=False),
)

# What a judge found, for each roll and action of a match. Deleting a match's rows loses nothing.
analysis = sa.Table(
    "analysis",
    metadata,
    sa.Column("match_id", _Id, primary_key=True),
    sa.Column(
        "judge", sa.Text, primary_key=True
    ),  # its spec, and the digest or version of its code
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("seat", sa.Integer, nullable=False),
    *(sa.Column(name, sa.Double) for name in ("luck", "match_luck", "error")),
    sa.Column("better", sa.Text),
    *(sa.Column(name, sa.Double) for name in ("value", "win_chance", "match_chance")),
)

# The format's number, in the table that Alembic would make for it.
stamp = sa.Table(
    VERSION_TABLE,
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name=f"{VERSION_TABLE}_pkc"),
)


def create(connection: sa.Connection) -> None:
    """Fill an empty database as the migrations would, without the time to import Alembic."""
    metadata.create_all(connection, checkfirst=False)
    stamp.create(connection)
    connection.execute(stamp.insert().values(version_num=str(VERSION)))


_SEAT_COLUMNS = [f"{field}_{seat}" for seat in (0, 1) for field in SeatResult._fields]
_MATCH_COLUMNS = ["result", "ending", "games", "round", "slot", "pair"]
_LUCK_COLUMNS = ["luck_points", "luck_score"]

RESULT_COLUMNS = [
    matches.c[name] for name in ("id", *_SEAT_COLUMNS, *_MATCH_COLUMNS, *_LUCK_COLUMNS)
]
"""What to select for `result_from`."""


def start_values(started: event_pb2.MatchStarted) -> dict[str, Any]:
    """The columns that the first event fills."""
    copied = "variant", "tournament", "round", "slot", "pair"
    values = {name: getattr(started, name) for name in copied}
    values["bot_0"], values["bot_1"] = started.bots
    values["version_0"], values["version_1"] = started.contest.versions or (0, 0)
    return {**values, "challenge": started.contest.challenge}


def end_values(result: MatchResult, end_seq: int) -> dict[str, Any]:
    """The columns that the end fills."""
    values = dict(zip(_SEAT_COLUMNS, (*result.seats[0], *result.seats[1]), strict=True))
    del values["bot_0"], values["bot_1"]
    totals = {"result": result.result, "ending": result.ending, "games": result.games}
    return {**values, **totals, "end_seq": end_seq}


def luck_values(luck: Luck | None) -> dict[str, Any]:
    return dict(zip(_LUCK_COLUMNS, luck or (None, None), strict=True))


def result_from(row: Sequence[Any]) -> MatchResult:
    """The result in a row of RESULT_COLUMNS."""
    seats = SeatResult(*row[1:6]), SeatResult(*row[6:11])
    luck = None if row[-2] is None else Luck(*row[-2:])
    return MatchResult._make((row[0], seats, *row[11:-2], luck))
