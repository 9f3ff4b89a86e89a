"""Tokens and tournaments."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "entrants",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("token_hash", sa.Text, unique=True),
    )
    op.create_table(
        "presence",
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("bot", sa.Text, primary_key=True),
        sa.Column("streams", sa.Integer, nullable=False),
    )
    op.create_table(
        "tournaments",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("plan", sa.LargeBinary, nullable=False),
        sa.Column("secret", sa.Text, nullable=False),
        sa.Column("served", sa.Boolean, nullable=False),
        sa.Column("owner", sa.Text, nullable=False),
    )
    for table, body in (("rounds", sa.Text), ("rulings", sa.LargeBinary)):
        op.create_table(
            table,
            sa.Column("tournament", sa.Text, primary_key=True),
            sa.Column("number", sa.Integer, primary_key=True),
            sa.Column("body", body, nullable=False),
        )
