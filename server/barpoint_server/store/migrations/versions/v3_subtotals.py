"""Subtotals of large tournaments."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "subtotals",
        sa.Column("tournament", sa.Text, primary_key=True),
        sa.Column("through", sa.BigInteger, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("checksum", sa.BigInteger, nullable=False),
    )
