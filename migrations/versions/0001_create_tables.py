"""Create the tables."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_stamped(
        "slopeone_users",
        sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, unique=True),
    )
    _create_stamped(
        "slopeone_items",
        sa.Column("key", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("id", sa.Text, unique=True),
        sa.Column("title", sa.Text),
        sa.Column("categories", sa.Text, nullable=False),
        sa.Column("hidden", sa.Boolean, nullable=False),
        sa.Column("listed", sa.Boolean, nullable=False),
    )
    _create_stamped(
        "slopeone_ratings",
        sa.Column("user_key", sa.Integer, primary_key=True),
        sa.Column("item_key", sa.Integer, primary_key=True),
        sa.Column("thousandths", sa.Integer),
        sa.Column("microseconds", sa.BigInteger, nullable=False),
        rowid=False,
    )
    _create_stamped(
        "slopeone_dismissals",
        sa.Column("user_key", sa.Integer, primary_key=True),
        sa.Column("item_key", sa.Integer, primary_key=True),
        sa.Column("active", sa.Boolean, nullable=False),
        rowid=False,
    )
    op.create_table(
        "slopeone_marks",
        sa.Column("slot", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("token", sa.BigInteger, nullable=False),
    )
    counters = ("position", "token", "previous_token", "erased_at", "demanded_at", "scrubbed_at")
    watermark = op.create_table(
        "slopeone_watermark",
        sa.Column("format", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("scale_low", sa.Integer, nullable=False),
        sa.Column("scale_high", sa.Integer, nullable=False),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in counters),
    )
    token = secrets.randbits(62)
    first = {"format": 1, "scale_low": 500, "scale_high": 5_000, "token": token}
    op.bulk_insert(watermark, [dict.fromkeys(counters, 0) | first])
    op.execute(f"INSERT INTO slopeone_marks (slot, token) VALUES (0, {token})")


def _create_stamped(name: str, *columns: sa.schema.SchemaItem, rowid: bool = True) -> None:
    position = sa.Column("position", sa.BigInteger, nullable=False, index=True)
    op.create_table(name, *columns, position, sqlite_with_rowid=rowid)
