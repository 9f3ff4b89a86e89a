"""Each match's luck, and what `analyse` finds."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.add_column("matches", sa.Column("luck_points", sa.Double))
    op.add_column("matches", sa.Column("luck_score", sa.Double))
    match_id = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "analysis",
        sa.Column("match_id", match_id, primary_key=True),
        sa.Column("judge", sa.Text, primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True),
        sa.Column("seat", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Double) for name in ("luck", "match_luck", "error")),
        sa.Column("better", sa.Text),
        *(sa.Column(name, sa.Double) for name in ("value", "win_chance", "match_chance")),
    )
