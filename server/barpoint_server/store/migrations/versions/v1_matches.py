"""Matches and their logs."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    in_byte_order = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "events",
        sa.Column("match", sa.BigInteger, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    texts = ("owner", "variant", "bot_0", "bot_1", "tournament")
    totals = ("end_seq", "result", "ending", "games")
    op.create_table(
        "matches",
        sa.Column("number", serial, primary_key=True),
        sa.Column("id", in_byte_order, nullable=False, unique=True),
        sa.Column("secret", sa.LargeBinary, nullable=False),
        sa.Column("request_id", sa.Text, unique=True),
        sa.Column("served", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("round", "slot", "pair")),
        *(sa.Column(name, sa.Integer, nullable=False, server_default="0") for name in totals),
        *(
            sa.Column(f"{name}_{seat}", sa.BigInteger, nullable=False, server_default="0")
            for name in ("score", "decisions", "thinking_ms", "refusals")
            for seat in (0, 1)
        ),
    )
    for column in ("variant", "bot_0", "bot_1", "tournament", "ending"):
        op.create_index(f"matches_by_{column}", "matches", [column, "number"])
    op.create_table(
        "feed",
        sa.Column("position", serial, primary_key=True),
        sa.Column("match", sa.BigInteger, nullable=False),
        sa.Column("seq", sa.Integer, nullable=False),
    )
    op.create_table(
        "owners",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("beat", sa.BigInteger, nullable=False),
    )
