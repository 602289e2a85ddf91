"""Share one fit between instances: its lease, its parts, and the journal. A part of format 2."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for name in ("journal_from", "removed_at", "fit_news"):
        column = sa.Column(name, sa.BigInteger, nullable=False, server_default="0")
        op.add_column("slopeone_watermark", column)
    op.execute("UPDATE slopeone_watermark SET journal_from = position, removed_at = position")
    # SQLite's INTEGER has 64 bits, and as a key it needs no index.
    position = sa.BigInteger().with_variant(sa.Integer, "sqlite")
    op.create_table(
        "slopeone_journal",
        sa.Column("position", position, primary_key=True, autoincrement=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("entries", sa.Text, nullable=False),
    )
    op.create_table(
        "slopeone_fits",
        sa.Column("release", sa.Text, primary_key=True),
        sa.Column("holder", sa.Text),
        sa.Column("token", sa.BigInteger),
        sa.Column("expires", sa.BigInteger, nullable=False),
        sa.Column("asked", sa.BigInteger, nullable=False),
        sa.Column("answered", sa.BigInteger, nullable=False),
        sa.Column("fitted_at", sa.BigInteger),
        sa.Column("refreshed_at", sa.BigInteger),
        sa.Column("manifest", sa.Text),
    )
    op.create_table(
        "slopeone_fit_parts",
        sa.Column("release", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Neither lives long enough for compression to pay.
        op.execute("ALTER TABLE slopeone_journal ALTER entries SET STORAGE EXTERNAL")
        op.execute("ALTER TABLE slopeone_fit_parts ALTER content SET STORAGE EXTERNAL")
